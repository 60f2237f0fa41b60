"""One robot's `Pipeline` on either side of its network, on fixed arrays and recorded for speed."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eigendex_ros.policy.network import Network
from eigendex_ros.policy.pipeline import Pipeline
from eigendex_ros.robot import Kinematics
from eigendex_ros.tape import record

_QUAT_TOLERANCE = 0.1


class Stages:
    """Each tick: `accept`, `place_links`, `observe`, the network's `run`, then `act`.

    `act` returns 0, or NaN if the network's output is not finite; the targets then stay.
    """

    def __init__(self, pipeline: Pipeline, network: Network) -> None:
        self._pipeline, kinematics, memory = pipeline, pipeline.kinematics, pipeline.memory
        motion, poses = np.zeros((2, 1, len(pipeline.contract.joints))), np.zeros((2, 1, 7))
        self.inputs = (*motion[:, 0], *poses[:, 0])  # Angles, speeds, the object and the goal.
        self._sizes = tuple(map(len, self.inputs))
        self.observation = np.zeros(pipeline.observer.size, np.float32)
        self.action = np.zeros_like(network.mean[0])
        self.q_target_rad = np.zeros_like(motion[0, 0])

        self._check = record(self._quat_error, motion, poses, kinematics.qpos)
        self.place_links: Callable[[], object] = bool
        seen = (motion, poses, self.observation, network.observation)
        self.observe: Callable[[], object] = partial(_observe, pipeline, *seen)
        if pipeline.observer.built_in:  # Another package's term may do what no tape can.
            self.observe = record(self._observe_placed, memory, *seen, *kinematics.placed)
        self.act = record(self._act, memory, motion, network.mean, self.action, self.q_target_rad)

    def accept(self, given: Any) -> bool:
        """Whether `given` fits `inputs`, is finite and has unit quaternions. Changes no state."""
        q_rad, qd_rad_s, object_pose, goal_pose = self.inputs
        try:
            q_rad[:], qd_rad_s[:], object_pose[:], goal_pose[:] = given
            return tuple(map(len, given)) == self._sizes and self._check() < _QUAT_TOLERANCE
        except (TypeError, ValueError):
            return False

    def _quat_error(self, motion: np.ndarray, poses: np.ndarray, qpos: np.ndarray) -> np.ndarray:
        qpos[:] = self._pipeline.kinematics.qpos_of(motion[0])[0]
        error = np.maximum.reduce(np.abs(_quat_lengths(poses) - 1).ravel())
        return error + _nan_unless_finite(motion) + _nan_unless_finite(poses)

    def _observe_placed(self, memory: np.ndarray, *arrays: np.ndarray) -> None:
        pipeline = self._pipeline.over(memory)
        pipeline.kinematics = links = _PlacedLinks(np.concatenate(arrays[4:], 1)[None])
        _observe(pipeline, *arrays[:4])
        if links.needed:
            self.place_links = self._pipeline.kinematics.place

    def _act(
        self,
        memory: np.ndarray,
        motion: np.ndarray,
        mean: np.ndarray,
        action: np.ndarray,
        q_target_rad: np.ndarray,
    ) -> np.ndarray:
        pipeline, spoilt = self._pipeline.over(memory.copy()), _nan_unless_finite(mean)
        action[:], q_target_rad[:] = (batch[0] for batch in pipeline.act(mean, motion[0]))
        memory[:] = np.where(spoilt, memory, pipeline.memory)
        return spoilt


class _PlacedLinks(Kinematics):
    """Stands in while recording: MuJoCo places the links before the tape runs."""

    def __init__(self, poses: np.ndarray) -> None:
        self._poses, self.needed = poses, False

    def link_poses(self, q_rad: np.ndarray) -> np.ndarray:
        self.needed = True
        return self._poses


def _observe(
    pipeline: Pipeline,
    motion: np.ndarray,
    poses: np.ndarray,
    observation: np.ndarray,
    network_input: np.ndarray,
) -> None:
    poses = np.concatenate([poses[..., :3], poses[..., 3:] / _quat_lengths(poses)], -1)
    whole = pipeline.observe(*motion, *poses)
    observation[:], network_input[:] = whole[0], pipeline.network_input(whole)


def _quat_lengths(poses: np.ndarray) -> np.ndarray:
    return np.sqrt(np.add.reduce(poses[..., 3:] * poses[..., 3:], -1, keepdims=True))


def _nan_unless_finite(values: np.ndarray) -> np.ndarray:
    total = np.add.reduce(values.ravel())
    return total - total
