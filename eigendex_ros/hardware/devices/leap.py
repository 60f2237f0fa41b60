"""The LEAP hand, in current-capped position mode."""

import time
from contextlib import suppress

import numpy as np

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.device import Check, Reading
from eigendex_ros.hardware.devices import dynamixel as dxl
from eigendex_ros.hardware.devices.motor_errors import describe_motor_error
from eigendex_ros.hardware.settings import LeapSettings

_RANGE_RAD = [(-0.314, 2.23), (-1.047, 1.047), (-0.506, 1.885), (-0.366, 2.042)] * 3 + [
    (-0.349, 2.094), (-0.47, 2.443), (-1.2, 1.9), (-1.34, 1.88)
]  # fmt: skip
GAIN_SHARE = np.where(np.isin(dxl.MOTOR_IDS, (0, 4, 8)), 0.75, 1.0)  # The maker's, sideways.
_CAPPED_POSITION_MODE = 5
_HEALTH_S = 0.2
_REBOOT_S = 0.5
_BUS_SHARE = 0.75  # Of a period; the rest is for the write and the health poll.


class Leap:
    def __init__(self, settings: LeapSettings, joint_names: tuple[str, ...]) -> None:
        self._settings, self._names = settings, joint_names
        self.range_rad: np.ndarray | None = np.array(_RANGE_RAD)
        self.temperatures_c = np.full(16, np.nan)
        self.round_trip_s: float | None = None
        self.silence = ""
        self._bus: dxl.MotorBus | None = None
        self._enabled, self._health_due_s = False, -np.inf
        self._turns = np.zeros(16, dtype=int)

    @property
    def bus(self) -> dxl.MotorBus:
        assert self._bus
        return self._bus

    def open(self) -> None:
        self._bus = dxl.MotorBus(self._settings.port, self._settings.baud)
        self._models = sorted(set(self.bus.insist(dxl.MODEL)[0].tolist()))

    def checks(self) -> list[Check]:
        trips_s = []
        for _ in range(10):
            with suppress(dxl.Silence):
                self.bus.read(dxl.VELOCITY, dxl.POSITION, dxl.TEMPERATURE)
                trips_s.append(self.bus.round_trip_s or 0.0)
        best_s, rate_hz = min(trips_s, default=np.inf), self._settings.rate_hz
        fast = best_s <= _BUS_SHARE / rate_hz
        detail = (
            f"{best_s * 1000:.1f} ms allows {_BUS_SHARE / best_s:.0f} Hz; the rig asks for "
            f"{rate_hz:g} Hz"
        )
        if not fast:
            tty = self._settings.port.resolve().name
            detail += f"; write 1 to /sys/bus/usb-serial/devices/{tty}/latency_timer"
        return [
            Check("identity", True, f"16 motors answer, of model {self._models}"),
            Check("round trip", fast, detail if trips_s else self.silence),
        ]

    def read(self, now_s: float) -> Reading | None:
        try:
            if now_s >= self._health_due_s:
                self._check_health()
                self._health_due_s = now_s + _HEALTH_S
            speed, position, heat = self.bus.read(dxl.VELOCITY, dxl.POSITION, dxl.TEMPERATURE)
        except dxl.Silence as silence:
            self.silence = f"{self._names[silence.index]}: {silence}"
            return None
        self.temperatures_c, self.round_trip_s = heat.astype(float), self.bus.round_trip_s
        if not self._enabled:  # The count is multi-turn, and starts anywhere within one turn.
            self._turns = position // 4096
        q_rad = (position - 4096 * self._turns - dxl.ZERO_COUNT) * dxl.RAD_PER_COUNT
        return Reading(now_s, q_rad, speed * dxl.RAD_S_PER_COUNT)

    def enable(self) -> None:
        bus, settings = self.bus, self._settings
        if (failed := np.flatnonzero(bus.insist(dxl.HARDWARE_ERROR)[0])).size:
            for index in failed.tolist():  # Nothing else clears a shutdown.
                bus.reboot(index)
            time.sleep(_REBOOT_S)
        bus.set(dxl.TORQUE, 0)
        bus.set(dxl.WATCHDOG, 0)
        for register, value in ((dxl.RETURN_DELAY, 0), (dxl.MODE, _CAPPED_POSITION_MODE)):
            if (bus.insist(register) != value).any():  # These wear the EEPROM.
                bus.set(register, value)
        bus.set(dxl.P_GAIN, (GAIN_SHARE * settings.p_gain).astype(int))
        bus.set(dxl.I_GAIN, 0)
        bus.set(dxl.D_GAIN, (GAIN_SHARE * settings.d_gain).astype(int))
        bus.set(dxl.GOAL_CURRENT, settings.current_ma)
        position = bus.insist(dxl.POSITION)[0]
        self._turns = position // 4096
        bus.set(dxl.GOAL, position)
        bus.set(dxl.WATCHDOG, round(settings.watchdog_s / dxl.WATCHDOG_UNIT_S))
        bus.set(dxl.TORQUE, 1)
        self._enabled = True

    def write(self, q_target_rad: np.ndarray) -> None:
        counts = np.rint(q_target_rad / dxl.RAD_PER_COUNT).astype(int)
        self.bus.write(dxl.GOAL, counts + dxl.ZERO_COUNT + 4096 * self._turns)

    def make_safe(self) -> None:
        self._enabled = False
        with suppress(Fault):
            self.bus.write(dxl.TORQUE, 0)
            self.bus.write(dxl.TORQUE, 0)  # Nothing acknowledges it, so once more.

    def close(self) -> None:
        if self._bus:
            self._bus.close()

    def _check_health(self) -> None:
        """A motor that has shut down still answers reads, and takes writes without complaint."""
        torque, errors, watchdog = self.bus.read(dxl.TORQUE, dxl.HARDWARE_ERROR, dxl.WATCHDOG)
        if errors.any():
            i = int(np.flatnonzero(errors)[0])
            raise Fault(f"{self._names[i]} reports {describe_motor_error(errors[i])}")
        if self._enabled and (watchdog < 0).any():
            raise Fault("the driver stalled, so the motors' bus watchdog stopped them")
        if self._enabled and not torque.all():
            raise Fault(f"{self._names[torque.argmin()]} has lost its torque; check the supply")
