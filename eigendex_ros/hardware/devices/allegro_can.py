"""The Allegro hand's CAN frames, for its driver, its watchdog and its emulator."""

import math
from contextlib import suppress
from itertools import islice
from typing import Any

from eigendex_ros.errors import Fault, one_line

# Wire ids: the manual's message id, shifted left by two. Those for a finger add 4 a finger.
SERVO_ON, SERVO_OFF, TORQUE, PERIOD = 0x100, 0x104, 0x180, 0x204
POSITION, TEMPERATURE, INFO, SERIAL, ERROR = 0x080, 0x0E0, 0x200, 0x220, 0x3B8
FINGERS = ("index", "middle", "ring", "thumb")

RAD_PER_COUNT = {4: math.radians(333.3 / 65536), 5: math.radians(0.088)}
# V4: PWM, taking full scale as the rated 0.7 N m. V5: mA.
COUNTS_PER_NM = {4: 1200 / 0.7, 5: 1430.0}
MAX_COUNTS = {4: (375, 675, 450, 285) * 3 + (525, 405, 270, 270), 5: (240,) * 16}
GEARED_JOINTS = [1, 5, 9]  # Two to one on a V5 Plus.
# pyserial also times out a write that succeeded, if this thread was kept waiting afterwards.
_SEND_S, _SERIAL_SEND_S = 0.005, 0.5
_MAX_BACKLOG = 5000  # Frames; more than the kernel keeps.


class CanLink:
    """A python-can bus whose errors are Faults."""

    def __init__(self, interface: str, channel: str) -> None:
        try:
            import can
        except ImportError:
            raise Fault("python-can is missing; pip install 'eigendex_ros[hardware]'") from None
        self._can, self._channel = can, channel
        options: dict[str, Any] = {}
        remedy = f"run: sudo ip link set {channel} up type can bitrate 1000000 restart-ms 100"
        if interface == "slcan":
            options = {"sleep_after_open": 0, "timeout": 0}
            remedy = "check the adapter's cable, and that you are in the dialout group"
        try:
            self._bus = can.Bus(channel, interface, ignore_config=True, bitrate=10**6, **options)
        except (can.CanError, OSError, ValueError) as error:
            raise Fault(f"cannot open {channel} ({one_line(error)}); {remedy}") from None
        self._remedy, self._send_s = remedy, _SERIAL_SEND_S if options else _SEND_S
        self._serial = getattr(self._bus, "serialPortOrig", None)

    def send(self, wire_id: int, data: bytes = b"", request: bool = False) -> None:
        message = self._can.Message(
            arbitration_id=wire_id, data=data, is_extended_id=False, is_remote_frame=request
        )
        try:
            self._bus.send(message, self._send_s)
        except (self._can.CanError, OSError) as error:
            raise self._failure(error) from None

    def receive(self) -> tuple[int, bytes] | None:
        """The next data frame that is already waiting."""
        while True:
            try:
                message = self._bus.recv(0)
                # A serial adapter also acknowledges what it is sent, and that reads as no frame.
                if message is None and self._serial and self._serial.in_waiting:
                    continue
            except (self._can.CanError, OSError) as error:
                raise self._failure(error) from None
            except (ValueError, LookupError):  # A serial adapter's line was cut short.
                continue
            if message is None:
                return None
            if not (message.is_remote_frame or message.is_error_frame or message.is_extended_id):
                return message.arbitration_id, bytes(message.data)

    def drain(self) -> list[tuple[int, bytes]]:
        """Every frame that is waiting. Raises Fault if they come faster than they can be read."""
        frames = list(islice(iter(self.receive, None), _MAX_BACKLOG))
        if len(frames) == _MAX_BACKLOG:
            raise Fault(f"this machine is too busy to keep up with {self._channel}")
        return frames

    def relax(self) -> None:
        """Zero torque, then servo off. Each frame is tried whatever became of the others."""
        for wire_id, data in [*((TORQUE + 4 * f, bytes(8)) for f in range(4)), (SERVO_OFF, b"")]:
            with suppress(Fault):
                self.send(wire_id, data)

    def close(self) -> None:
        with suppress(self._can.CanError, OSError):
            self._bus.shutdown()

    def _failure(self, error: Exception) -> Fault:
        return Fault(f"the CAN bus {self._channel} failed ({one_line(error)}); {self._remedy}")
