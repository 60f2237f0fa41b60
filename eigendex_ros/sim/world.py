"""One simulated robot and object."""

from collections.abc import Sequence

import mujoco
import numpy as np

from eigendex_ros.errors import Fault
from eigendex_ros.geometry import WXYZ_FROM_XYZW, XYZW_FROM_WXYZ
from eigendex_ros.policy.contract import Contract
from eigendex_ros.robot import all_angles, load_robot
from eigendex_ros.samples import joint_order
from eigendex_ros.shapes import Body, Box
from eigendex_ros.sim.scene import build_model

SETTLE_S = 1.5  # A tool in mid-air may already satisfy its first waypoint.
_UNSTABLE = mujoco.mjtWarning.mjWARN_BADQACC.value


class World:
    """Joint arrays are in the contract's order, and poses in the robot frame."""

    def __init__(self, contract: Contract, body: Body, furniture: Sequence[Box]) -> None:
        self.model = build_model(contract, body, furniture)
        self.data = mujoco.MjData(self.model)
        self.joint_names = contract.joint_names
        self._servos = joint_order(load_robot(contract.robot).joint_names, self.joint_names)
        self.joint_ids = self.model.actuator_trnid[self._servos, 0].astype(int)
        self._steps = round(1 / contract.rate_hz / self.model.opt.timestep)
        self._pose_ids = self.model.nq - 7 + np.array([0, 1, 2, *(3 + i for i in XYZW_FROM_WXYZ)])
        data = self.data  # Each look-up of its arrays costs as much as reading them.
        self._qpos, self._qvel, self._ctrl = data.qpos, data.qvel, data.ctrl
        self._constraint_nm, self._warnings = data.qfrc_constraint, data.warning.number
        # MuJoCo would print its warnings, and write them to a file in the working folder.
        mujoco.set_mju_user_warning(lambda _: None)

    def reset(self, q_rad: np.ndarray, object_pose: np.ndarray) -> None:
        """Holds the robot at `q_rad`, and lets the object fall from `object_pose` and settle."""
        mujoco.mj_resetData(self.model, self.data)
        self.data.ctrl[self._servos] = q_rad
        self.data.qpos[:-7] = all_angles(self.model, self.data.ctrl)
        self.data.qpos[-7:] = [*object_pose[:3], *object_pose[3:][WXYZ_FROM_XYZW]]
        self.step(q_rad, SETTLE_S)

    def step(self, q_target_rad: np.ndarray, duration_s: float | None = None) -> None:
        """Servos towards the targets, by default for one control period."""
        self._ctrl[self._servos] = q_target_rad
        steps = round(duration_s / self.model.opt.timestep) if duration_s else self._steps
        mujoco.mj_step(self.model, self.data, steps)
        if self._warnings[_UNSTABLE]:
            raise Fault("the simulation became unstable")  # MuJoCo has reset its state.

    @property
    def q_rad(self) -> np.ndarray:
        return self._qpos[self.joint_ids]

    @property
    def qd_rad_s(self) -> np.ndarray:
        return self._qvel[self.joint_ids]

    @property
    def external_torque_nm(self) -> np.ndarray:
        return self._constraint_nm[self.joint_ids]

    @property
    def object_pose(self) -> np.ndarray:
        return self._qpos[self._pose_ids]
