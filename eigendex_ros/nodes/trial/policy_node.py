"""Runs the policy: observation, inference and decoding in one pass."""

import time

import numpy as np

from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import Launch
from eigendex_ros.nodes.core.follower import Follower
from eigendex_ros.nodes.core.inputs import LiveInputs, open_inputs
from eigendex_ros.samples import PoseSample
from eigendex_ros.trials.analysis.observation_check import check_start
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.planning.policy_store import load_stored_policy
from eigendex_ros.trials.planning.rig_setup import age_limits
from eigendex_ros.trials.steps.input_age import RateWatch, Tick
from eigendex_ros.trials.steps.policy_steps import PolicySteps, controller_for


class PolicyNode(Follower):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._policies = {
            policy.sha256: load_stored_policy(self.plan.arguments.log_dir, policy.sha256)
            for policy in self.plan.policies
        }
        self._steps: PolicySteps | None = None
        self._goal: PoseSample | None = None
        self._tick: Tick | None = None
        self._inputs = open_inputs(self)
        self._send_command = self.sender(messages.JOINT_COMMANDS, self.stream_out)
        self._send_record = self.sender(messages.POLICY_RECORD, qos.LOSSLESS)
        self.listen(messages.GOAL_POSE, self.stream_in, self._on_goal)

    def enter(self) -> None:
        if self.stage.phase == "preparing":  # Now, so that the first tick need not wait for it.
            controller_for(self._policies[self.trial.policy.sha256], self.trial.task)
        elif self.stage.phase == "running":
            trial, start_ns = self.trial, self.stage.start_ns
            self._trial_id, self._ages = trial.id, age_limits(self.plan, trial)
            policy, rate_hz = self._policies[trial.policy.sha256], trial.contract.rate_hz
            self._steps = PolicySteps(trial, policy, start_ns, self._ages)
            self._rate = RateWatch(self._ages.settings, rate_hz, time.monotonic())
            self._inputs.begin(start_ns, rate_hz)
        elif self.stage.phase == "ended":
            self.status.values["records"] = self._steps.records.count if self._steps else 0
            self._steps = self._tick = self._goal = None
            self.status.warning = ""

    def ready(self) -> bool:
        if self.stage.phase != "checking":
            return True
        assert isinstance(self._inputs, LiveInputs)
        tick, trial = self._inputs.newest(), self.trial
        ages = age_limits(self.plan, trial)
        if ages.old_joints(tick) or ages.old_pose(tick):
            return False
        self.show_checks(*check_start(self._policies[trial.policy.sha256], trial, tick))
        return True

    def poll(self) -> float:
        if not (self.running and self._steps):
            return 1.0
        self._tick = tick = self._tick or self._inputs.take()
        goal = self._goal
        if tick is None or (self.lockstep and not (goal and goal.stamp_ns == tick.stamp_ns)):
            return self._inputs.wait_s()
        self._tick = None
        # The referee sends a goal every tick, so an old one means that nobody is judging.
        judged = goal and not self._ages.old_pose(Tick(tick.stamp_ns, None, goal))
        step = self._steps.act(tick, goal.pose) if goal and judged else None
        if step:
            self._command(tick, self._steps.controller.joint_names, step.q_target_rad)
            self._send_record(self._steps.records.take_one())
            self._steps.controller.prepare()
        elif self.lockstep:  # The simulator waits for an answer, even an empty one.
            self._command(tick, (), np.zeros(0))
        self.status.warning = "" if step else "holding: an input is too old"
        if not self.lockstep:
            self._rate.update(time.monotonic(), stepped=step is not None)
        return self._inputs.wait_s()

    def _command(self, tick: Tick, names: tuple[str, ...], q_target_rad: np.ndarray) -> None:
        self._send_command(
            messages.encode_command(tick.stamp_ns, self._trial_id, names, q_target_rad)
        )

    def _on_goal(self, data: bytes) -> None:
        self._goal = messages.decode_pose(data)
