"""What a camera's tracker would report of many objects: late, noisy and sometimes stale."""

import numpy as np

from eigendex_ros.geometry import perturb_pose
from eigendex_ros.learning.envs.settings import Disturbances


class Tracker:
    def __init__(
        self, settings: Disturbances, batch: int, step_s: float, rng: np.random.Generator
    ) -> None:
        self._settings, self._step_s, self._rng = settings, step_s, rng
        self._history = np.zeros((batch, round(settings.pose_delay_s / step_s) + 1, 7))
        self._delay_steps = np.zeros(batch, dtype=int)
        self._noise_level = np.zeros((batch, 1))
        self._bias_m = np.zeros((batch, 3))
        self._reported = np.zeros((batch, 7))

    @property
    def delay_s(self) -> np.ndarray:
        return self._delay_steps * self._step_s

    def reset(self, rows: np.ndarray, pose: np.ndarray) -> None:
        self._history[rows], self._reported[rows] = pose[:, None], pose
        self._delay_steps[rows] = self._rng.integers(self._history.shape[1], size=len(rows))
        self._noise_level[rows] = self._rng.random((len(rows), 1))
        self._bias_m[rows] = self._rng.normal(0, self._settings.pose_bias_m, (len(rows), 3))

    def record(self, poses: np.ndarray) -> None:
        """The true (batch, physics steps, 7) of one tick."""
        self._history = np.hstack([self._history, poses])[:, -self._history.shape[1] :]

    def read(self) -> np.ndarray:
        settings, batch = self._settings, len(self._history)
        shift, turn = self._noise_level * self._rng.standard_normal((2, batch, 3))
        pose = perturb_pose(
            self._history[np.arange(batch), -1 - self._delay_steps],
            self._bias_m + settings.pose_noise_m * shift,
            settings.pose_noise_rad * turn,
        )
        lost = self._rng.random((batch, 1)) < settings.pose_loss
        self._reported = np.where(lost, self._reported, pose)
        return self._reported.copy()
