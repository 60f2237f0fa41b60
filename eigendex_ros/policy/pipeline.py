"""A contract applied to a batch of robots: everything around the network."""

from copy import copy

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.policy.action import ActionRule
from eigendex_ros.policy.contract import Contract
from eigendex_ros.policy.observation import Observer
from eigendex_ros.policy.signals import Signals
from eigendex_ros.robot import Kinematics, load_robot


class Pipeline:
    """Deployment runs a batch of one, training a batch of many. Each tick: `observe`, then `act`.

    All arrays have a leading batch axis, with joints in the contract's order. `Controller` runs a
    recording of these two methods, so they never branch on a value, and remember only in `memory`.
    """

    def __init__(self, contract: Contract, batch: int = 1, grasp_box_m: ArrayLike = 0.0) -> None:
        self.contract = contract
        self.action_rule = ActionRule(contract)
        self.grasp_box_m = np.zeros((batch, 3)) + np.asarray(grasp_box_m)
        self.kinematics = Kinematics(load_robot(contract.robot), contract.joint_names)
        joints = len(contract.joints)
        self._edges = np.cumsum([0, 1, joints, 7, joints, self.action_rule.size])
        self._use(np.ones((batch, self._edges[-1])))
        self.reset(contract.start_rad)
        q_rad, pose = self.previous_target_rad, np.tile([0.0, 0, 0, 0, 0, 0, 1], (batch, 1))
        self.observer = Observer(contract, self.signals(q_rad, 0 * q_rad, pose, pose))
        if self.observer.history:
            self._use(np.hstack([self.memory, np.zeros((batch, self.observer.size))]))

    def _use(self, memory: np.ndarray) -> None:
        self.memory = memory
        (
            self._fresh,
            self._previous_q_rad,
            self._previous_object_pose,
            self.previous_target_rad,
            self.previous_action,
            self._previous_observation,
        ) = np.split(memory, self._edges[1:], 1)

    def over(self, memory: np.ndarray) -> "Pipeline":
        """The same rules, with another array for their `memory`."""
        other = copy(self)
        other._use(memory)
        return other

    def reset(self, q_rad: np.ndarray, rows: np.ndarray | slice = slice(None)) -> None:
        """Starts an episode in `rows`; `q_rad` becomes their previous targets."""
        self.previous_target_rad[rows] = q_rad
        self.previous_action[rows] = 0
        self._fresh[rows] = 1

    def signals(
        self,
        q_rad: np.ndarray,
        qd_rad_s: np.ndarray,
        object_pose: np.ndarray,
        goal_pose: np.ndarray,
    ) -> Signals:
        return Signals(
            q_rad,
            qd_rad_s,
            object_pose,
            goal_pose,
            np.where(self._fresh, q_rad, self._previous_q_rad),
            np.where(self._fresh, object_pose, self._previous_object_pose),
            self.previous_target_rad,
            self.previous_action,
            self.grasp_box_m,
            self.kinematics,
        )

    def observe(
        self,
        q_rad: np.ndarray,
        qd_rad_s: np.ndarray,
        object_pose: np.ndarray,
        goal_pose: np.ndarray,
    ) -> np.ndarray:
        """The observation in float32, before `network_input` clips it."""
        observation = self.observer.newest(self.signals(q_rad, qd_rad_s, object_pose, goal_pose))
        if history := self.observer.history:
            observation = history.advance(self._previous_observation, observation, self._fresh)
        self._previous_q_rad[:], self._previous_object_pose[:] = q_rad, object_pose
        self._fresh[:] = 0
        return observation

    def network_input(self, observation: np.ndarray) -> np.ndarray:
        limit = self.contract.observation.clip
        return observation if limit is None else np.minimum(np.maximum(observation, -limit), limit)

    def act(self, mean: np.ndarray, q_rad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The clipped action and the joint targets for a network's raw output."""
        action = self.action_rule.clip(mean)
        target_rad = self.action_rule.targets(action, self.previous_target_rad, q_rad)
        self.previous_action[:], self.previous_target_rad[:] = action, target_rad
        return action, target_rad
