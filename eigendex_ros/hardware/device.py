"""What every device offers to the driver."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


class Reading(NamedTuple):
    stamp_s: float  # When the oldest of these values arrived.
    q_rad: np.ndarray
    qd_rad_s: np.ndarray
    external_torque_nm: np.ndarray | None = None


class Device(Protocol):
    """Arrays are in the order of `Rig.joint_names`. One thread makes every call."""

    range_rad: np.ndarray | None  # (joints, 2), where the maker's is narrower than the model's.
    temperatures_c: np.ndarray  # NaN where unknown.
    round_trip_s: float | None
    silence: str  # What is known about why `read` has nothing new.

    def open(self) -> None:
        """Connects and verifies identity, enabling nothing. Raises Fault, with the remedy."""

    def checks(self) -> list[Check]:
        """What `doctor` should show. Enables nothing."""

    def read(self, now_s: float) -> Reading | None:
        """The newest state, under the stamp at which it arrived. Raises Fault on a device fault."""

    def enable(self) -> None:
        """Powers the motors where they stand, gains and caps first. Raises Fault."""

    def write(self, q_target_rad: np.ndarray) -> None:
        """Called once a tick, after `read`, while enabled. Raises Fault."""

    def make_safe(self) -> None:
        """The safe action. It is repeated, in case the link was down, and never raises."""

    def close(self) -> None: ...


class VelocityEstimator:
    """Filtered differences, for devices that report positions only."""

    def __init__(self, time_constant_s: float = 0.015) -> None:
        self._time_constant_s = time_constant_s
        self._last: Reading | None = None

    def update(self, q_rad: np.ndarray, stamp_s: float) -> np.ndarray:
        last, qd_rad_s = self._last, np.zeros(len(q_rad))
        if last is not None:
            # This form stays finite when two samples arrive together.
            span_s = self._time_constant_s + max(stamp_s - last.stamp_s, 0.0)
            qd_rad_s = (q_rad - last.q_rad + self._time_constant_s * last.qd_rad_s) / span_s
        self._last = Reading(stamp_s, q_rad, qd_rad_s)
        return qd_rad_s
