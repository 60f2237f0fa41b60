"""One device behind its guard, a tick at a time. `DriverLoop` gives it a thread and a clock."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.errors import Fault, InputError
from eigendex_ros.hardware.device import Check, Device, Reading
from eigendex_ros.hardware.lock import lock_device
from eigendex_ros.hardware.safety.guard import Guard
from eigendex_ros.samples import joint_order

_ARMING_S = 1.0
_REPEAT_SAFE_S = 0.1
_RATE_WINDOW_S = 2.0


@dataclass(frozen=True)
class Status:
    mode: str  # off, arming, holding, running, moving or fault.
    fault: str | None
    late: bool
    gripping: bool  # The hand has not been released since its last trial.
    hot: bool
    temperatures_c: dict[str, float]
    limited: dict[str, int]
    rejected: dict[str, int]
    rate_hz: float
    period_p99_s: float
    round_trip_s: float | None
    dry_run: bool


class Driver:
    """Not thread-safe, `status` apart. Requests raise Fault when they are refused."""

    def __init__(
        self, name: str, device: Device, guard: Guard, address: str, offsets_rad: np.ndarray
    ) -> None:
        self.name, self.device, self.guard = name, device, guard
        self.joint_names = guard.limits.joint_names
        self.reading: Reading | None = None
        self._address, self._offsets_rad = address, offsets_rad
        self._arming_since_s: float | None = None
        self._enabled = self._gripping = self._hot = False
        self._safe_due_s = np.inf
        self._ticks_s: deque[float] = deque(maxlen=round(_RATE_WINDOW_S / guard.tick_s))
        self._resources = ExitStack()

    def open(self) -> None:
        with ExitStack() as resources:
            resources.enter_context(lock_device(self._address))
            resources.callback(self.device.close)
            self.device.open()
            resources.callback(self.stop)
            self._resources = resources.pop_all()

    def close(self) -> None:
        """The safe action, then the device, then the lock, whatever raises."""
        self._resources.close()

    def checks(self) -> list[Check]:
        if self.guard.powered:
            raise Fault("checks pause the control loop, so they need the device off")
        checks = self.device.checks()
        if self.reading is not None:
            problem = self.guard.monitor.out_of_range(self.reading.q_rad)
            detail = problem or f"{len(self.joint_names)} joints are in range"
            checks.append(Check("joint ranges", not problem, detail))
        if self.guard.fault:
            checks.append(Check("health", False, self.guard.fault))
        self._ticks_s.clear()
        return [replace(check, name=f"{self.name}: {check.name}") for check in checks]

    def arm(self, now_s: float) -> None:
        """Also the re-arm. The mode is `arming` until a new reading gives the pose to hold."""
        if self.guard.powered:
            if self.guard.fault:
                self.guard.resume()
            return
        if not self.guard.dry_run:
            self._enabled = True  # First, so that a half-finished start is undone too.
            try:
                self.device.enable()
            except Fault as fault:
                self.stop(str(fault))
                raise
        self.guard.fault, self.guard.mode = None, "off"
        self._arming_since_s, self._arming_ticks, self._safe_due_s = now_s, 0, np.inf
        self._ticks_s.clear()

    def start(self, now_s: float, source: str, period_s: float) -> None:
        if self._hot:
            raise Fault(f"its motors are hot; they must cool to {self.guard.settings.cooled_c:g} C")
        self.guard.start(now_s, period_s, source)
        self._gripping = not self.guard.limits.is_arm.all()

    def command(
        self, now_s: float, names: Sequence[str], q_rad: ArrayLike, age_s: float, source: str
    ) -> None:
        values = np.asarray(q_rad, dtype=float)
        if values.shape == (len(names),) and set(self.joint_names) <= set(names):
            order = joint_order(tuple(names), self.joint_names)
            self.guard.command(values[order], now_s, age_s, source)
        else:
            self.guard.rejected["foreign"] += 1

    def observe(self, names: Sequence[str], q_rad: ArrayLike) -> None:
        """The measured joints of the rig's other devices. Unusable ones leave the last in place."""
        values = np.asarray(q_rad, dtype=float)
        if self.guard.clearance and values.shape == (len(names),) and np.isfinite(values).all():
            with suppress(InputError):
                self.guard.clearance.observe(tuple(names), values)

    def release(self, pose_rad: Mapping[str, float]) -> None:
        """Opens the hand to `pose_rad`, and leaves an arm where it is."""
        is_arm = self.guard.limits.is_arm
        if not is_arm.all():
            held_rad = self.guard.target_rad if self.guard.powered else 0.0
            self.guard.move(np.where(is_arm, held_rad, self._ordered(pose_rad)))
        self._gripping = False

    def home(self, pose_rad: Mapping[str, float]) -> None:
        if self._gripping:
            raise Fault("the hand may still hold something; release it first")
        self.guard.move(self._ordered(pose_rad))

    def stop(self, fault: str | None = None) -> None:
        """The device's safe action. Nothing moves again until `arm`."""
        self.guard.stop(fault)
        self._arming_since_s = None
        if self._enabled:
            self.device.make_safe()
            self._safe_due_s = min(self._safe_due_s, self._ticks_s[-1] if self._ticks_s else 0.0)

    def tick(self, now_s: float) -> Reading | None:
        """Reads, guards and writes. Returns the reading if it is a new one."""
        self._ticks_s.append(now_s)
        last = self.reading
        try:
            raw = self.device.read(now_s)
            if raw is not None and (last is None or raw.stamp_s != last.stamp_s):
                self.reading = raw._replace(q_rad=raw.q_rad - self._offsets_rad)
            self._control(now_s)
        except Fault as fault:
            if self.guard.powered or not self.guard.fault:
                self.stop(str(fault))
        if now_s >= self._safe_due_s:
            self.device.make_safe()
            self._safe_due_s = now_s + _REPEAT_SAFE_S
        settings = self.guard.settings
        limit_c = settings.cooled_c if self._hot else settings.hot_c
        self._hot = bool((self.device.temperatures_c > limit_c).any())
        return None if self.reading is last else self.reading

    def status(self) -> Status:
        guard, periods_s = self.guard, np.sort(np.diff(list(self._ticks_s)))
        temperatures = zip(self.joint_names, self.device.temperatures_c.tolist(), strict=True)
        return Status(
            mode=guard.mode if self._arming_since_s is None else "arming",
            fault=guard.fault,
            late=guard.late,
            gripping=self._gripping,
            hot=self._hot,
            temperatures_c={name: value for name, value in temperatures if np.isfinite(value)},
            limited=dict(guard.limited),
            rejected=dict(guard.rejected),
            rate_hz=float(1 / periods_s.mean()) if periods_s.any() else 0.0,
            period_p99_s=float(periods_s[len(periods_s) * 99 // 100]) if periods_s.any() else 0.0,
            round_trip_s=self.device.round_trip_s,
            dry_run=guard.dry_run,
        )

    def _control(self, now_s: float) -> None:
        guard, reading = self.guard, self.reading
        if self._arming_since_s is not None:
            self._arming_ticks += 1  # Ticks, because enabling may itself have taken a while.
            fresh_s = max(self._arming_since_s, now_s - guard.settings.state_age_s)
            if reading is not None and reading.stamp_s > fresh_s:
                guard.arm(reading, now_s)
                self._arming_since_s = None
            elif self._arming_ticks * guard.tick_s > _ARMING_S:
                raise Fault(f"cannot arm without joint states: {self.device.silence}")
        if not guard.powered or reading is None:
            return
        if now_s - reading.stamp_s > guard.settings.state_age_s:
            age_ms = (now_s - reading.stamp_s) * 1000
            raise Fault(f"no joint state for {age_ms:.0f} ms: {self.device.silence}")
        target_rad = guard.step(reading, now_s)
        if target_rad is None:
            self.stop()
        elif not guard.dry_run:
            self.device.write(target_rad + self._offsets_rad)

    def _ordered(self, pose_rad: Mapping[str, float]) -> np.ndarray:
        return np.array(list(pose_rad.values()))[joint_order(tuple(pose_rad), self.joint_names)]
