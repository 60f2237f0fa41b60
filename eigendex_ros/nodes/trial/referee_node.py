"""Leads the run: starts each trial, judges it, ends it, and shows the scores."""

from dataclasses import replace

import numpy as np

from eigendex_ros.errors import Fault
from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import Launch
from eigendex_ros.nodes.core.clock_steps import ClockWatch
from eigendex_ros.nodes.core.conductor import Conductor, Interrupted, TrialFault
from eigendex_ros.nodes.core.inputs import LiveInputs, open_inputs
from eigendex_ros.nodes.launching.graph import POLICY, POSE, RECORDER
from eigendex_ros.nodes.operator.markers import Markers
from eigendex_ros.nodes.operator.operator_requests import Operator
from eigendex_ros.nodes.operator.terminal import Terminal
from eigendex_ros.nodes.trial.rig_routine import RigRoutine
from eigendex_ros.trials.analysis.score import TrialScore, score_log
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.log.records import decode_records
from eigendex_ros.trials.log.schema import Event
from eigendex_ros.trials.planning.plan import Trial
from eigendex_ros.trials.planning.rig_setup import age_limits, rig_of
from eigendex_ros.trials.steps.referee_steps import Ending, RefereeSteps
from eigendex_ros.trials.study.hooks import may_stop

_STALL_S = 30.0  # In lockstep, a node that is alive but stuck would stop time for ever.


