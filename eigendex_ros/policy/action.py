"""From a network's output to joint targets, for all four formulations. Batched."""

import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.policy.contract import Contract
from eigendex_ros.samples import joint_order


class ActionRule:
    """An action holds one value for each directly driven joint, then the prior's coefficients."""

    def __init__(self, contract: Contract) -> None:
        spec, names = contract.action, contract.joint_names
        groups = [contract.group_of(name) for name in names]
        mode = np.array([group.mode for group in groups])
        margin_rad = np.array([group.margin_rad for group in groups])
        self._names, self._has_margin = names, margin_rad > 0
        self._limit = spec.clip or np.inf
        self._lower_rad, self._upper_rad = contract.lower_rad, contract.upper_rad
        self.lower_target_rad = self._lower_rad + margin_rad
        self.upper_target_rad = self._upper_rad - margin_rad
        self._smoothing = np.array([group.smoothing for group in groups])

        half_rad = (self._upper_rad - self._lower_rad) / 2
        scale_rad = [group.scale_rad or half for group, half in zip(groups, half_rad, strict=True)]
        self._offset_rad = np.select(
            [mode == "absolute", mode == "offset"],
            [self._lower_rad + half_rad, contract.default_rad],
        )
        # An action of each sign has its own matrix, because a coefficient's range is lopsided.
        positive = negative = np.diag(scale_rad)
        if spec.prior and spec.formulation in ("eigen_space", "eigen_residual"):
            columns = joint_order(names, spec.prior.joint_names)
            basis = np.zeros((len(spec.prior.components), len(names)))
            basis[:, columns] = spec.prior.components
            direct = positive
            if spec.formulation == "eigen_space":
                direct = np.delete(direct, columns, axis=0)
                self._offset_rad[columns] = spec.prior.mean_rad
            else:
                basis *= spec.residual_weight
            positive = np.vstack([direct, np.array(spec.prior.high_rad)[:, None] * basis])
            negative = np.vstack([direct, -np.array(spec.prior.low_rad)[:, None] * basis])
        self.size = len(positive)
        self._weights = np.vstack(
            [np.diag(mode == "delta"), np.diag(mode == "relative"), negative, positive - negative]
        )

    def check_start(self, q_rad: np.ndarray) -> None:
        """Raises InputError if a joint is inside its margin: the first target would jump out."""
        lower_rad, upper_rad = self.lower_target_rad, self.upper_target_rad
        for i in np.flatnonzero(self._has_margin & ((q_rad < lower_rad) | (q_rad > upper_rad))):
            raise InputError(
                f"{self._names[i]} is at {q_rad[i]:.3f} rad; it must start from "
                f"{lower_rad[i]:.3f} to {upper_rad[i]:.3f}"
            )

    def clip(self, mean: np.ndarray) -> np.ndarray:
        """The action for a network's raw output, as a new array."""
        return np.minimum(np.maximum(mean, -self._limit), self._limit)

    def targets(
        self, action: np.ndarray, previous_target_rad: np.ndarray, q_rad: np.ndarray
    ) -> np.ndarray:
        """The joint targets for a clipped action."""
        inputs = np.concatenate([previous_target_rad, q_rad, action, np.maximum(action, 0.0)], -1)
        raw_rad = self._offset_rad + inputs.dot(self._weights)
        raw_rad = np.minimum(np.maximum(raw_rad, self._lower_rad), self._upper_rad)
        target_rad = previous_target_rad + self._smoothing * (raw_rad - previous_target_rad)
        return np.minimum(np.maximum(target_rad, self.lower_target_rad), self.upper_target_rad)
