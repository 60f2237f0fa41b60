"""Jobs on a Ray cluster, whose machines share no files with this one."""

import os
import re
import socket
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from importlib.util import find_spec
from multiprocessing.connection import Connection
from typing import TypeVar

from eigendex_ros.errors import EigendexError, Fault, InputError, one_line
from eigendex_ros.files import write_whole
from eigendex_ros.jobs.batch import Batch
from eigendex_ros.jobs.processes import POLL_S, deaf_children, leave_with_parent, start_context

T = TypeVar("T")
_KNOCK_S = 5.0
_JOIN_S = 30.0  # More time before the first sign of life, while Ray and its workers start.
_QUIET_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Whatever its name says, 0 keeps Ray from opening a socket towards a public DNS server to
    # learn this machine's address. It takes that of the node that it joins.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


@dataclass(frozen=True)
class Cluster:
    """A cluster that already runs, with a node on this machine. We never start one."""

    address: str  # Its head's HOST:PORT, or `auto`.
    timeout_s: float  # How long a worker may be silent.

    def __post_init__(self) -> None:
        found = re.fullmatch(r"auto|[\w.-]+:(\d{1,5})", self.address, re.IGNORECASE)
        if not found or int(found[1] or 0) > 65535:
            raise InputError(f"expected a cluster's HOST:PORT or auto, got {self.address!r}")
        if not find_spec("ray"):
            raise InputError("a cluster needs Ray: pip install 'eigendex_ros[cluster]'")

    def run(
        self, batch: Batch[T], stopped: Callable[[], bool]
    ) -> Generator[tuple[int, T | None], None, None]:
        """Yields each job's number and result once its files are here. A stop drops the rest.

        Ray runs in a child, because it blocks, prints and exits when its cluster goes away.
        """
        context = start_context()
        inbox, outbox = context.Pipe(duplex=False)
        driver = context.Process(target=self._drive, args=(batch, outbox))
        with deaf_children():
            driver.start()
        outbox.close()
        left, heard_s = batch.count, time.monotonic() + _JOIN_S
        try:
            while left:
                if inbox.poll(0 if stopped() else POLL_S):
                    if isinstance(message := inbox.recv(), EigendexError):
                        raise message
                    if message:
                        number, result, files = message
                        for name, content in files:
                            write_whole(batch.folder / name, content)
                        left -= 1
                        yield number, result
                    heard_s = time.monotonic()
                elif stopped():
                    return
                # Twice, so that a silent job has time to start again elsewhere.
                elif time.monotonic() - heard_s > 2 * self.timeout_s:
                    raise Fault(f"it has run nothing for {2 * self.timeout_s:g} s")
        except (Fault, EOFError) as error:
            cause = error if isinstance(error, Fault) else "the connection was lost"
            kept = f"; what had finished is in {batch.folder}" * (left < batch.count)
            raise Fault(f"cluster {self.address}: {cause}{kept}") from None
        finally:
            driver.kill()  # Ray then ends its jobs.
            driver.join()
            inbox.close()

    def _drive(self, batch: Batch, outbox: Connection) -> None:
        leave_with_parent()
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        os.environ.update(_QUIET_RAY)
        os.environ.pop("RAY_ADDRESS", None)  # Its value `local` would start a cluster.
        try:
            self._knock()
            from eigendex_ros.jobs.ray_driver import dispatch

            for message in dispatch(batch, self.address.lower(), self.timeout_s):
                outbox.send(message)
        except Exception as error:
            outbox.send(error if isinstance(error, EigendexError) else Fault(one_line(error)))

    def _knock(self) -> None:
        """Ray would retry a wrong address for minutes."""
        host, _, port = self.address.partition(":")
        try:
            if port:
                socket.create_connection((host, int(port)), _KNOCK_S).close()
        except OSError as error:
            raise Fault(f"cannot be reached: {error.strerror or error}") from None
