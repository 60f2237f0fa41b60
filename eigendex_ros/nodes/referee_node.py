"""Leads the run: starts each trial, judges it, ends it, and shows the scores."""

from eigendex_ros.errors import Fault
from eigendex_ros.nodes import qos
from eigendex_ros.nodes.base import Launch
from eigendex_ros.nodes.conductor import Conductor, Interrupted, TrialFault
from eigendex_ros.nodes.graph import POLICY, RECORDER
from eigendex_ros.nodes.inputs import LockstepInputs
from eigendex_ros.nodes.markers import Markers
from eigendex_ros.nodes.operator_requests import Operator
from eigendex_ros.nodes.terminal import Terminal
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.log.schema import Event
from eigendex_ros.trials.plan import Trial
from eigendex_ros.trials.referee import Outcome
from eigendex_ros.trials.referee_steps import RefereeSteps
from eigendex_ros.trials.score import TrialScore, score_log


class RefereeNode(Conductor):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._scores: list[TrialScore] = []
        self._stamp_ns = 0
        self._inputs = LockstepInputs(self)
        self._operator = Operator(self)
        self._markers = Markers(self)
        self._terminal = Terminal(len(self.plan.slots))
        self._send_goal = self.sender(messages.GOAL_POSE, qos.LOSSLESS)
        self._send_record = self.sender(messages.REFEREE_RECORD, qos.LOSSLESS)
        self._send_event = self.sender(messages.EVENTS, qos.LOSSLESS)

    def run(self) -> int:
        self._terminal.say(f"Topics and services are under {self.get_namespace()}.")
        try:
            self.agree("starting")
            for number in range(1, len(self.plan.slots) + 1):
                self._run_trial(self.plan.trial(number))
        except Interrupted:
            pass
        finally:
            self.announce("finished")
            self._terminal.finish(self._scores)
            self.linger()
        return int(any(score.outcome == "fault" for score in self._scores))

    def _run_trial(self, trial: Trial) -> None:
        self.agree("waiting", trial=trial.number)
        if not self.plan.arguments.autostart:
            self._terminal.say(f"Trial {trial.number} waits. {self._operator.how_to_start()}")
            self.wait_for(lambda: self._operator.asked("start"))
        self._operator.forget()

        # Simulated time never goes back, and a trial's last tick may still be on its way.
        self._stamp_ns = start_ns = (self._stamp_ns // 10**9 + 3) * 10**9
        steps = RefereeSteps(trial, start_ns)
        outcome: Outcome = "fault"
        try:
            self.agree("preparing", start_ns=start_ns)
            self.announce("running")
            self._send_event(Event(stamp_ns=start_ns, trial_id=trial.id, kind="start").encode())
            outcome, reason = self._judge(trial, steps), ""
        except Interrupted:
            outcome, reason = "operator_stop", "stopped by a signal"
        except (Fault, TrialFault) as error:
            reason = str(error)
        self._end(trial, steps, outcome, reason)

    def _judge(self, trial: Trial, steps: RefereeSteps) -> Outcome:
        referee = steps.referee
        while not self._operator.asked("stop"):
            self.spin()
            self.check()
            if tick := self._inputs.take(self.stage.start_ns):
                self._stamp_ns, joints, pose = tick
                record = steps.judge(self._stamp_ns, pose)
                if not referee.outcome:
                    self._send_goal(messages.encode_pose(self._stamp_ns, referee.goal_pose))
                self._send_record(record)
                self._markers.show(trial, joints, pose.pose, referee.goal_pose)
                self._terminal.progress(
                    trial, steps.records.time_s(self._stamp_ns), referee.reached
                )
                if referee.outcome:
                    return referee.outcome
        return "operator_stop"

    def _end(self, trial: Trial, steps: RefereeSteps, outcome: Outcome, reason: str) -> None:
        self.announce("ended")
        problem = self.roll_call([name for name in self.followers if name != RECORDER])
        if problem and not steps.referee.outcome:
            outcome, reason = "fault", problem
        answered = self.acknowledged(POLICY)
        end = Event(
            stamp_ns=self._stamp_ns,
            trial_id=trial.id,
            kind="end",
            outcome=outcome,
            text=reason,
            policy_records=self.peers[POLICY].values["records"] if answered else None,
            referee_records=steps.records.count,
        )
        self._send_event(end.encode())
        problem = self.roll_call([RECORDER]) or problem
        if trial.log.exists():  # The score that is shown is the log's, as `score` will find it.
            self._scores.append(score_log(read_log(trial.log)))
            self._terminal.result(trial, self._scores[-1])
        if problem:
            raise Fault(problem)
