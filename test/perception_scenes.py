"""Scripted scenes with known poses, as the simulated cameras see them."""

import numpy as np

from eigendex_ros.geometry import (
    perturb_pose,
    pose_from_matrix,
    pose_to_matrix,
    quat_angle,
    quat_difference,
    transform_points,
)
from eigendex_ros.perception.estimator import PoseEstimator
from eigendex_ros.perception.robot_surface import RobotSurface
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.samples import JointSample
from eigendex_ros.sim.camera import SimCameras, default_cameras

PERIOD_NS = 33_333_333
FAR_AWAY = np.array([0.0, 0, -9, 0, 0, 0, 1])
CONTRACTS = {
    "iiwa14-sharpa": "eigendexplore-sharpa",
    "leap": "playground-leap",
    "allegro": "eigendexplore-allegro",
}


class Scene:
    """One task's cameras and estimator. Each `see` is the next frame."""

    def __init__(self, task, cameras=None, clutter=(), body=None, seed=0):
        self.task, self.body, self.stamp_ns = task, body or task.body, 0
        self.contract = load_contract(CONTRACTS[task.robot])
        self.cameras = cameras or default_cameras(task.robot)
        furniture = (*task.furniture, *clutter)
        self.eyes = SimCameras(task.robot, self.body, furniture, self.cameras, seed)
        self.estimator = PoseEstimator(task.robot, self.body, task.furniture, self.cameras)

    def capture(self, pose, q_rad=None):
        self.stamp_ns += PERIOD_NS
        q_rad = np.array(self.contract.start_rad) if q_rad is None else q_rad
        joints = JointSample(self.stamp_ns, self.contract.joint_names, q_rad, 0 * q_rad)
        return self.eyes.render(joints, pose), joints

    def see(self, pose, q_rad=None):
        return self.estimator.update(*self.capture(pose, q_rad))

    def error_m(self, estimate, pose):
        """The mean distance between matching corners."""
        found, true = transform_points(
            np.array([estimate.sample.pose, pose]), self.body.corners_m()
        )
        return np.linalg.norm(found - true, axis=1).mean()


def error_deg(estimate, pose):
    return np.degrees(quat_angle(quat_difference(estimate.sample.pose[3:], pose[3:])))


def swings(frames, seed):
    """Joints and poses: the arm swings a tool that slides and rolls in its closed hand."""
    contract, robot = load_contract("eigendexplore-sharpa"), RobotSurface("iiwa14-sharpa")
    rng, names = np.random.default_rng(seed), contract.joint_names
    bends = {"MCP_FE": 0.9, "PIP": 1.1, "DIP": 0.6, "IP": 0.6, "thumb_CMC_FE": 1.0}
    rest_rad = np.array(contract.start_rad)
    rest_rad[7:] = [next((v for k, v in bends.items() if n.endswith(k)), 0) for n in names[7:]]
    rest_rad[1] += 0.1
    reach_rad = np.r_[0.08, 0.05, 0.05, 0.05, 0.3, 0.3, 0.7, np.full(len(names) - 7, 0.1)]
    rates, phases = rng.uniform(2, 5, len(names) + 6), rng.uniform(0, 6.3, len(names) + 6)
    grasp = np.array([0.037, -0.01, 0.09, 0, 0, -(0.5**0.5), 0.5**0.5])
    for frame in range(frames):
        waves = np.sin(rates * frame / 30 + phases)
        q_rad = rest_rad + reach_rad * waves[6:]
        held = perturb_pose(grasp, waves[:3] * [0.002, 0.015, 0.004], waves[3:6] * [0.2, 0.6, 0.1])
        links = robot.link_transforms(JointSample(0, names, q_rad, q_rad))
        yield q_rad, pose_from_matrix(links[robot.palm] @ pose_to_matrix(held))


def tumbles(task, frames, seed):
    """Joints and poses: the cube turns at 3 rad/s among moving fingers."""
    rng, pose = np.random.default_rng(seed), np.array([*task.goal_position_m, 0, 0, 0, 1])
    rest_rad = np.array(load_contract(CONTRACTS[task.robot]).start_rad)
    pose, phases = perturb_pose(pose, (0, 0, 0.01), rng.normal(size=3)), rng.uniform(0, 6.3, 19)
    for frame in range(frames):
        waves = np.sin(frame / 6 + phases)
        pose = perturb_pose(pose, 0.001 * waves[:3], 0.1 * waves[:3] / np.linalg.norm(waves[:3]))
        yield rest_rad + 0.4 * waves[3:], pose
