"""Runs a plan's trials in simulation without ROS, one process a core."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from multiprocessing.synchronize import Event as Flag
from typing import Any

from eigendex_ros.errors import Fault
from eigendex_ros.policy.policy_file import Policy
from eigendex_ros.trials.direct_trial import DirectTrial
from eigendex_ros.trials.plan import Plan
from eigendex_ros.trials.policy_store import load_stored_policy
from eigendex_ros.trials.score import TrialScore
from eigendex_ros.trials.study.hooks import may_stop


class Evaluator:
    def __init__(self, plan: Plan, stopped: Callable[[], bool] = bool) -> None:
        self._plan, self._stopped = plan, stopped
        self._policies: dict[str, Policy] = {
            policy.sha256: load_stored_policy(plan.arguments.log_dir, policy.sha256)
            for policy in plan.policies
        }

    def run(self, number: int) -> TrialScore | None:
        """Runs and logs one trial, unless the run has been stopped."""
        if self._stopped():
            return None
        trial = self._plan.trial(number)
        policy = self._policies[trial.policy.sha256]
        return DirectTrial(self._plan, trial, policy).run(self._stopped)


def evaluate(plan: Plan, workers: int | None = None) -> Iterator[TrialScore]:
    """Yields the scores in order. Ctrl-C ends the running trials as `operator_stop`."""
    numbers = range(1, len(plan.slots) + 1)
    workers = min(workers or len(os.sched_getaffinity(0)), len(numbers))
    context = multiprocessing.get_context("spawn")
    stop: Any = context.Event() if workers > 1 else threading.Event()
    previous = signal.signal(signal.SIGINT, lambda *_: stop.set())
    try:
        with ExitStack() as resources:
            if workers > 1:
                pool = ProcessPoolExecutor(workers, context, _start_worker, (plan, stop))
                # The workers inherit the mask, so Ctrl-C reaches this process alone.
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
                scores = resources.enter_context(pool).map(_run_in_worker, numbers)
                signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
                resources.callback(stop.set)
            else:
                scores = map(Evaluator(plan, stop.is_set).run, numbers)
            for score in filter(None, scores):
                yield score
                if may_stop(plan):
                    stop.set()
    except BrokenProcessPool:
        raise Fault(f"a worker process died; the logs are in {plan.arguments.log_dir}") from None
    finally:
        signal.signal(signal.SIGINT, previous)


_evaluator: Evaluator


def _start_worker(plan: Plan, stop: Flag) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _evaluator
    threading.Thread(target=leave_with_parent, daemon=True).start()
    _evaluator = Evaluator(plan, stop.is_set)


def _run_in_worker(number: int) -> TrialScore | None:
    return _evaluator.run(number)
