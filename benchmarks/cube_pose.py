"""A cube in a moving Allegro hand, beside AprilCube's fast mode in its own environment."""

import json
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import peer_python, read_once_ms, times
from benchmarks.perception_trials import Watcher, rollout, summarize
from eigendex_ros.config import ASSETS, find
from eigendex_ros.geometry import pose_to_matrix
from eigendex_ros.perception.calibration.transforms import gap
from eigendex_ros.trials.task import load_task


def measure() -> dict:
    python = peer_python("aprilcube", "aprilcube==0.3.1")
    cv2.setNumThreads(1)
    task, images, true = load_task("cube-allegro"), [], []
    watcher = Watcher(task, seed=2000)
    [camera] = watcher.eyes.cameras
    for joints, pose in rollout(task, ASSETS / "models/cube-allegro.onnx", 2000, limit_s=5):
        watcher.see(joints, pose)
        images.append(watcher.frames[0].rgb[..., ::-1])
        true.append(np.linalg.solve(camera.T_mount_camera, pose_to_matrix(pose)))

    config, scale = (
        json.loads(find("cubes", "cube-60mm", ".json").read_text()),
        task.cube.size_m / 0.06,
    )
    for key in ("tag_size_mm", "cell_size_mm", "box_dims"):
        config[key] = np.multiply(config[key], scale).tolist()
    config["faces"] = {
        face: config["tag_ids"][4 * i : 4 * i + 4]
        for i, face in enumerate(("+X", "-X", "+Y", "-Y", "+Z", "-Z"))
    }
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "config.json").write_text(json.dumps(config))
        np.savez(Path(folder) / "frames.npz", bgr=images, K=camera.intrinsics.matrix)
        command = [python, "-I", Path(__file__).with_name("cube_pose_peer.py"), folder]
        peer = json.loads(subprocess.check_output(command, timeout=600).splitlines()[-1])

    ours = summarize(watcher.sightings)
    errors = [gap(np.array(T), known) for T, known in zip(peer["poses"], true, strict=True) if T]
    p95_m, p95_rad = np.percentile(errors, 95, axis=0)
    return times(
        ours["median_p99_worst_ms"][0],
        float(np.median(peer["cpu_ms"])),
        "ms a frame",
        floor_ms=read_once_ms([image[..., ::-1]] for image in images),
        worst_ms=ours["median_p99_worst_ms"][2],
        peer_worst_ms=max(peer["cpu_ms"]),
        p95_mm=ours["p95_mm"],
        peer_p95_mm=1000 * p95_m,
        p95_deg=ours["p95_deg"],
        peer_p95_deg=np.degrees(p95_rad),
    )
