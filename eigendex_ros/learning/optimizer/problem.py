"""One hand and one task: the reference motion, and the cost of leaving it."""

from functools import cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from eigendex_ros.learning.envs.physics import Worlds
from eigendex_ros.learning.optimizer.pregrasp import find_pregrasp, fit_around_box
from eigendex_ros.learning.optimizer.scene import WRIST_AXES, build_scene
from eigendex_ros.learning.optimizer.settings import STEP_S, GraspTask
from eigendex_ros.learning.prior.hand import Hand
from eigendex_ros.trials.goal_distance import goal_angle_rad

# The paper's weights, for each metre, radian, or unit of speed.
_WRIST_POSITION, _WRIST_ROTATION, _FINGERS = 0.1, 0.03, 0.003
_OBJECT_POSITION, _OBJECT_ROTATION, _VELOCITY = 1.0, 0.3, 1e-4
_START_ABOVE_M = 0.05


class Problem:
    """A control is the wrist's six targets, then one for each of the hand's independent joints.

    The reference says how wrist and box move. Its fingers stay open: no grasp is given.
    """

    def __init__(self, hand: Hand, mean_rad: np.ndarray, task: GraspTask) -> None:
        pregrasp = find_pregrasp(hand, mean_rad, task.size_m[0])
        model, columns = build_scene(hand, pregrasp, task)
        self._model, worlds = model, Worlds([model], 1)
        self.threads = 1  # Set it before the first simulation.
        self.limits_rad = hand.limits_rad
        self._coupling, self._offset_rad = hand.coupling[:, columns], hand.offset_rad[columns]
        self.steps = round(task.keyframes[-1].time_s / STEP_S)
        open_rad = fit_around_box(
            model,
            lambda q_rad: self._joint_targets(np.hstack([np.zeros(WRIST_AXES), q_rad])),
            pregrasp.q_rad,
            hand.limits_rad,
        )

        keys_s = [0, task.reach_s, *(frame.time_s for frame in task.keyframes)]
        keys = np.array([[0] * 6] * 2 + [[*f.shift_m, *f.turn_rad] for f in task.keyframes], float)
        times_s = np.arange(self.steps + 1) * STEP_S
        motion = PchipInterpolator(keys_s, keys)(times_s)
        keys[0, 2] = _START_ABOVE_M
        wrist = PchipInterpolator(keys_s, keys)(times_s)
        self._controls = np.hstack([wrist, np.tile(open_rad, (len(wrist), 1))])

        turns = Rotation.from_euler("XYZ", motion[:, 3:])
        pose = np.hstack([motion[:, :3] + model.qpos0[-7:-4], turns.as_quat()])
        self._states = worlds.at_rest(self._joint_targets(self._controls), pose)
        worlds.qd_rad_s(self._states)[1:, :WRIST_AXES] = np.diff(wrist, axis=0) / STEP_S
        moves = [np.diff(pose[:, :3], axis=0), (turns[:-1].inv() * turns[1:]).as_rotvec()]
        worlds.object_twist(self._states)[1:] = np.hstack(moves) / STEP_S
        self.start, self.goal_m = self._states[0], pose[-1, :3]
        self._weights = np.repeat(
            [_WRIST_POSITION, _WRIST_ROTATION, _FINGERS], [3, 3, len(columns)]
        )

    @cached_property
    def worlds(self) -> Worlds:
        """Made at its first use, because it cannot be sent to another process."""
        return Worlds([self._model], self.threads)

    def reference_controls(self, step: int, count: int) -> np.ndarray:
        """(count, controls) from `step` on. Past its end, the reference stands still."""
        return self._controls[self._rows(step, count)]

    def clip(self, controls: np.ndarray) -> np.ndarray:
        fingers_rad = controls[..., WRIST_AXES:].clip(*self.limits_rad.T)
        return np.concatenate([controls[..., :WRIST_AXES], fingers_rad], axis=-1)

    def simulate(
        self, state: np.ndarray, step: int, controls: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The states under (samples, steps, controls), and mean costs; NaN where unstable."""
        states, unstable = self.worlds.run(state[None], self._joint_targets(controls))
        worlds, wanted = self.worlds, self._states[self._rows(step, controls.shape[1])]
        error = states - wanted
        pose, wanted_pose = worlds.object_pose(states), worlds.object_pose(wanted)
        squares = (
            np.square(worlds.q_rad(error)) @ self._weights**2
            + np.square(_OBJECT_POSITION * (pose - wanted_pose)[..., :3]).sum(axis=-1)
            + np.square(_OBJECT_ROTATION * goal_angle_rad(pose, wanted_pose))
        )
        speed = np.linalg.norm(error[..., -worlds.model.nv :], axis=-1)
        return states, np.where(
            unstable, np.nan, (np.sqrt(squares) + _VELOCITY * speed).mean(axis=1)
        )

    def _rows(self, step: int, count: int) -> np.ndarray:
        return np.minimum(step + 1 + np.arange(count), self.steps)

    def _joint_targets(self, controls: np.ndarray) -> np.ndarray:
        fingers_rad = controls[..., WRIST_AXES:] @ self._coupling + self._offset_rad
        return np.concatenate([controls[..., :WRIST_AXES], fingers_rad], axis=-1)
