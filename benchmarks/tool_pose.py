"""Two real objects in RGB-D, beside Open3D's ICP in its own environment."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import trimesh

from benchmarks.common import peer_python, read_once_ms, reference_data, times
from benchmarks.perception_real import desk_objects, desk_score
from eigendex_ros.geometry import pose_to_matrix
from eigendex_ros.perception.camera import Camera
from eigendex_ros.perception.estimator import PoseEstimator
from eigendex_ros.perception.recording import Recording


def measure() -> dict:
    data, python = reference_data(), peer_python("open3d", "open3d-cpu==0.20.0")
    cv2.setNumThreads(1)
    ours_ms, peer_ms, errors = [], [], {}
    for folder, body, true in desk_objects(data):
        recording, poses = Recording(folder), []
        frames, camera = list(recording), Camera("camera", recording.camera, np.eye(4))
        estimator = PoseEstimator(None, body, (), [camera])
        estimator.reset(start=true[0])
        for frame in frames:
            began_s = time.process_time()
            sample = estimator.update([frame], None).sample
            ours_ms.append(1000 * (time.process_time() - began_s))
            poses.append(pose_to_matrix(sample.pose) if sample and sample.measured else None)

        solid = trimesh.load_mesh(body.mesh)
        points, faces = trimesh.sample.sample_surface(solid, 4000, seed=0)
        with tempfile.TemporaryDirectory() as scratch:
            np.savez(
                inputs := Path(scratch) / "inputs.npz",
                depth_m=[frame.depth_m for frame in frames],
                lens=camera.intrinsics.lens,
                points=points,
                normals=solid.face_normals[faces],
                start=true[0],
            )
            command = [python, "-I", Path(__file__).with_name("tool_pose_peer.py"), inputs]
            peer = json.loads(subprocess.check_output(command, timeout=300).splitlines()[-1])
        peer_ms += peer["cpu_ms"]
        for side, found in (("", poses), ("peer_", peer["poses"])):
            names = f"{side}{body.name}_p90_mm", f"{side}{body.name}_p90_deg"
            errors |= dict(zip(names, desk_score(found, true)["p90_mm_deg"], strict=True))
    ours, peer = np.median((ours_ms, peer_ms), axis=1)
    floor_ms = read_once_ms((frame.rgb, frame.depth_m) for frame in frames)
    return times(ours, peer, "ms a frame", floor_ms=floor_ms, **errors)
