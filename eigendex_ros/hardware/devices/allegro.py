"""Wonik's Allegro hand, V4 and V5. It has no position mode, so the PD loop is closed here."""

import struct
import time
from contextlib import suppress

import numpy as np

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.device import Check, Reading
from eigendex_ros.hardware.devices import allegro_can as wire
from eigendex_ros.hardware.devices.allegro_watchdog import Watchdog
from eigendex_ros.hardware.devices.motor_errors import describe_motor_error
from eigendex_ros.hardware.safety.limits import clamp
from eigendex_ros.hardware.settings import AllegroSettings

_GAINS = {4: (2.0, 0.1), 5: (1.0, 0.04)}
_V5_RANGE_RAD = [(-0.279, 0.279), (-0.087, 1.92), (-0.052, 1.78), (-0.087, 1.833)] * 3 + [
    (0.0, 1.833), (-0.105, 1.868), (-0.087, 1.85), (-0.07, 1.815)
]  # fmt: skip
_VELOCITY_WEIGHT = 0.3  # One V5 count in one period is already 0.5 rad/s.
_TEMPERATURE_MS = 500
_IDENTIFY_S, _INFO_S = 2.0, 0.1
_QUIET_S = 0.02
_SERVO_OFF_REPORTS = 3  # The first may answer a request from before the servo was switched on.


