"""One simulated trial in one process: the steps of the nodes, in the order that lockstep gives."""

import time
from collections.abc import Callable

from eigendex_ros.errors import EigendexError
from eigendex_ros.policy.policy_file import Policy
from eigendex_ros.trials.analysis.score import TrialScore
from eigendex_ros.trials.evaluation.tick_log import TickLog
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.schema import Event, Header
from eigendex_ros.trials.planning.plan import Plan, Trial
from eigendex_ros.trials.planning.rig_setup import age_limits
from eigendex_ros.trials.steps.input_age import Tick
from eigendex_ros.trials.steps.policy_steps import PolicySteps
from eigendex_ros.trials.steps.referee_steps import Ending, RefereeSteps
from eigendex_ros.trials.steps.sightings import Sightings
from eigendex_ros.trials.steps.simulation import Simulation

_START_NS = 10**9
_FLUSH_EVERY_S = 0.25
_TICKS_A_CHUNK = 180


class DirectTrial:
    def __init__(self, plan: Plan, trial: Trial, policy: Policy, header: Header) -> None:
        self._trial, ages = trial, age_limits(plan, trial)
        self._simulation = Simulation(trial, plan.arguments, _START_NS)
        self._judge = RefereeSteps(trial, _START_NS, ages)
        self._policy = PolicySteps(trial, policy, _START_NS, ages)
        self._sightings, self._vision = Sightings(), None
        if plan.arguments.pose == "camera":
            from eigendex_ros.trials.steps.vision import SimulatedVision  # Slow to import.

            self._vision = SimulatedVision(trial)
            if plan.arguments.record_frames:
                self._vision.start_recording()
        records = {
            messages.REFEREE_RECORD: self._judge.records,
            messages.POLICY_RECORD: self._policy.records,
        }
        self._log = TickLog(trial, header, records)

    def run(self, stopped: Callable[[], bool]) -> TrialScore:
        self._log.event(Event(stamp_ns=_START_NS, trial_id=self._trial.id, kind="start"))
        ending, flush_at_s = None, time.monotonic() + _FLUSH_EVERY_S
        while ending is None:
            now_ns = self._simulation.stamp_ns
            ending = self._tick(now_ns)
            if len(self._log.joints) >= _TICKS_A_CHUNK:
                self._log.encode()
            if ending is None and time.monotonic() >= flush_at_s:
                self._log.flush()
                flush_at_s = time.monotonic() + _FLUSH_EVERY_S
                if stopped():
                    ending = Ending("operator_stop", "stopped by a signal", interrupted=True)
        if ending.object_lost:
            dropped = self._judge.referee.is_dropped(self._simulation.world.object_pose)
            ending = ending.explained(dropped)
        guard = {"simulator": self._simulation.guard_counts}
        self._log.event(self._judge.end_event(ending, now_ns, self._policy.records.count, guard))
        score = self._log.close()
        if self._vision:
            self._vision.stop_recording()
        return score

    def _tick(self, now_ns: int) -> Ending | None:
        log, (joints, pose_ns, pose, exposure) = self._log, self._simulation.read()
        log.joints.append(joints)
        if self._vision is None:
            log.sighting(pose_ns, pose)
        else:
            if exposure:
                log.encoded[messages.TRUTH].append((now_ns, exposure))
                log.sighting(now_ns, seen := self._vision.expose(exposure)[1].sample)
                self._sightings.add(now_ns, seen)
            pose = self._sightings.pose_at(pose_ns)
        tick = Tick(now_ns, joints, pose)
        self._judge.judge(tick)
        if self._judge.ending:
            return self._judge.ending

        goal_pose = self._judge.referee.goal_pose
        log.goals.append((now_ns, goal_pose))
        try:
            step = self._policy.act(tick, goal_pose)
        except EigendexError as error:
            return Ending("fault", f"policy: {error}")
        if step:
            log.commands.append((now_ns, step.q_target_rad))
        try:
            self._simulation.advance(step.q_target_rad if step else None)
        except EigendexError as error:
            return Ending("fault", f"simulator: {error}")
        return None
