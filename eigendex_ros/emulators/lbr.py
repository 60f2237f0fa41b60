"""An arm behind lbr-stack, or any device behind a forward position controller.

The caller attaches the topics: it sets `on_state`, and passes each command to `command`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.emulators.joints import Emulator, Joints

_CYCLE_S = 0.01
_FILTER_S, _OLD_GAIN = 0.04, 0.1
_ENCODER_NOISE_RAD = 1e-6


@dataclass(frozen=True)
class LbrState:
    """Every array is in the order of `names`, which is not the commands' order."""

    names: tuple[str, ...]
    position: np.ndarray
    velocity: np.ndarray
    external_torque_nm: np.ndarray
    commanding: bool


class LbrEmulator(Emulator):
    def __init__(
        self, joints: Joints, names: tuple[str, ...], rated_speed_rad_s: np.ndarray
    ) -> None:
        super().__init__(joints)
        self.on_state: Callable[[LbrState], None] | None = None
        # Until late 2024 lbr-stack lagged by 95 ms, and a trip of its guard cut the link.
        # Since then it lags by 40 ms, and a trip freezes the arm behind healthy topics.
        self.old_release = False
        self.open_loop = False
        self.tripped = False
        self.commanding = True
        self.unplugged = False
        self.nan_velocity = False
        self._names, self._rated_rad_s = names, rated_speed_rad_s
        self._rng = np.random.default_rng(0)
        self.restart()

    def restart(self) -> None:
        """As after a relaunch: at rest where it stands, with its names in a new order."""
        self._command_rad = self._target_rad = self._wanted_rad = self.joints.q_rad
        self._order = self._rng.permutation(len(self._names))
        self.tripped, self.commanding, self._due_s = False, True, -np.inf

    def command(self, q_rad: ArrayLike) -> None:
        """Any thread may call this. NaN and a wrong length are swallowed."""
        values = np.array(q_rad, dtype=float)
        if values.shape == self._target_rad.shape and np.isfinite(values).all():
            self._wanted_rad = values

    def step(self, now_s: float, step_s: float) -> None:
        if now_s < self._due_s - step_s / 2:
            return
        self._due_s = max(self._due_s, now_s - step_s) + _CYCLE_S
        q_rad, qd_rad_s = self.joints.q_rad, self.joints.qd_rad_s
        self.tripped |= bool((np.abs(qd_rad_s) > self._rated_rad_s).any())
        if self.tripped or not self.commanding:
            self.joints.displace(q_rad)  # The brakes.
            self._command_rad = q_rad
        else:
            if not self.unplugged:
                self._retarget(self._wanted_rad, now_s)
            gain = _OLD_GAIN if self.old_release else 1 - math.exp(-_CYCLE_S / _FILTER_S)
            self._command_rad = self._command_rad + gain * (self._target_rad - self._command_rad)
        self.joints.drive(self._command_rad)

        if self.on_state and not (self.unplugged or (self.tripped and self.old_release)):
            q_rad = q_rad + self._rng.normal(0, _ENCODER_NOISE_RAD, len(q_rad))
            order = self._order
            self.on_state(
                LbrState(
                    tuple(self._names[i] for i in order),
                    (self._command_rad if self.open_loop else q_rad)[order],
                    qd_rad_s[order] * (np.nan if self.nan_velocity else 1),
                    self.joints.external_torque_nm[order],
                    self.commanding,
                )
            )
