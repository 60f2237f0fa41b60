"""Feeds a log's recorded inputs through a policy again."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.policy.policy_file import load_policy
from eigendex_ros.samples import joint_order
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.planner import check_fit
from eigendex_ros.trials.policy_steps import controller_for
from eigendex_ros.trials.policy_store import load_stored_policy, stored_path

TOLERANCE_RAD = 1e-5


@dataclass(frozen=True)
class Replay:
    same_policy: bool
    joint_names: tuple[str, ...]
    time_s: np.ndarray  # (steps,)
    error_rad: np.ndarray  # (steps, joints): the replayed target minus the logged one.

    @property
    def max_target_error_rad(self) -> float:
        return float(np.abs(self.error_rad).max(initial=0))


def replay_log(path: Path, policy_path: Path | None = None) -> Replay:
    """By default with the log's own policy, from the `policies` folder beside it."""
    log = read_log(path)
    header, records = log.header, log.policy
    if policy_path:
        policy = load_policy(policy_path)
    elif stored_path(path.parent, header.policy.sha256).exists():
        policy = load_stored_policy(path.parent, header.policy.sha256)
    else:
        missing = stored_path(path.parent, header.policy.sha256)
        raise InputError(f"{missing} is missing; name the policy with --policy")
    check_fit(policy, header.task)
    if policy.contract.rate_hz != header.rate_hz:
        raise InputError(
            f"{policy.path} runs at {policy.contract.rate_hz:g} Hz, but the log was made at "
            f"{header.rate_hz:g} Hz"
        )
    if not records:
        raise InputError(f"{path}: the policy made no step in this trial")

    same_policy = policy.sha256 == header.policy.sha256
    controller = controller_for(policy, header.task)
    order = joint_order(header.joint_names, controller.joint_names)
    q_rad, qd_rad_s, logged_rad = (
        records[key][:, order] for key in ("q_rad", "qd_rad_s", "q_target_rad")
    )
    error_rad = np.empty_like(logged_rad)
    controller.reset(q_rad[0])
    inputs = zip(q_rad, qd_rad_s, records["object_pose"], records["goal_pose"], strict=True)
    for index, tick in enumerate(inputs):
        error_rad[index] = controller.step(*tick).q_target_rad - logged_rad[index]
        if not same_policy:  # Or one early difference would be integrated into all later ones.
            controller.override_targets(logged_rad[index])
    return Replay(same_policy, controller.joint_names, records["time_s"], error_rad)
