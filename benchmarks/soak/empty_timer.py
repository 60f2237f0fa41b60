"""A loop on each core that only sleeps: how late it wakes is the machine's doing."""

import multiprocessing
import os
import time
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Event

import numpy as np

from eigendex_ros.nodes.core import priority

_PERIOD_S = 1 / 240  # Short, so that a stall of one policy period shows at nearly its length.


def _tick(core: int, stop: Event, results: Queue) -> None:
    os.sched_setaffinity(0, [core])
    # Above every node, so that it cannot blame the machine for them.
    realtime = priority.run_first(priority.DRIVER + 1) or priority.run_first(priority.DRIVER)
    wakes, due_s, parent = array("d"), time.monotonic(), os.getppid()
    while not stop.is_set():
        if os.getppid() != parent:
            return
        due_s = max(due_s, time.monotonic()) + _PERIOD_S
        time.sleep(max(due_s - time.monotonic(), 0))
        wakes.extend((time.time(), time.monotonic() - due_s))
    results.put((realtime, wakes))


class Wakes:
    """Filled in once the timers have stopped."""

    realtime: bool
    at_s: np.ndarray  # On the wall clock.
    late_s: np.ndarray

    def worst_s(self, from_s: float, to_s: float) -> float:
        """The longest stall that overlaps this time."""
        overlaps = (self.at_s >= from_s) & (self.at_s - self.late_s <= to_s)
        return float(self.late_s[overlaps].max(initial=0))


@contextmanager
def empty_timers() -> Iterator[Wakes]:
    context, wakes = multiprocessing.get_context("fork"), Wakes()
    stop, results, cores = context.Event(), context.Queue(), os.sched_getaffinity(0)
    for core in cores:
        context.Process(target=_tick, args=(core, stop, results), daemon=True).start()
    yield wakes
    stop.set()
    realtime, rows = zip(*(results.get(timeout=60) for _ in cores), strict=True)
    wakes.realtime = all(realtime)
    wakes.at_s, wakes.late_s = np.concatenate(rows).reshape(-1, 2).T
