"""Many simulated worlds, stepped in one call."""

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from eigendex_ros.geometry import WXYZ_FROM_XYZW
from eigendex_ros.learning.envs.settings import PhysicsSettings, Randomization
from eigendex_ros.policy.contract import Contract
from eigendex_ros.shapes import Body
from eigendex_ros.sim.scene import build_model
from eigendex_ros.trials.task import Task


class Worlds:
    """Models of one layout, whose last joint is a free object.

    A state is MuJoCo's: the time, `qpos`, then `qvel`. The accessors take any leading axes.
    """

    def __init__(self, models: list[mujoco.MjModel], threads: int) -> None:
        self._models, self.model = models, models[0]
        self._rollout = Rollout(nthread=threads if threads > 1 else 0)
        self._data = [mujoco.MjData(self.model) for _ in range(threads)]
        self._nq, self._nv = self.model.nq, self.model.nv
        mujoco.set_mju_user_warning(lambda _: None)  # `run` reports them.

    def at_rest(self, q_rad: np.ndarray, object_pose: np.ndarray) -> np.ndarray:
        """States (batch, size) from joint angles in the model's order, and object poses."""
        state = np.zeros((len(object_pose), 1 + self._nq + self._nv))
        state[:, 1 : self._nq - 6] = q_rad
        state[:, self._nq - 6 : self._nq - 3] = object_pose[:, :3]
        state[:, self._nq - 3 : self._nq + 1] = object_pose[:, 3:][:, WXYZ_FROM_XYZW]
        return state

    def run(self, state: np.ndarray, control: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The state after each step of `control` (batch, steps, actuators), and who blew up."""
        models = [self._models[row % len(self._models)] for row in range(len(control))]
        states, _ = self._rollout.rollout(models, self._data, state, control)
        # MuJoCo resets an unstable world, and its clock with it.
        steps = (states[:, -1, 0] - state[:, 0]) / self.model.opt.timestep
        return states, ~(np.abs(steps - control.shape[1]) < 0.5)

    def q_rad(self, state: np.ndarray) -> np.ndarray:
        return state[..., 1 : self._nq - 6]

    def qd_rad_s(self, state: np.ndarray) -> np.ndarray:
        return state[..., 1 + self._nq : -6]

    def object_pose(self, state: np.ndarray) -> np.ndarray:
        return state[..., self._nq - 6 + np.array([0, 1, 2, 4, 5, 6, 3])]

    def object_twist(self, state: np.ndarray) -> np.ndarray:
        """Its velocity in the world's axes, then its turn rate in its own."""
        return state[..., -6:]


def randomized_model(
    contract: Contract,
    task: Task,
    physics: PhysicsSettings,
    spread: Randomization,
    rng: np.random.Generator,
) -> mujoco.MjModel:
    """The model that trials use, with its step and its physical constants changed."""

    def factor(reach: float) -> float:
        return (1 + reach) ** rng.uniform(-1, 1)

    model = build_model(contract, _scaled(task.body, factor(spread.size)), task.furniture)
    mass = factor(spread.mass)
    model.body_mass[-1] *= mass
    model.body_inertia[-1] *= mass
    model.geom_friction[:, 0] *= factor(spread.friction)
    model.actuator_gainprm[:, 0] *= factor(spread.stiffness)
    model.actuator_biasprm[:, 1] = -model.actuator_gainprm[:, 0]
    model.dof_damping[:] *= factor(spread.damping)
    mujoco.mj_setConst(model, mujoco.MjData(model))

    model.opt.tolerance = 1e-4
    if physics.steps_per_tick:
        model.opt.timestep = 1 / (contract.rate_hz * physics.steps_per_tick)
    if physics.cone == "pyramidal":
        model.opt.cone, model.opt.impratio = mujoco.mjtCone.mjCONE_PYRAMIDAL, 1
    elif physics.cone == "elliptic":
        model.opt.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    return model


def _scaled(body: Body, factor: float) -> Body:
    boxes = tuple(
        box.model_copy(
            update={
                key: tuple(factor * x for x in getattr(box, key)) for key in ("center_m", "size_m")
            }
        )
        for box in body.boxes
    )
    return body.model_copy(update={"boxes": boxes})
