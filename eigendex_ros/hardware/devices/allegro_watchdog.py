"""A second process that relaxes the Allegro hand if its driver is killed or frozen.

The hand keeps its last torque for ever, so this cannot live in the driver's own process.
"""

import os
import select
import signal
import subprocess
import sys
import time

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.devices.allegro_can import CanLink

_LIVE, _RESTING = b"1", b"0"
_READY, _TRIPPED = b"R", b"T"
_START_S = 4.0
_REPEATS, _REPEAT_S = 3, 0.01


class Watchdog:
    """The driver's end."""

    def __init__(self, interface: str, channel: str, timeout_s: float) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, interface, channel, str(timeout_s)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,  # Out of reach of Ctrl-C and Ctrl-Z.
        )
        assert self._process.stdin and self._process.stdout
        self._to, self._from = self._process.stdin, self._process.stdout
        os.set_blocking(self._to.fileno(), False)
        os.set_blocking(self._from.fileno(), False)
        select.select([self._from], [], [], _START_S)
        if self._from.read(1) != _READY:
            self.close()
            raise Fault("the watchdog process did not start, so the hand stays off")

    @property
    def healthy(self) -> bool:
        return self._process.poll() is None and not select.select([self._from], [], [], 0)[0]

    def feed(self) -> None:
        """Raises Fault if the watchdog has acted or died."""
        if (news := self._from.read(1)) == _TRIPPED:
            raise Fault("the driver stalled, so its watchdog switched the hand off")
        if news is not None or not self._tell(_LIVE):
            raise Fault("the watchdog process has ended")

    def rest(self) -> None:
        self._tell(_RESTING)

    def close(self) -> None:
        self._to.close()
        try:
            self._process.wait(1.0)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._from.close()

    def _tell(self, state: bytes) -> bool:
        try:
            return bool(self._to.write(state))
        except OSError:
            return False


def main(interface: str, channel: str, timeout_s: float) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # It ends when its driver does, and not before.
    link = CanLink(interface, channel)
    os.write(1, _READY)
    live = False
    while True:
        heard = select.select([0], [], [], timeout_s if live else None)[0]
        news = os.read(0, 4096) if heard else b""
        if live and not news:
            for _ in range(_REPEATS):
                link.relax()
                time.sleep(_REPEAT_S)
        if heard and not news:
            os._exit(0)  # Shutting the bus down would close a serial adapter under its next user.
        if not heard:
            os.write(1, _TRIPPED)
        live = news.endswith(_LIVE)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]))
