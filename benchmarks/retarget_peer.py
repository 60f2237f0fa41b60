"""Runs in dex-retargeting's environment, with its own vector settings for the Allegro hand."""

import json
import sys
import time

import numpy as np
from dex_retargeting.retargeting_config import RetargetingConfig

PALM_M = 0.09  # Our postures are in units of the distance from wrist to middle knuckle.
TIPS = [4, 8, 12, 16]

config = {
    "type": "vector",
    "urdf_path": sys.argv[1],
    "target_origin_link_names": ["wrist"] * 4,
    "target_task_link_names": [f"link_{link}.0_tip" for link in (15, 3, 7, 11)],
    "target_link_human_indices": np.array([[0] * 4, TIPS]),
    "scaling_factor": 1.6,
    "low_pass_alpha": 1.0,
}
retargeting = RetargetingConfig.from_dict(config).build()
order = [retargeting.joint_names.index(f"joint_{joint}.0") for joint in range(16)]
postures, began_s = np.load(sys.argv[2]), time.perf_counter()
q_rad = [retargeting.retarget(PALM_M * posture[TIPS])[order].tolist() for posture in postures]
print(json.dumps({"rate": len(postures) / (time.perf_counter() - began_s), "q_rad": q_rad}))
