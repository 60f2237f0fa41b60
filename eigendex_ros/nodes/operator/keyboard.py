"""Single keys from the terminal. They are read from it directly, as `ros2 launch` passes none."""

import os
import termios
import tty
from contextlib import suppress


class Keyboard:
    """Gives no keys where there is no terminal, or the run is in the background."""

    def __init__(self) -> None:
        self._terminal: int | None = None
        with suppress(OSError, termios.error):
            terminal = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
            if os.tcgetpgrp(terminal) == os.getpgrp():
                self._mode = termios.tcgetattr(terminal)
                tty.setcbreak(terminal, termios.TCSAFLUSH)  # Keys typed ahead must start nothing.
                self._terminal = terminal

    @property
    def present(self) -> bool:
        return self._terminal is not None

    def read(self) -> str:
        with suppress(OSError):
            if self._terminal is not None and os.tcgetpgrp(self._terminal) == os.getpgrp():
                return os.read(self._terminal, 4096).decode(errors="replace")
        return ""

    def close(self) -> None:
        with suppress(OSError, termios.error):
            if self._terminal is not None and os.tcgetpgrp(self._terminal) == os.getpgrp():
                termios.tcsetattr(self._terminal, termios.TCSAFLUSH, self._mode)
