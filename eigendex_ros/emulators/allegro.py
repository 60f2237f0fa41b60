"""An Allegro V4 or V5 behind a serial CAN adapter (slcan). It keeps its last torque for ever."""

import re
import struct
from pathlib import Path

import numpy as np

from eigendex_ros.emulators.joints import Joints
from eigendex_ros.emulators.serial_port import SerialEmulator
from eigendex_ros.hardware.devices import allegro_can as wire

# Frames with 29-bit ids, and the adapter's own commands, do not match.
_FRAME = re.compile(rb"([tr])([0-9A-F]{3})[0-8]((?:[0-9A-F]{2})*)")
_PRESSURE = 0x3C0


class AllegroEmulator(SerialEmulator):
    def __init__(self, joints: Joints, path: Path, version: int) -> None:
        super().__init__(joints, path)
        self.version, self.left, self.plus = version, False, False
        self.streams_when_off = self.answers_info = version == 4
        self.answers_position_requests = True
        self.silent_fingers: tuple[int, ...] = ()
        self.encoder_offsets_rad = np.zeros(16)
        self.temperature_c = 35
        self.motor_error: tuple[int, int] | None = None  # Joint index, error bits.
        self.counts = np.zeros(16)  # The last torque command.
        self.servo_on = False
        self._periods_s, self._due_s = [0.0, 0.0], [0.0, 0.0]  # Position, temperature.
        joints.use_torque()

    def power_cycle(self) -> None:
        self.servo_on, self.motor_error, self._periods_s = False, None, [0.0, 0.0]
        self.counts[:] = 0

    def step(self, now_s: float, step_s: float) -> None:
        torque_nm = self.servo_on * self.counts / wire.COUNTS_PER_NM[self.version]
        if self.plus:
            torque_nm[wire.GEARED_JOINTS] *= 2
        if self.motor_error:
            torque_nm[self.motor_error[0]] = 0
        self.joints.drive(torque_nm)
        self._note_live(self.servo_on, now_s)

        frames = []
        if self._is_due(0, now_s, step_s) and (self.servo_on or self.streams_when_off):
            frames += self._positions()
        if self._is_due(1, now_s, step_s):
            heat = bytes([self.temperature_c] * 4)
            frames += [_frame(wire.TEMPERATURE + 4 * finger, heat) for finger in range(4)]
            if self.version == 5:
                frames.append(_frame(_PRESSURE, bytes(8)))
        if self.motor_error and self.version == 5 and frames:
            frames.append(_frame(wire.ERROR, bytes(self.motor_error)))
        self._say(b"".join(frames))

    def _is_due(self, stream: int, now_s: float, step_s: float) -> bool:
        if not self._periods_s[stream] or now_s < self._due_s[stream] - step_s / 2:
            return False
        self._due_s[stream] = max(self._due_s[stream], now_s - step_s) + self._periods_s[stream]
        return True

    def _positions(self) -> list[bytes]:
        q_rad = self.joints.q_rad + self.encoder_offsets_rad
        data = np.rint(q_rad / wire.RAD_PER_COUNT[self.version]).astype("<i2").tobytes()
        return [
            b"" if f in self.silent_fingers else _frame(wire.POSITION + 4 * f, data[8 * f :][:8])
            for f in range(4)
        ]

    def _parse(self, data: bytes, now_s: float) -> bytes:
        *lines, rest = data.split(b"\r")
        for frame in filter(None, map(_FRAME.fullmatch, lines)):
            wire_id = int(frame[2], 16)
            if frame[1] == b"r":
                self._answer(wire_id)
            else:
                self._obey(wire_id, bytes.fromhex(frame[3].decode()))
        self._note_live(self.servo_on, now_s)
        return rest

    def _obey(self, wire_id: int, data: bytes) -> None:
        if wire_id in (wire.SERVO_ON, wire.SERVO_OFF):
            self.servo_on = wire_id == wire.SERVO_ON
        elif wire_id & ~0xC == wire.TORQUE and len(data) == 8:
            first = wire_id - wire.TORQUE
            self.counts[first : first + 4] = struct.unpack("<4h", data)
        elif wire_id == wire.PERIOD and len(data) == 6:
            position_ms, _, temperature_ms = struct.unpack("<3H", data)
            self._periods_s = [position_ms / 1000, temperature_ms / 1000]

    def _answer(self, wire_id: int) -> None:
        if wire_id == wire.SERIAL:
            serial = f"5T{'B' if self.plus else 'A'}{'L' if self.left else 'R'}0001"
            self._say(_frame(wire_id, serial.encode() if self.version == 5 else b"SAH04001"))
        elif wire_id == wire.INFO and self.answers_info:
            status = self.servo_on | bool(self.motor_error) << 1
            tail = [self.left, self.temperature_c, status] if self.version == 4 else [0, 0, 1]
            self._say(_frame(wire_id, bytes([0, self.version, 0, 1, *tail])))
        elif wire_id & ~0xC == wire.POSITION and self.answers_position_requests:
            self._say(self._positions()[(wire_id - wire.POSITION) // 4])


def _frame(wire_id: int, data: bytes) -> bytes:
    return f"t{wire_id:03X}{len(data)}{data.hex().upper()}\r".encode()
