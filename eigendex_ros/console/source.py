"""What the page can ask of a run or a log. Nothing here has room for a policy's identity."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol

import numpy as np

from eigendex_ros.config import Settings
from eigendex_ros.trials.log.records import Records

if TYPE_CHECKING:
    from eigendex_ros.console.trial_list import TrialList

REQUESTS = ("stop", "start", "home", "release", "rearm", "dropped", "tracker_failed", "quit")


class Query(Settings):
    time_s: float = 0.0  # Into a log; a run has only the present.


class Annotation(Settings):
    kind: Literal["note", "void"]
    trial: int
    text: str


@dataclass(frozen=True)
class Reply:
    result: Literal["done", "refused", "undelivered"]
    message: str


@dataclass(frozen=True)
class NodeHealth:
    name: str
    level: Literal["ok", "warning", "error"]
    message: str
    values: dict[str, Any]


@dataclass(frozen=True)
class Overview:
    phase: str
    trial: int
    trials: int
    prompt: str = ""
    requests: list[str] = field(default_factory=list)
    health: list[NodeHealth] = field(default_factory=list)


@dataclass(frozen=True)
class Progress:
    time_s: float
    reached: int
    error: float  # To the goal, in the unit of the scene's tolerance.

    @classmethod
    def at(cls, referee: Records, tick: int) -> "Progress":
        time_s, reached, error = (referee[key][tick] for key in ("time_s", "reached", "error"))
        return cls(float(time_s), int(reached), float(error))


@dataclass(frozen=True)
class State:
    """One moment. Poses are in the robot frame, and None where nothing is known."""

    scene: str  # The trial's id; when it changes, the page asks for the scene again.
    overview: Overview
    trials_revision: str  # Likewise for the list of trials.
    links: np.ndarray
    object: np.ndarray | None
    goal: np.ndarray | None
    progress: Progress | None
    stale: list[str] = field(default_factory=list)  # Of robot, object and camera; drawn faded.
    ghost: np.ndarray | None = None
    picture: int | None = None  # Changes with each of the camera's pictures.


class Source(Protocol):
    """Called from many threads."""

    trials: "TrialList"

    def scene(self) -> dict[str, Any]: ...
    def state(self, query: Query) -> State: ...
    def picture(self) -> bytes: ...
    def request(self, name: str) -> Reply: ...
