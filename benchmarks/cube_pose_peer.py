"""Runs in AprilCube's environment: FOLDER holds config.json and frames.npz."""

import json
import sys
import time

import aprilcube
import cv2
import numpy as np

cv2.setNumThreads(1)
frames = np.load(f"{sys.argv[1]}/frames.npz")
detector = aprilcube.detector(f"{sys.argv[1]}/config.json", frames["K"], fast=True)
poses, cpu_ms = [], []
for index, bgr in enumerate(frames["bgr"]):
    began_s = time.process_time()
    result = detector.process_frame(bgr, timestamp=index / 30)
    cpu_ms.append(1000 * (time.process_time() - began_s))
    T = np.array(result["T"]) if result["success"] else None
    if T is not None:
        T[:3, 3] /= 1000
    poses.append(None if T is None else T.tolist())
print(json.dumps({"poses": poses, "cpu_ms": cpu_ms}))
