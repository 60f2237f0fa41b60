"""A LEAP hand: sixteen XC330 control tables on one serial port.

The maker's settings for the full hand are taken to give the training servo.
"""

import struct
import threading
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.emulators import dynamixel_packets as packets
from eigendex_ros.emulators.joints import Joints
from eigendex_ros.emulators.serial_port import SerialEmulator
from eigendex_ros.hardware.devices import dynamixel as dxl
from eigendex_ros.hardware.devices.leap import GAIN_SHARE

_TABLE_BYTES, _EEPROM_END = 256, 64
_MAKER_P_GAIN, _MAKER_CURRENT_MA, _CURRENT_LIMIT_MA = 600, 550, 2352
_ALERT, _RANGE_ERROR, _ACCESS_ERROR = 0x80, 4, 7
_ROW = {motor: row for row, motor in enumerate(dxl.MOTOR_IDS)}
_ALL = slice(None)


class LeapEmulator(SerialEmulator):
    def __init__(self, joints: Joints, path: Path) -> None:
        super().__init__(joints, path)
        self.latency_s = 0.0  # An FTDI adapter's default is 0.016. Always on the wall clock.
        self.silent_ids: tuple[int, ...] = ()
        self.bad_crc = False
        self.watchdog_releases_torque = False
        self.encoder_offsets_rad = np.zeros(16)
        self.temperature_c = 35
        self.motor_error: tuple[int, int] | None = None  # Joint index, error bits; until a reboot.
        self._tables = np.zeros((16, _TABLE_BYTES), dtype=np.uint8)
        self._fed_s, self._changed = 0.0, True
        self._put(dxl.MODEL, 1240)
        self._put(dxl.RETURN_DELAY, 250)
        self._put(dxl.MODE, 3)
        self.power_cycle()

    def get(self, register: dxl.Register) -> np.ndarray:
        """A live view of one register of every motor, in joint order."""
        return np.ndarray(16, register.code, self._tables.data, register.address, (_TABLE_BYTES,))

    def power_cycle(self) -> None:
        for row in range(16):
            self._reboot(row)

    def step(self, now_s: float, step_s: float) -> None:
        if self.motor_error and not self.get(dxl.HARDWARE_ERROR)[self.motor_error[0]]:
            self._put(dxl.HARDWARE_ERROR, self.motor_error[1], self.motor_error[0])
            self._put(dxl.TORQUE, 0, self.motor_error[0])
        if now_s - self._fed_s > dxl.WATCHDOG_UNIT_S:
            timeout_s = self.get(dxl.WATCHDOG) * self.get(dxl.TORQUE) * dxl.WATCHDOG_UNIT_S
            for row in np.flatnonzero((timeout_s > 0) & (timeout_s < now_s - self._fed_s)).tolist():
                self._put(dxl.WATCHDOG, -1, row)
                self._put(dxl.GOAL, self._counts()[row], row)
                self._put(dxl.TORQUE, not self.watchdog_releases_torque, row)
        self._apply(now_s)

    def _apply(self, now_s: float) -> None:
        if not self._changed:
            return
        self._changed, on, joints = False, self.get(dxl.TORQUE), self.joints
        joints.use_servo(
            on * joints.trained_kp * self.get(dxl.P_GAIN) / (GAIN_SHARE * _MAKER_P_GAIN),
            joints.trained_cap_nm * self.get(dxl.GOAL_CURRENT) / _MAKER_CURRENT_MA,
        )
        goal_rad = (self.get(dxl.GOAL) - dxl.ZERO_COUNT) * dxl.RAD_PER_COUNT
        joints.drive(goal_rad - self.encoder_offsets_rad)
        self._note_live(bool((on & (self.get(dxl.WATCHDOG) >= 0)).any()), now_s)

    def _parse(self, data: bytes, now_s: float) -> bytes:
        found, rest = packets.split_packets(data)
        for packet in found:
            self._fed_s = now_s
            reply = self._execute(*packet)
            if self.bad_crc:
                reply = reply[:-1] + bytes(byte ^ 1 for byte in reply[-1:])
            if self.latency_s and reply:
                threading.Timer(self.latency_s, self._say_late, [reply]).start()
            else:
                self._say(reply)
        self._apply(now_s)
        return rest

    def _say_late(self, reply: bytes) -> None:
        with suppress(OSError):  # Closed meanwhile.
            self._say(reply)

    def _execute(self, motor: int, instruction: int, data: bytes) -> bytes:
        address, size = struct.unpack("<HH", data[:4].ljust(4, b"\0"))
        if instruction == packets.SYNC_WRITE:
            for at in range(4, len(data), size + 1):
                if self._answers(data[at]):
                    self._write(_ROW[data[at]], address, data[at + 1 : at + 1 + size])
            return b""
        self._sense()
        if instruction in (packets.SYNC_READ, packets.FAST_SYNC_READ):
            # Each motor waits for the one before it.
            parts = [
                (motor, self._alert(motor), self._read(motor, address, size))
                for motor in takewhile(self._answers, data[4:])
            ]
            if instruction == packets.SYNC_READ or not parts:
                return b"".join(packets.status_packet(*part) for part in parts)
            fast = [bytes([error, motor]) + values for motor, error, values in parts]
            return packets.fast_status_packet(fast, len(data[4:]))
        if not self._answers(motor):
            return b""
        error, values = 0, b""
        if instruction == packets.PING:
            values = self._read(motor, 0, 2) + b"\x34"
        elif instruction == packets.READ:
            values = self._read(motor, address, size)
        elif instruction == packets.WRITE:
            error = self._write(_ROW[motor], address, data[2:])
        elif instruction == packets.REBOOT:
            self._reboot(_ROW[motor])
        return packets.status_packet(motor, error | self._alert(motor), values)

    def _write(self, row: int, address: int, data: bytes) -> int:
        table = self._tables[row]
        if address + len(data) > dxl.GOAL.address + dxl.GOAL.size:
            return _ACCESS_ERROR
        if address < _EEPROM_END and table[dxl.TORQUE.address]:
            return _ACCESS_ERROR
        if address == dxl.TORQUE.address and table[dxl.HARDWARE_ERROR.address]:
            return 0
        if address >= dxl.GOAL_CURRENT.address and table[dxl.WATCHDOG.address] == 0xFF:
            return _RANGE_ERROR
        mode = table[dxl.MODE.address]
        table[address : address + len(data)], self._changed = list(data), True
        if table[dxl.MODE.address] != mode:
            self._reset_gains(row)
        return 0

    def _reboot(self, row: int) -> None:
        if self.motor_error and self.motor_error[0] == row:
            self.motor_error = None
        self._tables[row, _EEPROM_END:] = 0
        self._reset_gains(row)
        self._put(dxl.GOAL, self._counts()[row], row)

    def _reset_gains(self, row: int) -> None:
        defaults = {dxl.P_GAIN: 1100, dxl.D_GAIN: 500, dxl.GOAL_CURRENT: _CURRENT_LIMIT_MA}
        for register, value in defaults.items():
            self._put(register, value, row)

    def _sense(self) -> None:
        self.get(dxl.POSITION)[:] = self._counts()
        self.get(dxl.VELOCITY)[:] = np.rint(self.joints.qd_rad_s / dxl.RAD_S_PER_COUNT)
        self.get(dxl.TEMPERATURE)[:] = self.temperature_c

    def _counts(self) -> np.ndarray:
        q_rad = self.joints.q_rad + self.encoder_offsets_rad
        return np.rint(q_rad / dxl.RAD_PER_COUNT) + dxl.ZERO_COUNT

    def _put(self, register: dxl.Register, values: ArrayLike, row: int | slice = _ALL) -> None:
        self.get(register)[row], self._changed = values, True

    def _read(self, motor: int, address: int, size: int) -> bytes:
        return self._tables[_ROW[motor], address : address + size].tobytes()

    def _answers(self, motor: int) -> bool:
        return motor in _ROW and motor not in self.silent_ids

    def _alert(self, motor: int) -> int:
        return _ALERT if self._tables[_ROW[motor], dxl.HARDWARE_ERROR.address] else 0
