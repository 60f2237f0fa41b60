"""Collects the teacher's actions for the states that the student gets into (DAgger)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eigendex_ros.geometry import perturb_pose, quat_difference, quat_multiply, quat_to_matrix
from eigendex_ros.learning.tool.arm import ARM, ARM_JOINTS, HAND
from eigendex_ros.learning.tool.scenes import Disturbances, Scenes
from eigendex_ros.learning.tool.teacher import Advice, Teacher
from eigendex_ros.policy.signals import Signals

_HURRY = (1.0, 2.0, 3.0, 4.0)
_CARRY_TICKS = (60, 900)  # Many episodes are short, because grasping needs the most practice.
_PATIENCE_TICKS = 700  # Without carrying, all told.
_RECORD_EVERY = 5  # Neighbouring ticks teach nothing new.
_ARM_NOISE, _ARM_NOISE_MEMORY, _HAND_NOISE = 0.3, 0.95, 0.3
_IMAGINED = 5


class Collector:
    def __init__(
        self, scenes: Scenes, teacher: Teacher, disturbances: Disturbances, rng: np.random.Generator
    ) -> None:
        self._scenes, self._teacher = scenes, teacher
        self._disturbances, self._rng = disturbances, rng
        self._size = len(scenes.q_rad)
        self._carry_left, self._patience, self._coin, self._noise = np.zeros((4, self._size))
        self._drift = np.zeros((self._size, ARM_JOINTS))
        self._reached: list[int] = []
        for row in range(self._size):
            self._begin(row)

    def collect(
        self, student: Callable[[np.ndarray], np.ndarray], student_share: float, ticks: int
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Observations, the teacher's actions, and the share of finished episodes with a lift."""
        scenes, rng = self._scenes, self._rng
        samples, self._reached = [], []
        for tick in range(ticks):
            seen = scenes.signals()
            observation, advice = self._label(seen)
            if tick % _RECORD_EVERY == 0:
                samples.append((observation, advice.action))
                samples += [self._imagine(seen, advice) for _ in range(_IMAGINED)]

            own = self._coin[:, None] < student_share
            action = np.where(own, student(observation), advice.action)
            self._drift *= _ARM_NOISE_MEMORY
            self._drift += np.sqrt(1 - _ARM_NOISE_MEMORY**2) * rng.normal(size=self._drift.shape)
            noise = self._noise[:, None]
            action[:, ARM] += _ARM_NOISE * noise * self._drift
            action[:, HAND] += _HAND_NOISE * noise * rng.normal(size=action[:, HAND].shape)
            scenes.step(action, advice, rng)

            self._carry_left -= advice.carrying
            self._patience -= ~advice.carrying
            over = scenes.lost | (self._carry_left < 0) | (self._patience < 0)
            for row in np.flatnonzero(over).tolist():
                self._reached.append(scenes.reached[row])
                self._begin(row)
        observations, actions = map(np.concatenate, zip(*samples, strict=True))
        return observations, actions, np.count_nonzero(self._reached) / max(len(self._reached), 1)

    def _begin(self, row: int) -> None:
        rng = self._rng
        self._scenes.reset(row, int(rng.integers(1 << 62)), self._disturbances, rng.choice(_HURRY))
        self._carry_left[row], self._patience[row] = rng.uniform(*_CARRY_TICKS), _PATIENCE_TICKS
        self._coin[row], self._noise[row] = rng.random(), max(rng.uniform(-1, 1), 0)

    def _label(self, signals: Signals) -> tuple[np.ndarray, Advice]:
        """The teacher sees the same faulty pose as the student, so its labels hold no noise."""
        observation = self._scenes.pipeline.observer.newest(signals)
        return observation, self._teacher.advise(signals, self._scenes.head_m)

    def _imagine(self, seen: Signals, advice: Advice) -> tuple[np.ndarray, np.ndarray]:
        """A nearby state that costs no physics: the arm elsewhere, and another goal and box."""

        def spread(deviation: float | np.ndarray, width: int = 3) -> np.ndarray:
            level = self._rng.uniform(0.2, 1.5, (self._size, 1))
            return deviation * level * self._rng.normal(size=(self._size, width))

        carrying = advice.carrying[:, None]
        q_rad, target_rad = seen.q_rad.copy(), seen.previous_target_rad.copy()
        moved_rad = spread(np.where(carrying, 0.15, 0.07), ARM_JOINTS)
        q_rad[:, ARM] += moved_rad
        target_rad[:, ARM] += moved_rad + spread(0.006, ARM_JOINTS)
        rule = self._scenes.pipeline.action_rule
        allowed_rad = np.clip(target_rad, rule.lower_target_rad, rule.upper_target_rad)
        state = replace(
            seen,
            q_rad=q_rad + allowed_rad - target_rad,
            previous_target_rad=allowed_rad,
            grasp_box_m=seen.grasp_box_m * np.exp(spread(0.07)),
        )

        # The tool keeps about the same place relative to the hand.
        old, new = (each.link_poses[:, self._teacher.hand_link] for each in (seen, state))
        turn = quat_difference(new[:, 3:], old[:, 3:])
        offset_m = (quat_to_matrix(turn) @ (seen.object_pose - old)[:, :3, None])[..., 0]
        pose = np.hstack([new[:, :3] + offset_m, quat_multiply(turn, seen.object_pose[:, 3:])])
        pose = perturb_pose(pose, spread(0.005), spread(0.05))
        state.object_pose = pose

        far = np.where(carrying, 1, 3)
        roll_rad = spread(0.6, 1) * quat_to_matrix(pose[:, 3:])[..., 0]
        state.goal_pose = perturb_pose(pose, spread(0.025 * far), spread(0.15 * far) + roll_rad)
        observation, advice = self._label(state)
        return observation, advice.action
