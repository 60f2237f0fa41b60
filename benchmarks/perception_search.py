"""Finding an object with no guess, and noticing that it is gone."""

from pathlib import Path

import numpy as np
import trimesh

from benchmarks.perception_trials import Watcher, rollout
from eigendex_ros.geometry import perturb_pose, pose_from_matrix, transform_points
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.samples import JointSample
from eigendex_ros.shapes import Body, Box, Mesh
from eigendex_ros.sim.camera.placement import RATE_HZ
from eigendex_ros.trials.task import Task, ToolTask

SCANS = {
    "hammering": "claw_hammer",
    "wiping": "handle_eraser",
    "scooping": "spoon_spatula",
    "brushing": "red_brush",
}


def load_scan(data: Path, task: ToolTask) -> tuple[Body, Mesh]:
    """The scan that a task's boxes stand for, and its surface in the scan's own colours."""
    name = SCANS[task.name]
    path = data / "simtoolreal" / "tools" / name / f"{name}.obj"
    scan = trimesh.load_mesh(path)
    faces = np.array(scan.faces, np.int64)
    rgb = scan.visual.to_color().vertex_colors[faces, :3].mean(1) / 255
    body = Body(name=name, mesh=path, boxes=task.tool.boxes)
    return body, Mesh(np.array(scan.vertices), faces, rgb)


def first_pose(task: ToolTask, body: Body, surface: Mesh | None, seeds: range, boxes: int) -> dict:
    """The tool lies on the table on any side that is stable, turned any way, among other boxes."""
    contract, mesh = load_contract("eigendexplore-sharpa"), body.surface()
    hull = trimesh.Trimesh(mesh.vertices_m, mesh.faces).convex_hull
    rests, odds = hull.compute_stable_poses(center_mass=mesh.sample(2000).mean(0), threshold=0.03)
    counts, slowest_ms = {"right": 0, "withheld": 0, "wrong": 0}, 0.0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        pose = pose_from_matrix(rests[rng.choice(len(rests), p=odds / odds.sum())])
        pose = perturb_pose(pose, (0, 0, 0), (0, 0, rng.uniform(-np.pi, np.pi)))
        points_m = transform_points(pose, mesh.vertices_m)
        place_m = task.table.center_m[:2] + rng.uniform(-0.04, 0.04, 2)
        pose[:2] += place_m - (points_m.min(0) + points_m.max(0))[:2] / 2
        pose[2] += task.table_top_m - points_m[:, 2].min()
        clutter = _clutter(task, transform_points(pose, mesh.sample(500)), boxes, rng)
        watcher = Watcher(task, seed, body, surface, clutter)
        watcher.estimator.reset(pose if body.symmetries else None)
        for frame in range(RATE_HZ):
            q_rad = contract.start_rad
            watcher.see(
                JointSample(frame * 10**9 // RATE_HZ, contract.joint_names, q_rad, q_rad), pose
            )
            spent_ms = sum(max(s.cpu_ms, 1000 / RATE_HZ) for s in watcher.sightings)
            if (last := watcher.sightings[-1]).state == "tracking" or spent_ms > 1000:
                break
        if last.state == "tracking" and (last.add_mm > 10 or last.angle_deg > 20):
            counts["wrong"] += 1
        elif last.state == "tracking" and spent_ms <= 1000:
            counts["right"] += 1
            slowest_ms = max(slowest_ms, spent_ms)
        else:
            counts["withheld"] += 1
    return counts | {"slowest_ms": slowest_ms}


def _clutter(
    task: ToolTask, tool_m: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[Box, ...]:
    """Boxes of a tool's size, which may touch or hide it."""
    boxes: list[Box] = []
    while len(boxes) < count:
        size_m = rng.permutation([rng.uniform(0.04, 0.2), *rng.uniform(0.015, 0.07, 2)])
        place_m = task.table.center_m[:2] + rng.uniform(-0.17, 0.17, 2)
        center_m = (*place_m, task.table_top_m + size_m[2] / 2)
        if (np.abs(tool_m - center_m) > size_m / 2).any(1).all():
            boxes.append(Box(center_m=center_m, size_m=tuple(size_m), rgb=tuple(rng.random(3))))
    return tuple(boxes)


def loss(task: Task, policy: Path, seeds: range) -> dict:
    """In mid-trial the object vanishes for a second, while the hand moves on."""
    flagged, back_s, wrong, worst_ms = [], [], 0, 0.0
    for seed in seeds:
        watcher, gone, back = Watcher(task, seed), [], []
        for joints, pose in rollout(task, policy, seed, 6.0):
            now_s = joints.stamp_ns / 1e9
            state = watcher.see(joints, pose - [0, 0, 9 * (3 <= now_s < 4), 0, 0, 0, 0]).state
            if 3 <= now_s < 4:
                gone.append(state)
            elif now_s >= 4:
                back.append(now_s - 4 if state == "tracking" else np.inf)
        if back:
            flagged.append(1 + gone.count("tracking"))
            back_s.append(min(back))
        wrong += sum(s.state == "tracking" and s.add_mm > 20 for s in watcher.sightings)
        worst_ms = max(worst_ms, *(s.cpu_ms for s in watcher.sightings[1:]))
    times = {"flagged_in_frames": flagged, "found_again_s": back_s, "worst_ms": worst_ms}
    return times | {"measured_over_2_cm": wrong}
