"""Checks a contract against what a checkpoint's input normaliser saw in training."""

import numpy as np

from eigendex_ros.config import shipped_names
from eigendex_ros.errors import InputError
from eigendex_ros.policy.contract import Contract, load_contract
from eigendex_ros.policy.metadata import InputStatistics
from eigendex_ros.policy.pipeline import Pipeline

_SLACK_RAD = 0.01  # For noisy resets, and the normaliser's own starting values.
_GOAL_TOLERANCE_M = 0.002
_OVERRIDE = "If you are sure, pass --ignore-statistics"


def check_statistics(contract: Contract, statistics: InputStatistics) -> None:
    """Raises InputError if training used other joint limits or another goal position."""
    slices = Pipeline(contract).observer.slices
    for spec, (_, where) in zip(contract.observation.terms, slices, strict=True):
        mean, std = (
            np.array(v[where]) / (spec.scale or 1) for v in (statistics.mean, statistics.std)
        )
        if spec.term == "previous_targets":
            _check_limits(contract, mean[-len(contract.joints) :], std[-len(contract.joints) :])
        elif spec.term == "fixed_goal_position":
            expected_m = np.array((spec.model_extra or {})["position_m"], dtype=float)
            if np.abs(mean[-3:] - expected_m).max() > _GOAL_TOLERANCE_M:
                raise InputError(
                    f"it was trained with the goal position {mean[-3:].round(4).tolist()} m, but "
                    f"contract {contract.name} has {expected_m.round(4).tolist()}; no preset fits. "
                    f"Check the frame, then set position_m in a contract of your own. {_OVERRIDE}"
                )


def _check_limits(contract: Contract, mean_rad: np.ndarray, std_rad: np.ndarray) -> None:
    def exceeded(candidate: Contract) -> np.ndarray:
        # Values within [a, b] have a variance of at most (b - mean)(mean - a): Bhatia-Davis.
        above = candidate.upper_rad + _SLACK_RAD - mean_rad
        below = mean_rad - candidate.lower_rad + _SLACK_RAD
        return std_rad**2 > above * below

    def names(joints: np.ndarray) -> str:
        return ", ".join(np.array(contract.joint_names)[joints])

    presets = map(load_contract, shipped_names("contracts"))
    fitting = [
        p for p in presets if p.joint_names == contract.joint_names and not exceeded(p).any()
    ]
    if exceeded(contract).any():
        advice = f"preset {fitting[0].name} fits" if fitting else "no preset fits"
        raise InputError(
            f"in training, the targets of {names(exceeded(contract))} went beyond the limits of "
            f"contract {contract.name}; {advice}. {_OVERRIDE}"
        )
    range_rad = contract.upper_rad - contract.lower_rad
    for preset in fitting:
        # Exploration would not have left most of a joint's range untouched.
        preset_range_rad = preset.upper_rad - preset.lower_rad
        if (preset_range_rad < range_rad / 4).any():
            raise InputError(
                f"in training, the targets of {names(preset_range_rad < range_rad - _SLACK_RAD)} "
                f"kept to narrower limits than those of contract {contract.name}; preset "
                f"{preset.name} fits. {_OVERRIDE}"
            )
