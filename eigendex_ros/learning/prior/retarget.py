"""Joint angles that point a robot's finger bones the way a human's point.

Directions need no scale between the two hands. Every posture starts from the same guess, so the
result does not depend on their order. Arrays keep the posture axis last, where NumPy is fastest.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from eigendex_ros.learning.prior.hand import Hand, Point, joints_between

ITERATIONS = 12
_DAMPING = 0.05
_PULL = 1e-3  # Towards the first guess: it settles joints that the bones leave undetermined.
_CHUNK = 4096


@dataclass(frozen=True)
class Retargeted:
    q_rad: np.ndarray  # (postures, joints), within the limits.
    error_rad: np.ndarray  # (postures,) the mean angle between robot and human bones.


def retarget(hand: Hand, keypoints: np.ndarray) -> Retargeted:
    """Bounded Gauss-Newton on (postures, 21, 3) keypoints in the palm frame."""
    q_rad = np.empty((len(keypoints), len(hand.joint_names)))
    error_rad = np.zeros(len(keypoints))
    for group in _independent_groups(hand):
        for start in range(0, len(keypoints), _CHUNK):
            rows = slice(start, start + _CHUNK)
            q_rad[rows, group.columns], angles_rad = group.solve(keypoints[rows])
            error_rad[rows] += angles_rad.sum(axis=0) / len(hand.bones)
    return Retargeted(np.clip(q_rad, *hand.limits_rad.T), error_rad)


class _Group:
    """Bones that share no joint with the rest of the hand: usually one finger."""

    def __init__(self, hand: Hand, bones: list[tuple[Point, Point]], columns: np.ndarray) -> None:
        self.columns = columns
        self._bones = bones
        self._axes = _single(hand.palm_axes())
        self._lower_rad, self._upper_rad = _single(hand.limits_rad[columns].T[:, :, None])
        self._guess_rad = np.clip(0.3, self._lower_rad, self._upper_rad)
        # The product of exponentials: all geometry is taken once, in the world at zero angles.
        model, data = hand.model, hand.posed(np.zeros(len(hand.joint_names)))
        self._points = {}
        for point in (point for bone in bones for point in bone):
            at_m = data.xpos[point.body] + data.xmat[point.body].reshape(3, 3) @ point.offset_m
            chain = joints_between(model, hand.palm, point.body)
            self._points[point.keypoint] = _single(at_m), chain
        self._parents = {
            joint: parent
            for _, chain in self._points.values()
            for parent, joint in zip([-1, *chain], chain, strict=False)
        }
        self._axis, self._anchor_m = _single(data.xaxis), _single(data.xanchor)
        self._ratio = _single(hand.coupling[columns][:, model.jnt_qposadr].T)

    def solve(self, keypoints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The angles (postures, columns), and what is left between the bones (bones, postures)."""
        human = np.stack(
            [keypoints[:, b.keypoint] - keypoints[:, a.keypoint] for a, b in self._bones]
        )
        wanted = _single(human @ self._axes).transpose(0, 2, 1).copy()
        wanted /= np.linalg.norm(wanted, axis=1, keepdims=True)
        q_rad = np.repeat(self._guess_rad, len(keypoints), axis=1)
        diagonal = np.arange(len(q_rad))
        for _ in range(ITERATIONS):
            direction, jacobian = self._directions(q_rad)
            descent = np.einsum("jbin,bin->jn", jacobian, wanted - direction)
            descent += _PULL * (self._guess_rad - q_rad)
            # A joint that presses on its limit is left out, so that the others make up for it.
            free = np.where(descent < 0, q_rad > self._lower_rad, q_rad < self._upper_rad)
            normal = np.einsum("jbin,kbin->jkn", jacobian, jacobian) * (free * free[:, None])
            normal[diagonal, diagonal] += _DAMPING
            step_rad = np.linalg.solve(normal.T, (descent * free).T[:, :, None])[:, :, 0].T
            q_rad = np.clip(q_rad + np.clip(step_rad, -0.6, 0.6), self._lower_rad, self._upper_rad)
        cosine = (self._directions(q_rad)[0] * wanted).sum(axis=1)
        return q_rad.T, np.arccos(np.clip(cosine, -1, 1))

    def _directions(self, q_rad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Unit bones (bones, 3, postures), and their derivative by each column."""
        eye = np.eye(3, dtype=np.float32)
        motions = {-1: (eye[:, :, None], np.zeros((3, 1), np.float32))}  # Rotation, then shift.
        screws = {}
        for joint, parent in self._parents.items():
            angle_rad, axis = self._ratio[joint] @ q_rad, self._axis[joint]
            cross = np.cross(eye, axis)[:, :, None]
            along = np.outer(axis, axis)[:, :, None]
            turn = along + (eye[:, :, None] - along) * np.cos(angle_rad) + cross * np.sin(angle_rad)
            rotation, shift_m = motions[parent]
            anchor_m = self._anchor_m[joint] @ rotation + shift_m
            screws[joint] = axis @ rotation, anchor_m
            rotation = np.einsum("ijn,jkn->ikn", rotation, turn)
            motions[joint] = rotation, anchor_m - self._anchor_m[joint] @ rotation

        at_m, slope_m = {}, {}
        for keypoint, (zero_m, chain) in self._points.items():
            rotation, shift_m = motions[chain[-1] if chain else -1]
            at_m[keypoint] = zero_m @ rotation + shift_m + 0 * q_rad[0]
            slope_m[keypoint] = np.zeros((len(q_rad), 3, q_rad.shape[1]), np.float32)
            for joint in chain:
                axis, anchor_m = screws[joint]
                column = np.abs(self._ratio[joint]).argmax()
                velocity = np.cross(axis, at_m[keypoint] - anchor_m, axis=0)
                slope_m[keypoint][column] += self._ratio[joint, column] * velocity

        bone_m = np.stack([at_m[b.keypoint] - at_m[a.keypoint] for a, b in self._bones])
        slope = np.stack([slope_m[b.keypoint] - slope_m[a.keypoint] for a, b in self._bones], 1)
        length_m = np.linalg.norm(bone_m, axis=1, keepdims=True)
        direction = bone_m / length_m
        slope -= direction * (slope * direction).sum(axis=2, keepdims=True)
        return direction, slope / length_m


def _single(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)


def _independent_groups(hand: Hand) -> list[_Group]:
    model, bones = hand.model, hand.bones
    uses = np.array(
        [
            hand.coupling[:, model.jnt_qposadr[joints_between(model, hand.palm, end.body)]].any(1)
            for _, end in bones
        ]
    )
    count, labels = connected_components(uses @ uses.T)
    members = (np.flatnonzero(labels == label) for label in range(count))
    return [
        _Group(hand, [bones[i] for i in rows], np.flatnonzero(uses[rows].any(axis=0)))
        for rows in members
        if uses[rows].any()
    ]
