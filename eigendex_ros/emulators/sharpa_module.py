"""Stands in for the Sharpa Wave SDK's `sharpa` module.

The emulator links this file into a folder as `sharpa.py`, beside the socket on which it answers.
"""

import json
import math
import socket
from enum import IntEnum
from pathlib import Path
from types import SimpleNamespace
from typing import Any

ControlMode = IntEnum(
    "ControlMode", {"ZERO_FORCE": 10, "POSITION": 13, "ADMITTANCE": 14, "MIT": 15}
)
ControlSource = IntEnum("ControlSource", {"APP": 0, "GLOVE": 1, "SDK": 4, "IDLE": 7})
HandSide = IntEnum("HandSide", {"LEFT": 0, "RIGHT": 1})
DeviceType = IntEnum("DeviceType", {"HAND": 0, "GLOVE": 1})
SOCKET_NAME, MAX_MESSAGE_BYTES = "hand.sock", 1 << 14
_TIMEOUT_S = 1.0


class Error(SimpleNamespace):
    def __bool__(self) -> bool:
        return self.code == 0


class _Link:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind("")  # An address of its own, for the replies.
        self._socket.settimeout(_TIMEOUT_S)
        self._path, self._number = str(Path(__file__).with_name(SOCKET_NAME)), 0

    def call(self, method: str, *arguments: Any) -> Any:
        self._number += 1
        try:
            self._socket.sendto(json.dumps([self._number, method, arguments]).encode(), self._path)
            while True:
                number, result = json.loads(self._socket.recv(MAX_MESSAGE_BYTES))
                if number == self._number:
                    return result
        except OSError as error:
            raise RuntimeError(f"the emulator at {self._path} does not answer: {error}") from None

    def __del__(self) -> None:
        self._socket.close()


class SharpaWave:
    def __init__(self, link: _Link, has_fault_codes: bool) -> None:
        self._link = link
        if has_fault_codes:
            self.get_fault_code = lambda: dict(link.call("faults"))

    def start(self) -> bool:
        return self._link.call("run", True)

    def stop(self) -> bool:
        return self._link.call("run", False)

    def set_control_mode(self, mode: int) -> Error:
        return self._set("control_mode", mode)

    def set_control_source(self, source: int) -> Error:
        return self._set("control_source", source)

    def set_enable_state(self, enabled: bool) -> Error:
        return self._set("enable_state", enabled)

    def set_speed_coeff(self, value: float) -> Error:
        return self._set("speed_coeff", value)

    def set_current_coeff(self, value: float) -> Error:
        return self._set("current_coeff", value)

    def set_joint_position(self, angles_rad: list[float], interpolate: bool = False) -> Error:
        return self._set("joint_position", angles_rad)

    def get_states(self) -> SimpleNamespace:
        return SimpleNamespace(**self._link.call("states"))

    def get_joint_position_degree(self) -> tuple[Error, list[float]]:
        return Error(code=0, message=""), [math.degrees(q) for q in self.get_states().angles]

    def _set(self, name: str, value: Any) -> Error:
        code = self._link.call("set", name, value)
        return Error(code=code, message=f"{name} was refused" if code else "")


class SharpaWaveManager:
    def __init__(self) -> None:
        self._link = _Link()
        self._link.call("discover")

    @classmethod
    def get_instance(cls) -> "SharpaWaveManager":
        return cls()

    def get_all_devices(self) -> list[SimpleNamespace]:
        return [SimpleNamespace(**info) for info in self._link.call("devices")]

    def get_all_device_sn(self) -> list[str]:
        return [info.sn for info in self.get_all_devices()]

    def connect(self, sn: str) -> SharpaWave:
        if (has_fault_codes := self._link.call("connect", sn)) is None:
            raise RuntimeError(f"cannot connect to {sn}")
        return SharpaWave(self._link, has_fault_codes)

    def disconnect_all(self) -> None:
        self._link.call("run", False)
