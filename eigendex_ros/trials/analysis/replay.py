"""Feeds a log's recorded inputs through a policy again."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.policy.policy_file import Policy, load_policy
from eigendex_ros.samples import joint_order
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.log.schema import Header
from eigendex_ros.trials.planning.planner import check_fit
from eigendex_ros.trials.planning.policy_store import load_stored_policy
from eigendex_ros.trials.steps.policy_steps import controller_for
from eigendex_ros.trials.study.folder import study_beside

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

    @property
    def differing_s(self) -> np.ndarray:
        """The times of the steps at which some target differs."""
        return self.time_s[np.abs(self.error_rad).max(axis=1) > TOLERANCE_RAD]

    def joints(self) -> list[dict[str, Any]]:
        """Every joint, the one that differs most first."""
        size_rad = np.abs(self.error_rad)
        return [
            {
                "joint": self.joint_names[index],
                "max_error_rad": float(size_rad[:, index].max()),
                "at_s": float(self.time_s[size_rad[:, index].argmax()]),
                "mean_error_rad": float(size_rad[:, index].mean()),
            }
            for index in size_rad.max(axis=0).argsort()[::-1]
        ]

    def moments(self, count: int = 5) -> list[dict[str, Any]]:
        """The seconds in which the targets differ most, each with its worst joint."""
        size_rad, seconds = np.abs(self.error_rad), self.time_s.astype(int)
        moments = []
        for second in np.unique(self.differing_s.astype(int)).tolist():
            within_rad = size_rad[seconds == second]
            moments.append(
                {
                    "from_s": second,
                    "joint": self.joint_names[within_rad.max(axis=0).argmax()],
                    "max_error_rad": float(within_rad.max()),
                    "mean_error_rad": float(within_rad.mean()),
                }
            )
        return sorted(moments, key=lambda moment: -moment["mean_error_rad"])[:count]


def replay_log(path: Path, policy_path: Path | None = None) -> Replay:
    """By default with the log's own policy, from the `policies` folder beside it."""
    log = read_log(path)
    header, records = log.header, log.policy
    policy, same_policy = _choose_policy(path, header, policy_path)
    check_fit(policy, header.task)
    if policy.contract.rate_hz != header.rate_hz:
        raise InputError(
            f"{policy.path} runs at {policy.contract.rate_hz:g} Hz, but the log was made at "
            f"{header.rate_hz:g} Hz"
        )
    if not records:
        raise InputError(f"{path}: the policy made no step in this trial")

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


def _choose_policy(path: Path, header: Header, given: Path | None) -> tuple[Policy, bool]:
    """The policy to run, and whether it is the log's own."""
    folder, sha256, hidden = path.parent, header.policy.sha256, False
    if header.study:
        if study := study_beside(path, header.study.id):
            folder, hidden = study.path, study.hidden
            sha256 = study.policy_of(header.study.slot).sha256
        elif header.study.blind:
            raise InputError(f"{path} is of a blinded study; replay it in the study's folder")
    if given and hidden:
        raise InputError("--policy would show which policy ran; wait until the study has ended")
    if given:
        policy = load_policy(given)
        return policy, policy.sha256 == sha256
    try:
        return load_stored_policy(folder, sha256), True
    except InputError as error:
        if hidden:  # The message holds the policy's hash.
            raise InputError(f"a policy in the key of {folder} is missing or damaged") from None
        raise InputError(f"{error}; name the policy with --policy") from None