class RefereeNode(Conductor):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        rig = rig_of(self.plan)
        self._real = bool(rig and not rig.emulated)
        self._scores: list[TrialScore] = []
        self._stamp_ns, self._truth = 0, b""
        self._inputs = open_inputs(self)
        self._terminal = Terminal(len(self.plan.slots))
        self._operator = Operator(self, self._terminal)
        self._markers = Markers(self)
        self._routine = None
        if isinstance(self._inputs, LiveInputs):
            self._routine = RigRoutine(self, self._inputs, self._operator, self._terminal)
        self._send_goal = self.sender(messages.GOAL_POSE, self.stream_out)
        self._send_record = self.sender(messages.REFEREE_RECORD, qos.LOSSLESS)
        self._send_event = self.sender(messages.EVENTS, qos.LOSSLESS)
        self.listen(messages.TRUTH, qos.SENSOR, lambda data: setattr(self, "_truth", data))

    def run(self) -> int:
        self._terminal.say(f"Topics and services are under {self.get_namespace()}.")
        try:
            self._start_up()
            for number in range(1, len(self.plan.slots) + 1):
                self._run_trial(self.plan.trial(number))
                if may_stop(self.plan):
                    break
            if self._real and self._routine:
                self.agree("waiting")
                self._routine.wind_down()
        except Interrupted:
            pass
        finally:
            self.announce("finished")
            self._operator.close()
            self._terminal.finish(self._scores)
            self.linger()
        return int(any(score.outcome == "fault" for score in self._scores))

    def _start_up(self) -> None:
        self.announce("starting")
        self.wait_for(lambda: self.failed_checks() or all(map(self.acknowledged, self.followers)))
        if failed := self.failed_checks():
            raise Fault(failed)

    def _run_trial(self, trial: Trial) -> None:
        self._operator.resume()
        self.agree("waiting", trial=trial.number)
        if self._routine:
            self._routine.get_ready(trial)
        elif not self.plan.arguments.autostart:
            request = self._operator.ask(f"Trial {trial.number} waits.", ["start", "quit"])
            if request == "quit":
                raise Interrupted

        self._clock_watch = (
            ClockWatch()
        )  # After a step, no age or stamp of this trial could be trusted.
        # Simulated time never goes back, and a trial's last tick may still be on its way.
        next_ns = (self._stamp_ns // 10**9 + 3) * 10**9
        self._stamp_ns = next_ns if self.lockstep else self.now_ns()
        steps = RefereeSteps(trial, self._stamp_ns, age_limits(self.plan, trial))
        try:
            self.agree("preparing", start_ns=self._stamp_ns)
            if not self.lockstep:
                self._stamp_ns = steps.records.start_ns = self.now_ns()
            self._send_event(
                Event(stamp_ns=self._stamp_ns, trial_id=trial.id, kind="start").encode()
            )
            self.announce("running", start_ns=self._stamp_ns)
            ending = self._judge(trial, steps)
        except TrialFault as error:
            ending = Ending("fault", str(error))
        except Interrupted:
            ending = Ending("operator_stop", "stopped by a signal", interrupted=True)
        except Fault as error:
            ending = Ending("fault", str(error), interrupted=True)
        self._end(trial, steps, ending)

    def _judge(self, trial: Trial, steps: RefereeSteps) -> Ending:
        referee = steps.referee
        self._inputs.begin(self.stage.start_ns, trial.contract.rate_hz)
        ticked_s = self.awake_s
        while not self._operator.stopped():
            self.spin(self._inputs.wait_s())
            if not self.lockstep and (step_s := self._clock_watch.step_s()):
                raise TrialFault(f"the system clock was stepped by {step_s:+.2f} s")
            self.check()
            if self.awake_s - ticked_s > _STALL_S:
                raise Fault(f"the simulation has not advanced for {_STALL_S:g} s")
            if tick := self._inputs.take():
                ticked_s = self.awake_s
                self._stamp_ns = tick.stamp_ns
                steps.judge(tick)
                if not steps.ending:
                    self._send_goal(messages.encode_pose(tick.stamp_ns, referee.goal_pose))
                self._send_record(steps.records.take_one())
                if steps.ending:
                    return steps.ending
                if tick.joints and tick.pose:
                    self._markers.show(trial, tick.joints, tick.pose.pose, referee.goal_pose)
                self._terminal.progress(trial, steps.records.time_s(tick.stamp_ns), referee.reached)
        return Ending("operator_stop")

    def _end(self, trial: Trial, steps: RefereeSteps, ending: Ending) -> None:
        self.announce("ended")
        problem = self.roll_call([name for name in self.followers if name != RECORDER])
        # A hand that goes limp drops the object, and that may be seen before its fault is.
        fell = ending.outcome == "dropped" or ending.object_lost
        if problem and not steps.referee.outcome:
            ending = Ending("fault", problem, interrupted=True)
        elif fell and self._routine and (cause := problem or self._routine.fault()):
            ending = Ending("fault", cause, interrupted=bool(problem))
        if ending.object_lost:
            ending = self._explain_loss(ending, steps)
        records = self.peers[POLICY].values["records"] if self.acknowledged(POLICY) else None
        guard = {
            name: {key: peer.values[key] for key in ("limited", "rejected")}
            for name, peer in self.peers.items()
            if "limited" in peer.values
        }
        self._send_event(steps.end_event(ending, self._stamp_ns, records, guard).encode())
        problem = self.roll_call([RECORDER]) or problem
        if trial.log.exists():  # The score that is shown is the log's, as `score` will find it.
            self._scores.append(score_log(read_log(trial.log)))
            self._terminal.result(trial, self._scores[-1])
        if problem:
            raise Fault(problem)

    def _explain_loss(self, ending: Ending, steps: RefereeSteps) -> Ending:
        if POSE in self.peers and self.peers[POSE].warning:
            ending = replace(ending, reason=f"{ending.reason}: {self.peers[POSE].warning}")
        if not self._real:  # The simulated world knows.
            pose = (
                decode_records([self._truth])["object_pose"][0]
                if self._truth
                else np.full(7, np.nan)
            )
            return ending.explained(steps.referee.is_dropped(pose))
        try:
            prompt = "The object was lost. Was it dropped, or did the tracker fail?"
            return ending.explained(
                self._operator.ask(prompt, ["dropped", "tracker_failed"]) == "dropped"
            )
        except (Interrupted, Fault):
            return ending
