"""Tunes the teacher's grasps in simulation with an evolution strategy.

A grasp set by eye lifts a tool but mostly drops it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from eigendex_ros.config import Settings
from eigendex_ros.errors import InputError
from eigendex_ros.geometry import perturb_pose, pose_to_matrix, transform_points
from eigendex_ros.learning.tool.arm import ARM
from eigendex_ros.learning.tool.grasp import Grasp, Grasps
from eigendex_ros.learning.tool.scenes import NO_DISTURBANCES, Scenes
from eigendex_ros.learning.tool.teacher import RAISED_ABOVE_M, Teacher

_STEP = {"point_m": 0.005, "towards_head_m": 0.008, "tilt_rad": 0.06, "closing_lead": 0.03}
_STEP |= {"sink": 0.1, "spread_rad": 0.06}
_JOINT_STEP_RAD = 0.16
_MAX_DRAWS = 2000
_HURRY = 4.0
_CREEP = 4.0  # Softer friction, so that a tool that would slowly creep out does so in seconds.
_GRASP_TICKS, _CARRY_TICKS = 300, 200
_AIM_M, _AIM_RAD = 0.003, 0.03  # How far off a student may place the hand.
_HANDLE_ENDS_M = np.array([[0.1, 0, 0], [-0.1, 0, 0]])  # The goal rule barely minds roll.
_SLIP_M = 0.025
_COST_PER_NM = 0.005


class SearchSettings(Settings):
    generations: PositiveInt = 40
    population: int = Field(default=32, ge=4, multiple_of=2)
    episodes: PositiveInt = 6  # For each candidate; all candidates get the same ones.
    step: PositiveFloat = 1.0


def search(
    scenes: Scenes,
    start: Grasp,
    raised: bool,
    settings: SearchSettings,
    rng: np.random.Generator,
) -> Iterator[tuple[Grasp, float]]:
    """Yields the mean grasp after each generation, and that generation's mean score.

    `scenes` has a row for each episode of each candidate.
    """
    fields = start.model_dump()
    size = sum(1 for _ in _numbers(fields))
    mean = np.zeros(size)
    ranks = np.arange(1, settings.population + 1)
    weights = np.log(ranks.mean() / ranks).clip(min=0)  # CMA-ES's: the better half, by rank.
    for shrink in np.geomspace(1, 0.4, settings.generations):
        half = settings.step * shrink * rng.normal(size=(settings.population // 2, size))
        candidates = mean + np.vstack([half, -half])
        grasps = [Grasp(**_moved(fields, iter(candidate))) for candidate in candidates]
        scores = score_grasps(scenes, grasps, raised, rng)
        mean = np.average(candidates[np.argsort(-scores)], axis=0, weights=weights)
        yield Grasp(**_moved(fields, iter(mean))), float(scores.mean())


def score_grasps(
    scenes: Scenes, grasps: Sequence[Grasp], raised: bool, rng: np.random.Generator
) -> np.ndarray:
    """1 for a grasp in which no tool moves, from first touch to the end of a fast carry."""
    size = len(scenes.q_rad)
    episodes = size // len(grasps)
    seeds = list(islice(_seeds(scenes, raised, rng), episodes))
    for row, seed in enumerate(seeds * len(grasps)):
        scenes.reset(row, seed, NO_DISTURBANCES, _HURRY)
        scenes.worlds[row].model.opt.impratio /= _CREEP
    shift, turn = np.tile(rng.normal(size=(2, episodes, 3)), (1, len(grasps), 1))
    pairs = [Grasps(low=grasp, raised=grasp) for grasp in grasps for _ in range(episodes)]
    teacher = Teacher(scenes.pipeline.contract, pairs)
    touched_m, lifted_m = np.zeros((2, size, 2, 3))
    held, carried, torque_nm = np.zeros((3, size))
    while not scenes.lost.all():
        aimed_pose = perturb_pose(scenes.tool_pose, _AIM_M * shift, _AIM_RAD * turn)
        aimed = replace(scenes.signals(), object_pose=aimed_pose)
        advice = teacher.advise(aimed, scenes.head_m)
        T_robot_hand = pose_to_matrix(aimed.link_poses[:, teacher.hand_link])
        ends_m = transform_points(scenes.tool_pose, _HANDLE_ENDS_M)
        in_hand_m = (ends_m - T_robot_hand[:, None, :3, 3]) @ T_robot_hand[:, :3, :3]
        untouched = (advice.closure < 0.15) & (carried == 0)
        touched_m[untouched], lifted_m[carried == 0] = in_hand_m[untouched], in_hand_m[carried == 0]
        # Drawing the handle into the hand is harmless, but turning it costs reach.
        turned_m = np.linalg.norm(np.diff(in_hand_m - touched_m, axis=1)[:, 0], axis=-1) / 2
        slip_m = (turned_m + np.linalg.norm(in_hand_m - lifted_m, axis=-1).max(-1)) / 2
        carrying = advice.carrying & ~scenes.lost
        held += carrying / (1 + (slip_m / _SLIP_M) ** 2)
        carried += carrying
        scenes.lost |= np.where(carried > 0, ~carrying, scenes.age > _GRASP_TICKS)
        scenes.lost |= carried == _CARRY_TICKS
        scenes.step(advice.action, advice, rng)
        grasping = ~scenes.lost & (carried < 10) & (advice.approach_error_m < 0.03)
        for row in np.flatnonzero(grasping).tolist():
            pressing_nm = np.abs(scenes.worlds[row].data.qfrc_constraint[ARM]).max()
            torque_nm[row] = max(torque_nm[row], pressing_nm)
    scores = held / _CARRY_TICKS * (carried / _CARRY_TICKS) - _COST_PER_NM * torque_nm
    return scores.reshape(len(grasps), episodes).mean(1)


def _seeds(scenes: Scenes, raised: bool, rng: np.random.Generator) -> Iterator[int]:
    """Of episodes whose handle comes to rest at this grasp's kind of height."""
    for seed in rng.integers(1 << 62, size=_MAX_DRAWS):
        scenes.reset(0, seed, NO_DISTURBANCES, _HURRY)
        if (scenes.tool_pose[0, 2] > RAISED_ABOVE_M) == raised:
            yield seed
    raise InputError(f"too few of these tools lie with a {'raised' if raised else 'low'} handle")


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers(item)
    else:
        yield value


def _moved(value: Any, moves: Iterator[float], step: float = _JOINT_STEP_RAD) -> Any:
    """Nested fields, each number moved by the next of `moves` times its field's step."""
    if isinstance(value, dict):
        return {key: _moved(item, moves, _STEP.get(key, step)) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(_moved(item, moves, step) for item in value)
    return round(float(value + step * next(moves)), 4)
