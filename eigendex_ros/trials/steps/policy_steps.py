"""One tick of the policy, with its record. The policy node and `evaluate` both run it."""

import time
from functools import lru_cache

import numpy as np

from eigendex_ros.policy.controller import Controller, Step
from eigendex_ros.policy.policy_file import Policy
from eigendex_ros.trials.log.records import RecordEncoder
from eigendex_ros.trials.planning.plan import Trial
from eigendex_ros.trials.steps.input_age import AgeLimits, Tick
from eigendex_ros.trials.task import Task, ToolTask

_controller = lru_cache(maxsize=1)(Controller)


def controller_for(policy: Policy, task: Task) -> Controller:
    """The last one again if it fits, since making one takes as long as a control period."""
    return _controller(policy, task.tool.grasp_box_m if isinstance(task, ToolTask) else None)


class PolicySteps:
    """Each step adds to `records` the inputs that it really used."""

    def __init__(self, trial: Trial, policy: Policy, start_ns: int, ages: AgeLimits) -> None:
        self.controller = controller_for(policy, trial.task)
        self.records = RecordEncoder(start_ns)
        self._ages = ages

    def act(self, tick: Tick, goal_pose: np.ndarray) -> Step | None:
        """None while an input is old: no command is sent, and so the robot holds."""
        began_s = time.perf_counter()
        if self._ages.old_joints(tick) or self._ages.old_pose(tick):
            return None
        assert tick.joints and tick.pose
        joints, pose, names = tick.joints, tick.pose, self.controller.joint_names
        if joints.names != names:
            joints = joints.ordered(names)
        if self.records.count == 0:
            self.controller.check_start(joints.q_rad)
            self.controller.reset(joints.q_rad)
        step = self.controller.step(joints.q_rad, joints.qd_rad_s, pose.pose, goal_pose)
        self.records.add(
            tick.stamp_ns,
            joints_age_s=(tick.stamp_ns - joints.stamp_ns) / 1e9,
            pose_age_s=(tick.stamp_ns - pose.stamp_ns) / 1e9,
            compute_s=time.perf_counter() - began_s,
            q_rad=joints.q_rad,
            qd_rad_s=joints.qd_rad_s,
            object_pose=pose.pose,
            goal_pose=goal_pose,
            observation=step.observation,
            action=step.action,
            q_target_rad=step.q_target_rad,
        )
        return step
