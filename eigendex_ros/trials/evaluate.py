"""Runs a plan's trials in simulation without ROS, one process a core."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.synchronize import Event as Flag
from typing import Any

from eigendex_ros.errors import EigendexError, Fault
from eigendex_ros.policy.policy_file import Policy
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.schema import Event, make_header
from eigendex_ros.trials.log.writer import LogWriter
from eigendex_ros.trials.plan import Plan
from eigendex_ros.trials.policy_steps import PolicySteps
from eigendex_ros.trials.policy_store import load_stored_policy
from eigendex_ros.trials.referee import Outcome
from eigendex_ros.trials.referee_steps import RefereeSteps
from eigendex_ros.trials.score import TrialScore
from eigendex_ros.trials.simulation import Simulation

_START_NS = 10**9
_FLUSH_EVERY_S = 0.25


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
        simulation = Simulation(trial, self._plan.arguments, _START_NS)
        judge = RefereeSteps(trial, _START_NS)
        policy = PolicySteps(trial, self._policies[trial.policy.sha256], _START_NS)
        log = LogWriter(trial.log, make_header(self._plan, trial))
        start = Event(stamp_ns=_START_NS, trial_id=trial.id, kind="start")
        log.write(messages.EVENTS, _START_NS, start.encode())

        outcome: Outcome | None = None
        reason, flush_at_s = "", time.monotonic() + _FLUSH_EVERY_S
        while outcome is None:
            now_ns, (joints, pose) = simulation.stamp_ns, simulation.read()
            log.write(messages.JOINT_STATES, now_ns, messages.encode_joints(joints))
            seen = messages.encode_pose(pose.stamp_ns, pose.pose)
            log.write(messages.OBJECT_POSE, pose.stamp_ns, seen)
            log.write(messages.REFEREE_RECORD, now_ns, judge.judge(now_ns, pose))
            if outcome := judge.referee.outcome:
                break
            goal_pose = judge.referee.goal_pose
            log.write(messages.GOAL_POSE, now_ns, messages.encode_pose(now_ns, goal_pose))
            try:
                q_target_rad = policy.act(joints, pose, goal_pose).q_target_rad
                simulation.advance(q_target_rad)
            except EigendexError as error:
                outcome, reason = "fault", str(error)
                break
            command = messages.encode_command(now_ns, trial.id, joints.names, q_target_rad)
            log.write(messages.JOINT_COMMANDS, now_ns, command)
            log.write(messages.POLICY_RECORD, now_ns, policy.record(now_ns))
            if time.monotonic() >= flush_at_s:
                log.flush()
                flush_at_s = time.monotonic() + _FLUSH_EVERY_S
                outcome = "operator_stop" if self._stopped() else None

        end = Event(
            stamp_ns=now_ns,
            trial_id=trial.id,
            kind="end",
            outcome=outcome,
            text=reason,
            policy_records=policy.records.count,
            referee_records=judge.records.count,
        )
        log.write(messages.EVENTS, now_ns, end.encode())
        return log.close()


def evaluate(plan: Plan, workers: int | None = None) -> Iterator[TrialScore]:
    """Yields the scores in order. Ctrl-C ends the running trials as `operator_stop`."""
    numbers = range(1, len(plan.slots) + 1)
    workers = min(workers or len(os.sched_getaffinity(0)), len(numbers))
    context = multiprocessing.get_context("spawn")
    stop: Any = context.Event() if workers > 1 else threading.Event()
    previous = signal.signal(signal.SIGINT, lambda *_: stop.set())
    try:
        if workers == 1:
            yield from filter(None, map(Evaluator(plan, stop.is_set).run, numbers))
            return
        with ProcessPoolExecutor(workers, context, _start_worker, (plan, stop)) as pool:
            try:
                yield from filter(None, pool.map(_run_in_worker, numbers))
            finally:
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
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    _evaluator = Evaluator(plan, stop.is_set)


def _run_in_worker(number: int) -> TrialScore | None:
    return _evaluator.run(number)
