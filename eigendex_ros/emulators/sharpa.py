"""A left Sharpa Wave, behind the stand-in `sharpa` module. It holds its last target for ever."""

import json
import shutil
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from eigendex_ros.emulators import sharpa_module as sdk
from eigendex_ros.emulators.joints import Emulator, Joints

SERIAL = "EMULATED-L"
_ENABLE_DELAY_S = 0.07
_BAD_ARGUMENT, _NOT_ALLOWED = 1, 13


class SharpaEmulator(Emulator):
    """`path` becomes a folder to give as `sdk_path`. The two coefficients change nothing here."""

    def __init__(self, joints: Joints, path: Path) -> None:
        super().__init__(joints)
        self.discovery_s = 1.0  # On the wall clock.
        self.unplugged = False  # The state freezes, and every call still succeeds.
        self.left = True
        self.confirmed_calls_only = False  # No sequence, velocities or fault codes.
        self.takes_targets_when_off = True
        self.start_fails = False
        self.error_code = 0  # Of every setter.
        self.faults: dict[int, list[int]] = {}  # Code: joint indices.
        self.settings: dict[str, Any] = {"control_source": sdk.ControlSource.APP}
        self.enabled = False
        self._enable_due_s, self._started, self._sequence = np.inf, False, 0
        self._discovered_s, self._now_s = 0.0, 0.0
        self._state: dict[str, Any] = {}
        self._path = path
        path.mkdir(mode=0o700)
        (path / "sharpa.py").symlink_to(sdk.__file__)
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(str(path / sdk.SOCKET_NAME))
        self._socket.setblocking(False)
        self._power(False)

    def fileno(self) -> int:
        return self._socket.fileno()

    def receive(self, now_s: float) -> None:
        request, sender = self._socket.recvfrom(sdk.MAX_MESSAGE_BYTES)
        number, method, arguments = json.loads(request)
        self._now_s = now_s
        result = getattr(self, f"_on_{method}")(*arguments)
        with suppress(OSError):  # The caller has died.
            self._socket.sendto(json.dumps([number, result]).encode(), sender)

    def step(self, now_s: float, step_s: float) -> None:
        self._sequence = (self._sequence + 1) & 0xFFFF
        if now_s >= self._enable_due_s:
            self._power(True)
        self.joints.drive(self._target_rad)

    def close(self) -> None:
        self._socket.close()
        shutil.rmtree(self._path)

    def _power(self, on: bool) -> None:
        self.enabled, self._enable_due_s = on, np.inf
        self.joints.use_servo(on * self.joints.trained_kp, self.joints.trained_cap_nm)

    def _on_discover(self) -> None:
        self._discovered_s = time.monotonic() + self.discovery_s

    def _on_devices(self) -> list[dict[str, Any]]:
        if self.unplugged or time.monotonic() < self._discovered_s:
            return []
        found = [("EMULATED-GLOVE", 0, 1), ("EMULATED-R", 1, 0), (SERIAL, int(not self.left), 0)]
        return [{"sn": sn, "hand_side": side, "device_type": kind} for sn, side, kind in found]

    def _on_connect(self, sn: str) -> bool | None:
        return not self.confirmed_calls_only if sn == SERIAL else None

    def _on_run(self, started: bool) -> bool:
        self._started = started and not self.start_fails
        return self._started == started

    def _on_faults(self) -> list[tuple[int, list[int]]]:
        return list(self.faults.items())

    def _on_states(self) -> dict[str, Any]:
        if not self.unplugged:
            self._state = {"angles": self.joints.q_rad.tolist()}
            if not self.confirmed_calls_only:
                self._state |= {
                    "velocities": self.joints.qd_rad_s.tolist(),
                    "sequence": self._sequence,
                }
        return self._state

    def _on_set(self, name: str, value: Any) -> int:
        if self.error_code or self.unplugged:
            return self.error_code
        if name == "joint_position":
            if len(value) != len(self._target_rad) or not np.isfinite(value).all():
                return _BAD_ARGUMENT
            if not (self.enabled or self._enable_due_s < np.inf or self.takes_targets_when_off):
                return _NOT_ALLOWED
            if self._started and self.settings["control_source"] == sdk.ControlSource.SDK:
                self._retarget(np.array(value, dtype=float), self._now_s)
            return 0
        self.settings[name] = value
        if name == "enable_state" and not value:
            self._power(False)
        elif name in ("enable_state", "control_mode") and not self.enabled:
            self._enable_due_s = self._now_s + _ENABLE_DELAY_S
        return 0
