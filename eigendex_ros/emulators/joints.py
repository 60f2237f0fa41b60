"""One device's share of the simulated world."""

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.robot import load_robot
from eigendex_ros.samples import joint_order
from eigendex_ros.sim.world import World


class Joints:
    """Arrays are in the order of `names`. `control` is what the host passes to `World.step`."""

    def __init__(
        self, world: World, robot: str, names: tuple[str, ...], control: np.ndarray
    ) -> None:
        self.names, self._model, self._data, self._control = names, world.model, world.data, control
        self._servos = joint_order(load_robot(robot).joint_names, names)
        self._in_model = self._model.actuator_trnid[self._servos, 0].astype(int)
        self._in_control = joint_order(world.joint_names, names)
        self.trained_kp = self._model.actuator_gainprm[self._servos, 0]
        self.trained_cap_nm = self._model.jnt_actfrcrange[self._in_model, 1]

    @property
    def q_rad(self) -> np.ndarray:
        return self._data.qpos[self._in_model]

    @property
    def qd_rad_s(self) -> np.ndarray:
        return self._data.qvel[self._in_model]

    @property
    def external_torque_nm(self) -> np.ndarray:
        return self._data.qfrc_constraint[self._in_model]

    def drive(self, values: ArrayLike) -> None:
        """Targets in radians, or torques in N m after `use_torque`."""
        self._control[self._in_control] = values

    def use_servo(self, kp: np.ndarray, cap_nm: np.ndarray) -> None:
        self._model.actuator_gainprm[self._servos, 0] = kp
        self._model.actuator_biasprm[self._servos, 1] = -kp
        self._model.jnt_actfrcrange[self._in_model] = np.outer(cap_nm, (-1, 1))

    def use_torque(self) -> None:
        self._model.actuator_gainprm[self._servos, 0] = 1
        self._model.actuator_biasprm[self._servos, 1] = 0
        self.drive(0)

    def displace(self, q_rad: np.ndarray) -> None:
        """As if someone had moved the joints by hand."""
        self._data.qpos[self._in_model], self._data.qvel[self._in_model] = q_rad, 0


class Emulator:
    """Public attributes are switches and faults. The host calls every method under its lock."""

    def __init__(self, joints: Joints) -> None:
        self.joints = joints
        self._target_rad = joints.q_rad
        self._retargeted_s = -np.inf

    def fileno(self) -> int | None:
        """What the host should watch for input."""
        return None

    def receive(self, now_s: float) -> None:
        """Called when `fileno` is readable."""

    def step(self, now_s: float, step_s: float) -> None:
        """Called before each step of the physics."""

    def driven_until_s(self) -> float:
        """When the device became safe, or infinity while its motors are live.

        A device that is safe when holding gives the last time that its target changed.
        """
        return self._retargeted_s

    def close(self) -> None:
        pass

    def _retarget(self, target_rad: np.ndarray, now_s: float) -> None:
        if (target_rad != self._target_rad).any():
            self._target_rad, self._retargeted_s = target_rad, now_s
