"""A contract applied to a batch of robots: everything around the network."""

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.policy.action import ActionRule
from eigendex_ros.policy.contract import Contract
from eigendex_ros.policy.observation import Observer
from eigendex_ros.policy.signals import Signals
from eigendex_ros.robot import Kinematics, load_robot


class Pipeline:
    """Deployment runs a batch of one, training a batch of many. Each tick: `observe`, then `act`.

    All arrays have a leading batch axis, with joints in the contract's order.
    """

    def __init__(self, contract: Contract, batch: int = 1, grasp_box_m: ArrayLike = 0.0) -> None:
        self.contract = contract
        self.action_rule = ActionRule(contract)
        self.grasp_box_m = np.zeros((batch, 3)) + np.asarray(grasp_box_m)
        self.previous_target_rad = np.tile(contract.start_rad, (batch, 1))
        self.previous_action = np.zeros((batch, self.action_rule.size))
        self._fresh = np.ones(batch, dtype=bool)
        self._any_fresh = True  # Spares the usual tick a look at the array.
        self._previous_q_rad = np.zeros((batch, len(contract.joints)))
        self._previous_object_pose = np.zeros((batch, 7))
        self._kinematics = Kinematics(load_robot(contract.robot), contract.joint_names)
        q_rad, pose = self.previous_target_rad, np.tile([0.0, 0, 0, 0, 0, 0, 1], (batch, 1))
        self.observer = Observer(contract, self.signals(q_rad, 0 * q_rad, pose, pose))

    def reset(self, q_rad: np.ndarray, rows: np.ndarray | slice = slice(None)) -> None:
        """Starts an episode in `rows`; `q_rad` becomes their previous targets."""
        self.previous_target_rad[rows] = q_rad
        self.previous_action[rows] = 0
        self._fresh[rows] = self._any_fresh = True

    def signals(
        self,
        q_rad: np.ndarray,
        qd_rad_s: np.ndarray,
        object_pose: np.ndarray,
        goal_pose: np.ndarray,
    ) -> Signals:
        if self._any_fresh:
            self._previous_q_rad[self._fresh] = q_rad[self._fresh]
            self._previous_object_pose[self._fresh] = object_pose[self._fresh]
        return Signals(
            q_rad,
            qd_rad_s,
            object_pose,
            goal_pose,
            self._previous_q_rad,
            self._previous_object_pose,
            self.previous_target_rad,
            self.previous_action,
            self.grasp_box_m,
            self._kinematics,
        )

    def observe(
        self,
        q_rad: np.ndarray,
        qd_rad_s: np.ndarray,
        object_pose: np.ndarray,
        goal_pose: np.ndarray,
    ) -> np.ndarray:
        """The observation, before `network_input` clips it."""
        signals = self.signals(q_rad, qd_rad_s, object_pose, goal_pose)
        observation = self.observer.observe(signals, self._fresh)
        self._previous_q_rad, self._previous_object_pose = q_rad.copy(), object_pose.copy()
        if self._any_fresh:
            self._fresh[:] = self._any_fresh = False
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
