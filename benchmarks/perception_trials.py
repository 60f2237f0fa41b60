"""Policies in the simulator, watched by the camera trackers."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigendex_ros import Controller
from eigendex_ros.geometry import quat_angle, quat_difference, transform_points
from eigendex_ros.perception.estimator import Estimate, PoseEstimator
from eigendex_ros.samples import JointSample, PoseSample
from eigendex_ros.shapes import Body, Box, Mesh
from eigendex_ros.sim.camera import SimCameras, default_cameras
from eigendex_ros.sim.camera.placement import RATE_HZ
from eigendex_ros.sim.world import World
from eigendex_ros.trials.referee import make_referee
from eigendex_ros.trials.task import Task, ToolTask


@dataclass(frozen=True)
class Sighting:
    state: str
    cpu_ms: float
    position_mm: float = np.nan
    angle_deg: float = np.nan
    add_mm: float = np.nan  # The mean distance between matching points of the surface.


class Watcher:
    """Cameras and an estimator whose idea of the hand is off by about 3 mm, as on a real rig."""

    def __init__(
        self,
        task: Task,
        seed: int,
        body: Body | None = None,
        surface: Mesh | None = None,
        clutter: tuple[Box, ...] = (),
    ) -> None:
        body, cameras = body or task.body, default_cameras(task.robot)
        furniture = (*task.furniture, *clutter)
        self.eyes = SimCameras(task.robot, body, furniture, cameras, seed, surface=surface)
        self.estimator = PoseEstimator(task.robot, body, task.furniture, cameras)
        self.estimator.reset(task.trajectory.start_pose if isinstance(task, ToolTask) else None)
        self.sightings: list[Sighting] = []
        self._points_m, self._seed = body.surface().sample(300), seed

    def see(self, joints: JointSample, pose: np.ndarray) -> Estimate:
        self.frames = self.eyes.render(joints, pose)
        spread_rad = [0.002 if name.startswith("iiwa") else 0.02 for name in joints.names]
        read = joints._replace(
            q_rad=np.random.default_rng(self._seed).normal(joints.q_rad, spread_rad)
        )
        began_s = time.process_time()
        estimate = self.estimator.update(self.frames, read)
        cpu_ms, errors = 1000 * (time.process_time() - began_s), []
        if estimate.sample:
            found = estimate.sample.pose
            apart_m = transform_points(found, self._points_m) - transform_points(
                pose, self._points_m
            )
            errors = [
                1000 * np.linalg.norm(found[:3] - pose[:3]),
                np.degrees(quat_angle(quat_difference(found[3:], pose[3:]))),
                1000 * np.linalg.norm(apart_m, axis=1).mean(),
            ]
        self.sightings.append(Sighting(estimate.state, cpu_ms, *errors))
        return estimate


def rollout(
    task: Task, policy: Path, seed: int, limit_s: float
) -> Iterator[tuple[JointSample, np.ndarray]]:
    """The true joints and pose at each of the camera's frames, while a policy sees the truth."""
    box_m = task.tool.grasp_box_m if isinstance(task, ToolTask) else None
    controller, referee = Controller.load(policy, box_m), make_referee(task, seed)
    world, rate_hz = World(controller.contract, task.body, task.furniture), controller.rate_hz
    world.reset(controller.contract.start_rad, task.draw_start_pose(np.random.default_rng(seed)))
    controller.reset(world.q_rad)
    for tick in range(round(limit_s * rate_hz)):
        now_s, pose = tick / rate_hz, world.object_pose
        joints = JointSample(round(now_s * 1e9), world.joint_names, world.q_rad, world.qd_rad_s)
        if tick % math.ceil(rate_hz / RATE_HZ) == 0:
            yield joints, pose
        referee.update(now_s, PoseSample(joints.stamp_ns, pose))
        if referee.outcome:
            return
        step = controller.step(joints.q_rad, joints.qd_rad_s, pose, referee.goal_pose)
        world.step(step.q_target_rad)


def summarize(sightings: list[Sighting]) -> dict:
    measured = [s for s in sightings if s.state == "tracking"]
    cpu_ms = [s.cpu_ms for s in sightings]
    return {
        "frames": len(sightings),
        "measured": len(measured) / len(sightings),
        "measured_within_1_cm": sum(s.add_mm < 10 for s in measured) / len(sightings),
        "measured_over_10_deg": sum(s.angle_deg > 10 for s in measured),
        "measured_over_2_cm": sum(s.add_mm > 20 for s in measured),
        "p95_mm": np.percentile([s.position_mm for s in measured] or [np.nan], 95),
        "p95_deg": np.percentile([s.angle_deg for s in measured] or [np.nan], 95),
        "median_p99_worst_ms": np.percentile(cpu_ms, [50, 99, 100]).tolist(),
    }


def in_hand(
    task: Task,
    policy: Path,
    seeds: range,
    limit_s: float,
    body: Body | None = None,
    surface: Mesh | None = None,
) -> dict:
    """The tracker watches a policy that is driven by the true pose."""
    sightings = []
    for seed in seeds:
        watcher = Watcher(task, seed, body, surface)
        for joints, pose in rollout(task, policy, seed, limit_s):
            watcher.see(joints, pose)
        sightings += watcher.sightings[1:]  # The first frame is a search, which has its own row.
    return summarize(sightings)
