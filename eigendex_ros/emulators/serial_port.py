"""An emulator behind a pseudo-terminal."""

import os
import tty
from contextlib import suppress
from pathlib import Path

import numpy as np

from eigendex_ros.emulators.joints import Emulator, Joints


class SerialEmulator(Emulator):
    """A hand that is safe when its motors are off. `path` is a link to its port."""

    def __init__(self, joints: Joints, path: Path) -> None:
        super().__init__(joints)
        self.unplugged = False  # Neither hears nor says anything.
        # Keeping the client's end open too lets clients come and go.
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self._path, self._heard, self._off_s = path, b"", -np.inf
        path.symlink_to(os.ttyname(self._slave))

    def fileno(self) -> int:
        return self._master

    def receive(self, now_s: float) -> None:
        data = os.read(self._master, 1 << 16)
        self._heard = b"" if self.unplugged else self._parse(self._heard + data, now_s)

    def driven_until_s(self) -> float:
        return self._off_s

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._master)
        os.close(self._slave)

    def _parse(self, data: bytes, now_s: float) -> bytes:
        """Acts on every whole message, and returns the rest."""
        raise NotImplementedError

    def _say(self, data: bytes) -> None:
        if data and not self.unplugged:
            with suppress(BlockingIOError):  # Nobody is reading.
                os.write(self._master, data)

    def _note_live(self, live: bool, now_s: float) -> None:
        self._off_s = np.inf if live else min(self._off_s, now_s)
