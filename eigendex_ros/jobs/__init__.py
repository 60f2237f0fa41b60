"""Runs numbered jobs on this machine's cores or on a Ray cluster, with the same results."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TypeVar

from eigendex_ros.jobs.batch import Batch, Site
from eigendex_ros.jobs.cluster import Cluster
from eigendex_ros.jobs.processes import Processes, usable_cores

__all__ = ["Batch", "Cluster", "Processes", "Site", "run_jobs", "usable_cores"]
T = TypeVar("T")


def run_jobs(
    batch: Batch[T], where: Processes | Cluster, enough: Callable[[], bool] = bool
) -> Iterator[T]:
    """Yields the results in order, until Ctrl-C or until `enough` says so after one of them.

    An error is raised only once every finished job's result has been yielded.
    """
    stop = threading.Event()
    previous = signal.signal(signal.SIGINT, lambda *_: stop.set())
    early: dict[int, T | None] = {}
    due, failure = 0, None
    try:
        with closing(where.run(batch, stop.is_set)) as finished:
            for number, result in finished:
                early[number] = result
                while due in early:
                    result, due = early.pop(due), due + 1
                    if result is not None:
                        yield result
                        if enough():
                            stop.set()
    except Exception as error:
        failure = error
    finally:
        signal.signal(signal.SIGINT, previous)
    yield from (result for _, result in sorted(early.items()) if result is not None)
    if failure:
        raise failure
