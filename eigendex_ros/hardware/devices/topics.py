"""An arm or hand behind ROS topics. A node feeds the callbacks and supplies `publish`."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.errors import Fault, InputError
from eigendex_ros.hardware.device import Check, Reading, VelocityEstimator
from eigendex_ros.hardware.settings import TopicSettings
from eigendex_ros.samples import joint_order

Publish = Callable[[tuple[str, ...], np.ndarray], None]
_SAMPLES = 20  # Enough for a real encoder to flicker.
_MIN_RATE_HZ = 50.0


class TopicDevice:
    """Its safe action is to publish nothing more, which leaves the last target held."""

    range_rad: np.ndarray | None = None
    round_trip_s: float | None = None

    def __init__(
        self, settings: TopicSettings, publish: Publish, is_arm: bool, max_age_s: float
    ) -> None:
        self._settings, self._publish = settings, publish
        self._is_arm, self._max_age_s = is_arm, max_age_s
        self._names = tuple(settings.joints.values())
        self.temperatures_c = np.full(len(self._names), np.nan)
        self.silence = self._quiet = f"nothing arrives on {settings.state_topic}; is its driver up?"
        self.clock: Callable[[], float] = time.monotonic
        self._recent: deque[Reading] = deque(maxlen=_SAMPLES)
        self._settled = threading.Event()
        self._velocity = VelocityEstimator()
        self._stamp_ns = 0
        self._torque: tuple[float, np.ndarray] | None = None
        self._commanding = True

    def on_joint_state(
        self,
        names: Sequence[str],
        position: ArrayLike,
        velocity: ArrayLike,
        stamp_ns: int = 0,
        age_s: float = 0.0,
    ) -> None:
        """Takes any order and any extra joints. A message that cannot be used counts as none."""
        try:
            q_rad = self._pick(names, position)
        except InputError as error:
            self.silence = f"{self._settings.state_topic}: {error}"
            return
        if stamp_ns and stamp_ns == self._stamp_ns:
            self.silence = f"{self._settings.state_topic} repeats one stamp"
            return
        self._stamp_ns, self.silence = stamp_ns, self._quiet
        stamp_s = self.clock() - max(age_s, 0.0)
        qd_rad_s = self._velocity.update(q_rad, stamp_ns / 1e9 or stamp_s)
        if np.shape(velocity) == (len(names),):
            reported = np.asarray(velocity, dtype=float)[joint_order(tuple(names), self._names)]
            qd_rad_s = np.where(np.isfinite(reported), reported, qd_rad_s)
        self._recent.append(Reading(stamp_s, q_rad, qd_rad_s))
        if len(self._recent) == _SAMPLES:
            self._settled.set()

    def on_external_torque(self, torque_nm: ArrayLike, names: Sequence[str] | None = None) -> None:
        """Without `names`, the values are in the order of the commands."""
        try:
            self._torque = (self.clock(), self._pick(names or self._names, torque_nm))
        except InputError:
            return  # `read` reports it once the last good one is too old.

    def on_session(self, commanding: bool) -> None:
        self._commanding = commanding

    @property
    def heard(self) -> bool:
        """Whether a usable state has arrived. The node waits for that before it calls `open`."""
        return bool(self._recent)

    def open(self) -> None:
        if not self.heard:
            raise Fault(self.silence)

    def checks(self) -> list[Check]:
        self._settled.wait(1.0)
        recent = list(self._recent)
        # The median, so that one stall while the other nodes start refuses no run.
        stamps_s = [*(sample.stamp_s for sample in recent), self.clock()]
        rate_hz = 1 / max(float(np.median(np.diff(stamps_s))), 1e-3)
        detail = (
            f"{rate_hz:.0f} Hz on {self._settings.state_topic}, expected {_MIN_RATE_HZ:g} or more"
        )
        checks = [Check("state rate", rate_hz >= _MIN_RATE_HZ, detail)]
        if self._is_arm:
            # In open loop the "position" is the last command, which never flickers.
            true_position = any((sample.q_rad != recent[0].q_rad).any() for sample in recent)
            found = ["true position"] * true_position + ["external torque"] * bool(self._torque)
            detail = f"it reports {' and '.join(found)}"
            if not found:
                detail = (
                    "it reports neither true position nor external torque, so contact cannot be "
                    "seen; set open_loop: false in lbr-stack, or give torque_topic"
                )
            checks.append(Check("feedback", bool(found), detail))
        return checks

    def read(self, now_s: float) -> Reading | None:
        if not self._commanding:
            raise Fault("the arm has left its commanding state; check the pendant, then relaunch")
        if not self._recent:
            return None
        reading = self._recent[-1]
        if self._torque is None:
            return reading
        torque_s, torque_nm = self._torque
        if reading.stamp_s - torque_s > self._max_age_s:
            self.silence = f"no usable external torque on {self._settings.torque_topic}"
            return None
        return reading._replace(external_torque_nm=torque_nm)

    def enable(self) -> None:
        if failed := [check for check in self.checks()[1:] if not check.ok]:
            raise Fault(failed[0].detail)

    def write(self, q_target_rad: np.ndarray) -> None:
        self._publish(self._names, q_target_rad)

    def make_safe(self) -> None:
        pass

    def close(self) -> None:
        pass

    def _pick(self, names: Sequence[str], values: ArrayLike) -> np.ndarray:
        array = np.asarray(values, dtype=float)
        if array.shape != (len(names),):
            raise InputError(f"{array.size} values for {len(names)} names")
        picked = array[joint_order(tuple(names), self._names)]
        if not (finite := np.isfinite(picked)).all():
            raise InputError(f"{self._names[finite.argmin()]} is not finite")
        return picked
