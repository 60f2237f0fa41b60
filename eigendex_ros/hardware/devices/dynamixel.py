"""The LEAP hand's sixteen Dynamixel motors, as one bus with checked reads and writes."""

import errno
import math
import struct
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.errors import Fault, one_line


class Register(NamedTuple):
    address: int
    code: str  # For `struct`.

    @property
    def size(self) -> int:
        return struct.calcsize(self.code)


MODEL, RETURN_DELAY, MODE = Register(0, "<H"), Register(9, "<B"), Register(11, "<B")
TORQUE, HARDWARE_ERROR = Register(64, "<B"), Register(70, "<B")
D_GAIN, I_GAIN, P_GAIN = Register(80, "<H"), Register(82, "<H"), Register(84, "<H")
WATCHDOG, GOAL_CURRENT, GOAL = Register(98, "<b"), Register(102, "<h"), Register(116, "<i")
VELOCITY, POSITION, TEMPERATURE = Register(128, "<i"), Register(132, "<i"), Register(146, "<B")

# In the robot model's joint order, where a finger's flexion comes before its sideways joint.
MOTOR_IDS = (1, 0, 2, 3, 5, 4, 6, 7, 9, 8, 10, 11, 12, 13, 14, 15)
RAD_PER_COUNT, ZERO_COUNT = 2 * math.pi / 4096, 2048
RAD_S_PER_COUNT = 0.229 * 2 * math.pi / 60
WATCHDOG_UNIT_S = 0.02
_ATTEMPTS = 5
_PORT_ERRORS = (OSError, termios.error)


class Silence(Fault):
    """A motor's reply was missing or damaged."""

    def __init__(self, index: int) -> None:
        super().__init__(f"motor {MOTOR_IDS[index]} does not answer; check power, cables and baud")
        self.index = index


class MotorBus:
    """Values are in the order of `MOTOR_IDS`."""

    def __init__(self, path: Path, baud: int) -> None:
        try:
            import dynamixel_sdk
        except ImportError:
            raise Fault("dynamixel-sdk is missing; pip install 'eigendex_ros[hardware]'") from None
        self._path, self._port = path, dynamixel_sdk.PortHandler(str(path))
        self._packets = dynamixel_sdk.PacketHandler(2.0)
        try:
            if not self._port.setBaudRate(baud):
                raise Fault(f"baud {baud} is not a Dynamixel rate; the hand ships at 4000000")
        except OSError as error:
            remedy = "plug the hand in, and take its port from /dev/serial/by-id"
            if error.errno == errno.EACCES:
                remedy = "run: sudo usermod -aG dialout $USER, then log in again"
            raise Fault(f"cannot open {path} ({one_line(error)}); {remedy}") from None
        # The SDK would otherwise spin while it waits for a reply, and block for ever on a write.
        self._port.ser.timeout, self._port.ser.write_timeout = 0.002, 0.5
        self.round_trip_s: float | None = None

    def read(self, *registers: Register) -> np.ndarray:
        """(registers, motors), in one sync read. Registers go up by address. Raises Silence."""
        first = registers[0].address
        size = registers[-1].address + registers[-1].size - first
        values, start_s = [], time.monotonic()
        with self._talking():
            # Before 4.0.5 the SDK keeps late replies, which would pass for new ones.
            self._port.ser.reset_input_buffer()
            self._packets.syncReadTx(self._port, first, size, MOTOR_IDS, len(MOTOR_IDS), False)
            for index, motor in enumerate(MOTOR_IDS):
                packet, result = self._packets.rxPacket(self._port, False)
                if result != 0 or packet[4] != motor or packet[5] != size + 4:
                    raise Silence(index)
                data = bytes(packet[9:])
                values.append([struct.unpack_from(c, data, a - first)[0] for a, c in registers])
        self.round_trip_s = time.monotonic() - start_s
        return np.array(values).T

    def insist(self, *registers: Register) -> np.ndarray:
        """`read`, with a few more tries."""
        for _ in range(_ATTEMPTS - 1):
            with suppress(Silence):
                return self.read(*registers)
        return self.read(*registers)

    def write(self, register: Register, values: ArrayLike) -> None:
        """One sync write, to which no motor replies."""
        data = b"".join(
            bytes([motor]) + struct.pack(register.code, value)
            for motor, value in zip(MOTOR_IDS, np.broadcast_to(values, 16).tolist(), strict=True)
        )
        with self._talking():
            self._packets.syncWriteTxOnly(
                self._port, register.address, register.size, data, len(data)
            )

    def set(self, register: Register, values: ArrayLike) -> None:
        """Writes, and reads back."""
        for _ in range(_ATTEMPTS):
            self.write(register, values)
            if not (wrong := self.insist(register)[0] != values).any():
                return
        raise Fault(f"motor {MOTOR_IDS[wrong.argmax()]} refuses address {register.address}")

    def reboot(self, index: int) -> None:
        with self._talking():
            self._packets.reboot(self._port, MOTOR_IDS[index])

    def close(self) -> None:
        with suppress(*_PORT_ERRORS):
            self._port.closePort()

    @contextmanager
    def _talking(self) -> Iterator[None]:
        self._port.is_using = False  # The SDK leaves it set when a call is cut short.
        try:
            yield
        except _PORT_ERRORS as error:
            remedy = "plug the hand in and start again"
            raise Fault(f"{self._path} failed ({one_line(error)}); {remedy}") from None
