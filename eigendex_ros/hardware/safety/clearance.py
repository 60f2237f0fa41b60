"""Keeps an arm's shapes out of the table and the keep-out boxes, with MuJoCo's collision tests."""

from collections.abc import Sequence

import mujoco
import numpy as np

from eigendex_ros.geometry import WXYZ_FROM_XYZW
from eigendex_ros.hardware.safety.limits import GuardSettings
from eigendex_ros.hardware.setups import ARMS, Placement
from eigendex_ros.robot import load_robot
from eigendex_ros.samples import joint_order
from eigendex_ros.shapes import Box

_LIFT_STEP_M = 0.005
_LIFT_DAMPING = 1e-3


class Clearance:
    """Obstacles are in the frame in which `base` places the robot. Not thread-safe.

    Fingers must touch the table to pick a tool up, so they may be aimed `finger_press_m` into it.
    A stiff arm would crush them there, so that needs the torque limit behind it: `senses_torque`.
    Joints outside `joint_names` count as straight until `observe` says otherwise.
    """

    def __init__(
        self,
        robot: str,
        joint_names: tuple[str, ...],
        obstacles: Sequence[Box],
        settings: GuardSettings,
        base: Placement | None = None,
        mount: Placement | None = None,
    ) -> None:
        whole, palm_link = load_robot(robot), ARMS[robot].palm_link
        spec = mujoco.MjSpec.from_string(whole.mjcf)
        for link, placement in ((whole.link_names[1], base), (palm_link, mount)):
            if placement is not None:
                body = spec.body(link)
                body.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
                body.pos, body.quat = placement.position_m, placement.pose[3:][WXYZ_FROM_XYZW]
        for geom in spec.geoms:
            geom.contype, geom.conaffinity = 0, 1
        for box in obstacles:
            spec.worldbody.add_geom(
                type=mujoco.mjtGeom.mjGEOM_BOX,
                pos=box.center_m,
                size=np.array(box.size_m) / 2,
                contype=1,
                conaffinity=0,
                margin=max(settings.arm_gap_m, settings.palm_gap_m),
            )
        self._model = model = spec.compile()
        self._data = mujoco.MjData(model)
        self._qpos = self._data.qpos
        self._hand = np.flatnonzero(~np.isin(joint_names, ARMS[robot].joint_names))
        self._robot_joints, self._obstacles = whole.joint_names, obstacles
        self._joints = joint_order(whole.joint_names, joint_names)
        self._palm = model.body(palm_link).id
        self._felt_gap_m, self._blind_gap_m = (
            np.select(
                [model.geom_bodyid < self._palm, model.geom_bodyid == self._palm],
                [settings.arm_gap_m, settings.palm_gap_m],
                -press_m,
            )
            for press_m in (settings.finger_press_m, settings.blind_press_m)
        )
        self.senses_torque = False

    def observe(self, names: tuple[str, ...], q_rad: np.ndarray) -> None:
        """Sets joints that another driver owns."""
        self._qpos[joint_order(self._robot_joints, names)] = q_rad

    def obstruction(
        self, q_from_rad: np.ndarray, q_to_rad: np.ndarray, fingers_rad: np.ndarray | None = None
    ) -> str | None:
        """What a short move runs into. A link that is already too close may stay or leave.

        With `fingers_rad`, the hand's joints are taken from there, and only the arm moves.
        """
        if not (after := self._intrusions_m(q_to_rad, fingers_rad)):
            return None
        before = self._intrusions_m(q_from_rad, fingers_rad)
        for (box, geom), depth_m in after.items():
            if depth_m > before.get((box, geom), 0.0):
                link = self._model.body(self._model.geom_bodyid[geom]).name
                return f"{link} into {self._obstacles[box].name}"
        return None

    def palm_height_m(self, q_rad: np.ndarray) -> float:
        self._place(q_rad)
        return float(self._data.xpos[self._palm, 2])

    def lift(self, q_rad: np.ndarray, height_m: float) -> np.ndarray:
        """Joint vectors, from `q_rad` on, that raise the palm straight up without turning it."""
        path, jacobian = [q_rad], np.zeros((6, self._model.nv))
        for _ in range(round(height_m / _LIFT_STEP_M)):
            self._place(path[-1])
            mujoco.mj_comPos(self._model, self._data)
            mujoco.mj_jacBody(self._model, self._data, jacobian[:3], jacobian[3:], self._palm)
            J = jacobian[:, self._joints]
            twist = np.array([0, 0, _LIFT_STEP_M, 0, 0, 0])
            path.append(
                path[-1] + J.T @ np.linalg.solve(J @ J.T + _LIFT_DAMPING * np.eye(6), twist)
            )
        return np.array(path)

    def _place(self, q_rad: np.ndarray) -> None:
        self._qpos[self._joints] = q_rad
        mujoco.mj_kinematics(self._model, self._data)

    def _intrusions_m(
        self, q_rad: np.ndarray, fingers_rad: np.ndarray | None
    ) -> dict[tuple[int, int], float]:
        if fingers_rad is not None:
            q_rad = q_rad.copy()
            q_rad[self._hand] = fingers_rad[self._hand]
        self._place(q_rad)
        mujoco.mj_collision(self._model, self._data)
        found: dict[tuple[int, int], float] = {}
        if self._data.ncon:
            contacts = self._data.contact
            gap_m = self._felt_gap_m if self.senses_torque else self._blind_gap_m
            for pair, distance_m in zip(contacts.geom.tolist(), contacts.dist, strict=True):
                box, geom = sorted(pair)  # The world's geoms are numbered first.
                if (depth_m := gap_m[geom] - distance_m) > found.get((box, geom), 0.0):
                    found[box, geom] = depth_m
        return found
