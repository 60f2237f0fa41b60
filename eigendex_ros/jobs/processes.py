"""Jobs on this machine, one process a core."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from eigendex_ros.errors import Fault
from eigendex_ros.jobs.batch import Batch, Site

T = TypeVar("T")
POLL_S = 0.1


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Processes:
    count: int | None = None  # None: one a core.

    def run(
        self, batch: Batch[T], stopped: Callable[[], bool]
    ) -> Generator[tuple[int, T | None], None, None]:
        """Yields each job's number and result as it ends."""
        numbers = (number for number in range(batch.count) if not stopped())
        if (workers := min(self.count or usable_cores(), batch.count)) <= 1:
            yield from ((number, batch.job(number, Site(stopped))) for number in numbers)
            return
        context = start_context()
        stop, failure = context.Event(), None
        running: dict[Future, int] = {}
        with ProcessPoolExecutor(workers, context, _start, (batch.job, stop)) as pool:
            try:
                while True:
                    with deaf_children():
                        for number in islice(numbers, 0 if failure else 2 * workers - len(running)):
                            running[pool.submit(_run, number)] = number
                    if not running:
                        break
                    for future in wait(running, POLL_S, FIRST_COMPLETED).done:
                        number, error = running.pop(future), future.exception()
                        failure = failure or error
                        if not error:
                            yield number, future.result()
                    if failure or stopped():
                        stop.set()
            except BrokenProcessPool as error:
                failure = error
            finally:
                stop.set()
        if isinstance(failure, BrokenProcessPool):
            raise Fault(f"a worker process died; what had finished is in {batch.folder}")
        if failure:
            raise failure


def start_context() -> Any:
    """A fork saves a second of imports, but is safe only where there is no other thread."""
    alone = len(list(Path("/proc/self/task").iterdir())) == 1
    return multiprocessing.get_context("fork" if alone else "spawn")


@contextmanager
def deaf_children() -> Iterator[None]:
    """Processes started in here inherit a mask, so that Ctrl-C reaches their parent alone."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def leave_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


_job: Callable[[int, Site], Any]
_site: Site


def _start(job: Callable[[int, Site], Any], stop: threading.Event) -> None:
    global _job, _site
    _job, _site = job, Site(stop.is_set)
    leave_with_parent()


def _run(number: int) -> Any:
    return None if _site.stopped() else _job(number, _site)
