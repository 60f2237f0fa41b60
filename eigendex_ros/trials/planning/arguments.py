"""The `NAME:=VALUE` arguments that launch files, `run` and `evaluate` share."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat

from eigendex_ros.config import UserPath, validate
from eigendex_ros.errors import InputError, unknown
from eigendex_ros.sim.sensors import SensorSettings

Graph = Literal["tool_task", "cube_reorientation"]
MAX_TRIALS = 100_000
_ONLY_FOR: dict[str, Graph] = {
    "trajectory": "tool_task",
    "tolerance_m": "tool_task",
    "hand": "cube_reorientation",
    "tolerance_rad": "cube_reorientation",
}


class Arguments(SensorSettings):
    task: str | None = Field(None, description="A shipped task's name, or a task file.")
    trajectory: UserPath | None = Field(
        None, description="A DexToolBench JSON file; replaces the waypoints and the start pose."
    )
    hand: Literal["allegro", "leap"] = Field("allegro", description="allegro or leap.")
    robot: str = Field("sim", description="sim, a shipped rig's name, or a rig file.")
    policy: UserPath | None = Field(None, description="An exported policy.")
    pose: Literal["camera", "truth", "external"] = Field(
        "camera", description="Where the object's pose comes from: camera, truth or external."
    )
    trials: int = Field(1, ge=1, le=MAX_TRIALS, description="How many trials to run.")
    seed: int = Field(0, ge=0, description="The first trial's seed; each next trial adds one.")
    time_limit_s: PositiveFloat | None = Field(None, description="Replaces the task's limit.")
    tolerance_m: PositiveFloat | None = Field(None, description="Replaces the task's tolerance.")
    tolerance_rad: PositiveFloat | None = Field(None, description="Replaces the task's tolerance.")
    log_dir: UserPath = Field(Path("trials"), description="The folder for logs.")
    experiment: str | None = Field(None, description="A plan file for a blinded comparison.")
    autostart: bool = Field(
        True, description="If false, each trial waits for the operator, as on any real rig."
    )
    record_frames: bool = Field(False, description="Save the cameras' frames beside each log.")
    check_observation: bool = Field(
        True, description="On a rig, refuse to start far outside the policy's training data."
    )
    console: bool = Field(True, description="Serve the operator's page on a loopback port.")
    dry_run: bool = Field(False, description="Run and log everything, but withhold commands.")


def argument_names(graph: str) -> list[str]:
    if graph not in _ONLY_FOR.values():
        raise unknown("kind of trial", graph, dict.fromkeys(_ONLY_FOR.values()))
    names = [name for name in Arguments.model_fields if _ONLY_FOR.get(name, graph) == graph]
    return sorted(names, key=SensorSettings.model_fields.__contains__)  # The usual ones first.


def split_words(words: Iterable[str]) -> dict[str, str]:
    """`NAME:=VALUE` words as a mapping. A later word wins, as in `ros2 launch`."""
    values = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not separator or not value:
            raise InputError(f"expected NAME:=VALUE, got {word!r}")
        values[name.lower()] = value
    return values


def parse_arguments(graph: str, values: Mapping[str, str]) -> Arguments:
    names = argument_names(graph)
    for name in values:
        if name.lower() not in names:
            raise unknown(f"argument of {graph}", name, names)
    _check_storable(*values.values())
    arguments = validate(Arguments, dict(values), "arguments")
    _check_storable(arguments.log_dir.absolute(), arguments.policy, arguments.trajectory)
    if arguments.pose_noise_m or arguments.pose_noise_rad:  # A camera has noise of its own.
        if "pose" in arguments.model_fields_set and arguments.pose != "truth":
            raise InputError(f"pose noise applies to pose:=truth, but pose is {arguments.pose}")
        arguments = arguments.model_copy(update={"pose": "truth"})
    return arguments


def _check_storable(*values: object) -> None:
    """A log holds its arguments as JSON, which has no place for a name's undecodable bytes."""
    for text in map(str, values):
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"{text!a} is not UTF-8; rename it, or use a UTF-8 locale") from None
