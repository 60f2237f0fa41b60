"""Finds where a cube rests in a new hand, by dropping it there."""

import mujoco
import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.policy.contract import Contract
from eigendex_ros.robot import all_angles
from eigendex_ros.sim.world import World
from eigendex_ros.trials.task import Cube, CubeRules, CubeTask

DROPS = 6  # At each place.
_ALONG_M = (-0.04, -0.025, -0.01, 0.005, 0.02)  # From the knuckles, towards the fingertips.
_BEST_ALONG_M = 0.015  # As on the Allegro: on the first bones, where fingers can turn it.
_ACROSS_M = (-0.012, 0.0, 0.012)
_FALLEN_M = 0.07  # Below where it started or rested.
_AIR_M = 0.004


def place_cube(contract: Contract, cube: Cube, knuckles_m: np.ndarray) -> tuple[CubeTask, int]:
    """The task whose start keeps the cube most often and nearest the fingers, and how often."""
    task = CubeTask(
        name=f"cube-{contract.name}",
        robot=contract.robot,
        cube=cube,
        start_position_m=(0, 0, 0),
        goal_position_m=(0, 0, 0),
    )
    world, rng, found = World(contract, task.body, ()), np.random.default_rng(0), []
    middle_m = knuckles_m[1:].mean(axis=0)
    across = np.array([*(knuckles_m[1] - knuckles_m[-1])[:2], 0])
    across /= np.linalg.norm(across) or 1
    along = np.cross(across, (0, 0, 1))
    along *= np.sign(along @ (middle_m - knuckles_m[0]))
    for place_m in (middle_m + a * along + b * across for a in _ALONG_M for b in _ACROSS_M):
        start_m = _just_clear(world, contract.start_rad, place_m)
        trial, rests_m = task.model_copy(update={"start_position_m": start_m}), []
        for _ in range(DROPS):
            world.reset(contract.start_rad, trial.draw_start_pose(rng))
            if world.object_pose[2] > start_m[2] - _FALLEN_M:
                rests_m.append(world.object_pose[:3])
        if rests_m:
            away_m = np.linalg.norm(rests_m - (middle_m + _BEST_ALONG_M * along), axis=1).mean()
            found.append((-len(rests_m), away_m, start_m, rests_m))
    if not found:
        raise InputError(
            f"a cube of {cube.size_m:g} m falls off {contract.name} wherever it is put; the palm "
            "must face up (+z), and have shapes"
        )
    *_, start_m, rests_m = min(found, key=lambda place: place[:2])
    rest_m = np.median(rests_m, axis=0)
    rules = CubeRules(
        drop_below_m=round(float(rest_m[2]) - _FALLEN_M, 3),
        drop_distance_m=round(float(np.linalg.norm(rest_m)) + 0.15, 3),
    )
    places = {"start_position_m": start_m, "goal_position_m": rest_m}
    rounded = {key: tuple(point_m.round(4).tolist()) for key, point_m in places.items()}
    return task.model_copy(update=rounded | {"rules": rules}), len(rests_m)


def _just_clear(world: World, q_rad: np.ndarray, place_m: np.ndarray) -> np.ndarray:
    """The lowest point above `place_m` where a level cube is free of the hand, however turned."""
    model, data = world.model, world.data
    data.qpos[world.joint_ids] = q_rad
    data.qpos[:-7] = all_angles(model, data.qpos[model.actuator_trnid[:, 0]])
    point_m = place_m.copy()
    for half_yaw_rad in np.radians(np.arange(0, 90, 15) / 2):
        for _ in range(100):
            data.qpos[-7:] = [*point_m, np.cos(half_yaw_rad), 0, 0, np.sin(half_yaw_rad)]
            mujoco.mj_fwdPosition(model, data)
            if not (data.contact.geom == model.ngeom - 1).any():
                break
            point_m[2] += _AIR_M / 2
    return point_m + np.array([0, 0, _AIR_M])
