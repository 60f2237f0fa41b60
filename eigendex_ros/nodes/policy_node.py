"""Runs the policy: observation, inference and decoding in one pass."""

from eigendex_ros.nodes import qos
from eigendex_ros.nodes.base import Launch
from eigendex_ros.nodes.follower import Follower
from eigendex_ros.nodes.inputs import LockstepInputs
from eigendex_ros.samples import JointSample, PoseSample
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.policy_steps import PolicySteps
from eigendex_ros.trials.policy_store import load_stored_policy


class PolicyNode(Follower):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._policies = {
            policy.sha256: load_stored_policy(self.plan.arguments.log_dir, policy.sha256)
            for policy in self.plan.policies
        }
        self._steps: PolicySteps | None = None
        self._goal: PoseSample | None = None
        self._tick: tuple[int, JointSample, PoseSample] | None = None
        self._inputs = LockstepInputs(self)
        self._send_command = self.sender(messages.JOINT_COMMANDS, qos.LOSSLESS)
        self._send_record = self.sender(messages.POLICY_RECORD, qos.LOSSLESS)
        self.listen(messages.GOAL_POSE, qos.LOSSLESS, self._on_goal)

    def enter(self) -> None:
        if self.stage.phase == "running":
            trial = self.trial
            self._trial_id = trial.id
            self._steps = PolicySteps(
                trial, self._policies[trial.policy.sha256], self.stage.start_ns
            )
        elif self.stage.phase == "ended":
            self.status.values["records"] = self._steps.records.count if self._steps else 0
            self._steps = self._tick = None

    def poll(self) -> float:
        if not (self.running and self._steps):
            return 1.0
        self._tick = self._tick or self._inputs.take(self.stage.start_ns)
        if self._tick and self._goal and self._goal.stamp_ns == self._tick[0]:
            (stamp_ns, joints, pose), self._tick = self._tick, None
            step = self._steps.act(joints, pose, self._goal.pose)
            names = self._steps.controller.joint_names
            self._send_command(
                messages.encode_command(stamp_ns, self._trial_id, names, step.q_target_rad)
            )
            self._send_record(self._steps.record(stamp_ns))
            self._steps.controller.prepare()
        return 1.0

    def _on_goal(self, data: bytes) -> None:
        self._goal = messages.decode_pose(data)
