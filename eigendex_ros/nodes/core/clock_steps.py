"""Steps of the system clock, as NTP makes them, told from the steady monotonic clock."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STEP_NS = 20_000_000  # A smaller one passes for the jitter of a stamp.
_LOOK_EVERY_S = 0.25


def wall_offset_ns() -> int:
    """The system clock minus the monotonic one. Only a step changes it; slewing moves both."""
    while True:
        before_ns, wall_ns, after_ns = time.monotonic_ns(), time.time_ns(), time.monotonic_ns()
        if after_ns - before_ns < 200_000:  # Or else this thread was kept waiting in between.
            return wall_ns - (before_ns + after_ns) // 2


class ClockWatch:
    def __init__(self) -> None:
        self._offset_ns = wall_offset_ns()

    def step_s(self) -> float:
        """By how much the clock has been stepped since the last step was reported; else 0."""
        if abs(step_ns := wall_offset_ns() - self._offset_ns) < _STEP_NS:
            return 0.0
        self._offset_ns += step_ns
        return step_ns / 1e9


@contextmanager
def waking_after_steps(wake: Callable[[], None]) -> Iterator[None]:
    """Some builds of Fast DDS time their waits by the system clock.

    Setting it back an hour would put a whole graph to sleep for that hour.
    """
    watch, closing = ClockWatch(), threading.Event()

    def look() -> None:
        while not closing.is_set():
            time.sleep(_LOOK_EVERY_S)  # Before Python 3.11, `closing.wait` has the same flaw.
            with lock:
                if watch.step_s() and not closing.is_set():
                    wake()

    lock = threading.Lock()
    threading.Thread(target=look, daemon=True).start()
    try:
        yield
    finally:
        with lock:
            closing.set()
