"""Compares a live observation with what the policy saw in training."""

import numpy as np

from eigendex_ros.hardware.device import Check
from eigendex_ros.policy.pipeline import Pipeline
from eigendex_ros.policy.policy_file import Policy
from eigendex_ros.trials.planning.plan import Trial
from eigendex_ros.trials.referee import make_referee
from eigendex_ros.trials.steps.input_age import Tick
from eigendex_ros.trials.steps.policy_steps import controller_for
from eigendex_ros.trials.task import ToolTask

NAME = "observation"
FAR_SIGMAS = 6.0  # A normaliser clips at 5, so beyond this the network sees nothing new.
_MIN_STD = 0.02  # A value that never varied in training may still differ by a sensor's error.
_UNIT_RATIO = 20.0  # Degrees for radians give 57, and millimetres for metres 1000.
_AWAY_RAD, _ALIKE_RAD = 0.4, 0.1
_TOOL_OFF_M, _CUBE_OFF_M = 0.4, 0.1  # Anywhere on the table; anywhere in the hand.
_FRAME = "frame: the camera's calibration, the mesh's origin, or the object's place"
_OWN_MEMORY = ("previous_action", "previous_targets", "joint_tracking_error")


def check_start(policy: Policy, trial: Trial, tick: Tick) -> list[Check]:
    """The first two need no statistics, so they guard every policy."""
    return [
        _check_order(trial, tick),
        _check_object(trial, tick),
        _check_observation(policy, trial, tick),
    ]


def _check_order(trial: Trial, tick: Tick) -> Check:
    """A robot at home whose joints are misnamed shows home's angles in the wrong places."""
    assert tick.joints
    names, home_rad = trial.contract.joint_names, trial.contract.start_rad
    q_rad = tick.joints.ordered(names).q_rad
    away = np.flatnonzero(np.abs(q_rad - home_rad) > _AWAY_RAD)
    if len(away) and np.allclose(np.sort(q_rad[away]), np.sort(home_rad[away]), 0, _ALIKE_RAD):
        found = ", ".join(names[i] for i in away)
        return Check("joint order", False, f"{found} have each other's home angles (joint order)")
    return Check("joint order", True, "no joints have each other's home angles")


def _check_object(trial: Trial, tick: Tick) -> Check:
    assert tick.pose
    task, found_m = trial.task, tick.pose.pose[:3]
    if isinstance(task, ToolTask):
        start_m, limit_m = np.array(task.trajectory.start_pose[:3]), _TOOL_OFF_M
    else:
        start_m, limit_m = np.array(task.start_position_m), _CUBE_OFF_M
    off_m = float(np.linalg.norm(found_m - start_m))
    detail = f"it is {off_m:.2f} m from the task's start"
    if off_m > limit_m:
        detail += (
            f", at {found_m.round(2).tolist()} in the robot frame; expected within {limit_m:g} m "
            f"of {start_m.round(2).tolist()} ({_FRAME})"
        )
    return Check("object position", off_m <= limit_m, detail)


def _check_observation(policy: Policy, trial: Trial, tick: Tick) -> Check:
    """Takes the observation that a first step would see, and names the terms that are far out."""
    statistics = policy.metadata.input_statistics
    if statistics is None:
        return Check(NAME, True, "not compared: the policy holds no training statistics")
    mean, std = np.array(statistics.mean), np.array(statistics.std)
    assert tick.joints and tick.pose
    controller, joints = (
        controller_for(policy, trial.task),
        tick.joints.ordered(policy.contract.joint_names),
    )
    controller.reset(joints.q_rad)
    goal_pose = make_referee(trial.task, trial.seed).goal_pose
    observation = controller.step(
        joints.q_rad, joints.qd_rad_s, tick.pose.pose, goal_pose
    ).observation
    slices, findings = Pipeline(policy.contract).observer.slices, []
    for spec, (term, at) in zip(policy.contract.observation.terms, slices, strict=True):
        spread = np.maximum(std[at], _MIN_STD * abs(spec.scale or 1))
        sigmas = np.abs(observation[at] - mean[at]) / spread
        if sigmas.max() > FAR_SIGMAS and term not in _OWN_MEMORY:
            names, worst = policy.contract.joint_names, int(sigmas.argmax())
            where = f" at {names[worst % len(names)]}" if term.startswith("joint") else ""
            cause = _likely_cause(term, observation[at], mean[at], spread)
            findings.append(f"{term} is {sigmas.max():.0f} sigma out{where} ({cause})")
    detail = f"every term is within {FAR_SIGMAS:g} sigma of training"
    return Check(NAME, not findings, "; ".join(findings) or detail)


def _likely_cause(term: str, live: np.ndarray, mean: np.ndarray, spread: np.ndarray) -> str:
    if np.abs(live).max() > _UNIT_RATIO * (np.abs(mean) + spread).max():
        return "units: degrees or millimetres?"
    if term == "joint_velocity":
        return "units, or a robot that is moving"
    if term.startswith(("joint", "fingertips", "prior")):
        order = np.argsort(mean)
        reordered = (np.abs(np.sort(live) - mean[order]) <= FAR_SIGMAS * spread[order]).all()
        return "joint order" if reordered else "a joint's sign or offset, or a robot far from home"
    if term.startswith("palm"):
        return "joint order or signs of the arm, or an arm far from home"
    if term == "grasp_box":
        return "a tool unlike those of training, or a grasp box in other units"
    return _FRAME
