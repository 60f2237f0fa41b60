"""Finds a hand's encoder offsets from readings taken while it is held in known postures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import Field

from eigendex_ros.config import Settings, load, validate
from eigendex_ros.errors import InputError, unknown
from eigendex_ros.perception.calibration.joint_offsets import Angle, JointOffsets
from eigendex_ros.perception.calibration.result import Result
from eigendex_ros.perception.calibration.sample_set import SampleSet
from eigendex_ros.robot import Robot
from eigendex_ros.text import table

MIN_READINGS = 3
MAX_SPREAD_RAD = np.radians(5)


class Posture(Settings):
    instruction: str
    q_rad: dict[str, Angle] = Field(min_length=1)


class _Postures(Settings):
    format_version: int = 1
    postures: tuple[Posture, ...] = Field(min_length=1, max_length=50)


def load_postures(path: Path | None, robot: Robot, joints: Sequence[str]) -> tuple[Posture, ...]:
    """A file's postures for these joints, or else the flat hand."""
    if path is None:
        lower_rad, upper_rad = robot.limits_rad.T
        # The Allegro's first thumb joint cannot reach zero, and its stop differs between versions.
        reached = np.array(robot.joint_names)[(lower_rad <= 0) & (upper_rad >= 0)]
        q_rad = {name: 0.0 for name in joints if name in reached}
        instruction = "Hold every finger and the thumb straight, with each joint at its zero."
        return (Posture(instruction=instruction, q_rad=q_rad),)
    postures = load(_Postures, path).postures
    for name in (name for posture in postures for name in posture.q_rad if name not in joints):
        raise unknown(f"joint in {path}:", name, joints)
    return postures


def calibrate_joints(samples: SampleSet, least_rad: float) -> Result[JointOffsets]:
    """Offsets below `least_rad` become 0: a hand held by eye is no better than its encoders."""
    errors_rad: dict[str, list[float]] = {}
    pairs = zip(samples.column("q_rad"), samples.column("reference_rad"), strict=True)
    for number, (q_rad, reference_rad) in enumerate(pairs, 1):
        for name, angle_rad in reference_rad.items():
            if name not in q_rad:
                raise InputError(f"sample {number} has a reference for {name}, but no reading")
            errors_rad.setdefault(name, []).append(q_rad[name] - angle_rad)
    if not errors_rad:
        raise InputError("no sample has a joint in its reference_rad")

    offsets_rad, spread_rad, rows = {}, {}, []
    for name, readings in errors_rad.items():
        if len(readings) < MIN_READINGS:
            raise InputError(f"{name} has {len(readings)} readings, expected {MIN_READINGS}")
        mean_rad, spread_rad[name] = float(np.mean(readings)), float(np.std(readings, ddof=1))
        if spread_rad[name] > MAX_SPREAD_RAD:
            raise InputError(
                f"the offset of {name} varies by {np.degrees(spread_rad[name]):.0f} degrees, "
                f"expected at most {np.degrees(MAX_SPREAD_RAD):.0f}: it was not held in the "
                "posture, or its direction or scale is wrong"
            )
        offsets_rad[name] = mean_rad if abs(mean_rad) >= least_rad else 0.0
        degrees = np.degrees([mean_rad, spread_rad[name], offsets_rad[name]])
        rows.append([name, *(f"{value:.1f}" for value in degrees)])
    values = {"robot": samples.robot, "serial": samples.serial, "offsets_rad": offsets_rad}
    file = validate(JointOffsets, values | {"spread_rad": spread_rad}, "the result")
    summary = table(["joint", "measured (deg)", "deviation", "stored"], rows)
    if others := [name for name in samples.column("q_rad")[0] if name not in offsets_rad]:
        summary += f"\nIn no posture, so not calibrated: {', '.join(others)}"
    return Result(file, summary)