class Allegro:
    def __init__(self, settings: AllegroSettings, joint_names: tuple[str, ...]) -> None:
        self._settings, self._names, self._version = settings, joint_names, settings.version
        self.range_rad = np.array(_V5_RANGE_RAD) if self._version == 5 else None
        self.temperatures_c = np.full(16, np.nan)
        self.round_trip_s: float | None = None
        self.silence = "no position frames"
        kp, kd = _GAINS[self._version]
        self._kp = np.array(settings.kp or kp)
        self._kd = np.array(settings.kd or kd)
        self._counts_per_nm = np.full(16, wire.COUNTS_PER_NM[self._version])
        self._cap = settings.torque_share * np.array(wire.MAX_COUNTS[self._version])
        self._period_ms = round(1000 / settings.rate_hz)
        self._q_rad, self._qd_rad_s = [0.0] * 16, [0.0] * 16
        self._heard_s = [-np.inf] * 4
        self._replies: dict[int, bytes] = {}
        self._link: wire.CanLink | None = None
        self._watchdog: Watchdog | None = None
        self._enabled, self._off_reports, self._info_due_s = False, 0, -np.inf

    @property
    def link(self) -> wire.CanLink:
        assert self._link
        return self._link

    def open(self) -> None:
        self._link = wire.CanLink(self._settings.interface, self._settings.channel)
        self.link.relax()
        self.round_trip_s = self._ask(wire.SERIAL, _IDENTIFY_S)
        if self.round_trip_s is None:
            raise Fault(f"no hand answers on {self._settings.channel}; check its power and cable")
        # Only the serial number tells a V5: it often ignores the info request, or misstates side.
        serial = self._replies[wire.SERIAL].decode("ascii", "replace").ljust(8)
        if serial[0] == "5" and serial[2] in "AB" and serial[3] in "RL":
            version, right = 5, serial[3] == "R"
        elif self._ask(wire.INFO, _IDENTIFY_S) is not None and len(self._replies[wire.INFO]) >= 7:
            version, right = self._replies[wire.INFO][1], self._replies[wire.INFO][4] == 0
        else:
            raise Fault(f"hand {serial!r} does not say its version; expected a V4 or V5")
        if version != self._version:
            raise Fault(f"the hand is a V{version}, but the rig says version: {self._version}")
        if not right:
            raise Fault("this is a left hand; the robot model and its policies are right-handed")
        if version == 5 and serial[2] == "B":
            self._counts_per_nm[wire.GEARED_JOINTS] /= 2
            self._cap[wire.GEARED_JOINTS] /= 2
        self._identity = f"Allegro V{version}, right, serial {serial!r}"
        self._set_period(self._period_ms)

    def checks(self) -> list[Check]:
        trips_s, deadline_s = [], time.monotonic() + _IDENTIFY_S
        while time.monotonic() < deadline_s:  # A slow bus stays slow, and a busy host does not.
            if (trip_s := self._ask(wire.SERIAL, 0.1)) is not None:
                trips_s.append(trip_s)
                if trip_s * 1000 < 2 * self._period_ms:
                    break
        self.round_trip_s = min(trips_s, default=None)
        best_ms = 1000 * min(trips_s, default=np.inf)
        detail = f"{best_ms:.1f} ms, expected under {2 * self._period_ms}"
        checks = [
            Check("identity", True, self._identity),
            Check("round trip", best_ms < 2 * self._period_ms, detail),
        ]
        if min(self._heard_s) == -np.inf:
            if self._version == 5:
                checks.append(Check("joint ranges", True, "a V5 reports them only once armed"))
            else:
                checks.append(Check("joint states", False, self.silence))
        return checks

    def read(self, now_s: float) -> Reading | None:
        if self._enabled and self._watchdog:
            self._watchdog.feed()
        for frame in self.link.drain():
            self._decode(*frame, now_s)
        if self._version == 4 and now_s >= self._info_due_s:
            self._info_due_s = now_s + _INFO_S
            self.link.send(wire.INFO, request=True)
        stamp_s = min(self._heard_s)
        if now_s - stamp_s > _QUIET_S:
            quiet = [f for f in range(4) if now_s - self._heard_s[f] > _QUIET_S]
            where = " and ".join(wire.FINGERS[f] for f in quiet)
            if len(quiet) == 4:
                where = f"the bus {self._settings.channel}"
            self.silence = f"no position frames from {where}"
            if not self._enabled:  # A V5 streams only while its servo is on.
                for finger in quiet:
                    self.link.send(wire.POSITION + 4 * finger, request=True)
        if stamp_s == -np.inf:
            return None
        return Reading(stamp_s, np.array(self._q_rad), np.array(self._qd_rad_s))

    def enable(self) -> None:
        settings = self._settings
        if self._watchdog and not self._watchdog.healthy:
            self._watchdog.close()
            self._watchdog = None
        if not self._watchdog:
            self._watchdog = Watchdog(settings.interface, settings.channel, settings.watchdog_s)
        self.link.drain()  # What piled up meanwhile is old.
        self.link.relax()
        self._set_period(self._period_ms)  # A power cycle clears it.
        self._watchdog.feed()
        self._enabled, self._off_reports = True, 0
        self.link.send(wire.SERVO_ON)

    def write(self, q_target_rad: np.ndarray) -> None:
        torque_nm = self._kp * (q_target_rad - self._q_rad) - self._kd * self._qd_rad_s
        counts = clamp(torque_nm * self._counts_per_nm, -self._cap, self._cap).astype("<i2")
        for finger in range(4):
            self.link.send(wire.TORQUE + 4 * finger, counts[4 * finger : 4 * finger + 4].tobytes())

    def make_safe(self) -> None:
        self._enabled = False
        self.link.relax()
        if self._watchdog:
            self._watchdog.rest()

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.close()
        if self._link:
            with suppress(Fault):
                self._set_period(0)
            self._link.close()

    def _decode(self, wire_id: int, data: bytes, now_s: float) -> None:
        finger = (wire_id >> 2) & 3
        if wire_id & ~0xF == wire.POSITION and len(data) == 8:
            # Frames leave the hand evenly, however they arrive.
            span_s, scale = self._period_ms / 1000, wire.RAD_PER_COUNT[self._version]
            resumed = now_s - self._heard_s[finger] > _QUIET_S
            for i, count in enumerate(struct.unpack("<4h", data), 4 * finger):
                speed_rad_s = 0.0 if resumed else (count * scale - self._q_rad[i]) / span_s
                self._qd_rad_s[i] += _VELOCITY_WEIGHT * (speed_rad_s - self._qd_rad_s[i])
                self._q_rad[i] = count * scale
            self._heard_s[finger] = now_s
        elif wire_id & ~0xF == wire.TEMPERATURE and len(data) >= 4:
            self.temperatures_c[4 * finger : 4 * finger + 4] = list(data[:4])
        elif wire_id == wire.ERROR and len(data) >= 2 and data[1]:
            name = self._names[data[0]] if data[0] < 16 else f"motor {data[0]}"
            raise Fault(
                f"{name} reports {describe_motor_error(data[1])}; switch the hand off and on"
            )
        elif wire_id == wire.INFO and len(data) >= 7 and self._version == 4:
            if data[6] & 0b110:
                raise Fault(f"the hand reports {'overheating' if data[6] & 2 else 'a link fault'}")
            self._off_reports = self._off_reports + 1 if self._enabled and not data[6] & 1 else 0
            if self._off_reports >= _SERVO_OFF_REPORTS:
                raise Fault("the hand has switched its servo off")

    def _ask(self, wire_id: int, timeout_s: float) -> float | None:
        """The time that the reply took, if one came."""
        self.link.drain()
        start_s = time.monotonic()
        self.link.send(wire_id, request=True)
        while time.monotonic() - start_s < timeout_s:
            if (frame := self.link.receive()) is None:
                time.sleep(0.0002)
            elif frame[0] == wire_id:
                self._replies[wire_id] = frame[1]
                return time.monotonic() - start_s
        return None

    def _set_period(self, period_ms: int) -> None:
        self.link.send(wire.PERIOD, struct.pack("<3H", period_ms, 0, period_ms and _TEMPERATURE_MS))
