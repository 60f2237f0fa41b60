"""The plan file: everything about a study that is fixed before its first trial."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator, model_validator

from eigendex_ros.config import ASSETS, Settings, UserPath, find, lookup, read_document, validate
from eigendex_ros.shapes import Size3
from eigendex_ros.trials.planning.arguments import MAX_TRIALS

Test = Literal["t", "permutation", "sequential"]
Treatment = Literal["count", "zero", "repeat"]
Sha256 = Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")]
Name = Annotated[str, Field(min_length=1, max_length=80)]
Rules = dict[str, float | None]  # Checked against the rules of each task.
MAX_POLICIES, MAX_TASKS = 12, 100


class Outcomes(Settings):
    """How a trial counts: with what it reached, as zero, or not at all and it is run again."""

    dropped: Literal["count", "zero"] = "count"
    stuck: Literal["count", "zero"] = "count"
    time_limit: Literal["count", "zero"] = "count"
    operator_stop: Treatment = "count"
    fault: Treatment = "count"
    incomplete: Treatment = "repeat"  # Also any trial that the end of its run cut short.


class Design(Settings):
    """The part of a plan that names no policy and no file."""

    trials: int = Field(ge=1, le=MAX_TRIALS)  # For each policy on each task.
    seed: int = Field(default=0, ge=0)
    order: Literal["interleaved", "by_task"] = "interleaved"
    blind: bool = True
    test: Test = "t"
    alpha: float = Field(default=0.05, ge=1e-4, le=0.5)
    outcomes: Outcomes = Outcomes()
    unconfirmed: dict[str, str] = Field(default_factory=dict)  # A setting: why it is in doubt.


class PinnedFile(Settings):
    file: str = Field(pattern=r"^[\w.-]+$")
    sha256: Sha256


class BenchmarkTask(Settings):
    """What a task takes from the user's copy of DexToolBench."""

    trajectory: PinnedFile
    mesh: PinnedFile  # Named after its object.
    grasp_box_m: Size3


class TaskEntry(Settings):
    task: str  # A shipped task's name, or a task file.
    name: Name | None = None
    trajectory: UserPath | None = None
    dextoolbench: BenchmarkTask | None = None
    rules: Rules = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> "TaskEntry":
        if self.trajectory and self.dextoolbench:
            raise ValueError("trajectory and dextoolbench are both given, expected at most one")
        return self


class Experiment(Design):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    format_version: int = 1
    name: Name
    policies: dict[Name, UserPath] = Field(min_length=1, max_length=MAX_POLICIES)  # Baseline first.
    tasks: tuple[TaskEntry, ...] = Field(min_length=1, max_length=MAX_TASKS)
    rules: Rules = Field(default_factory=dict)  # For every task.
    dextoolbench: UserPath | None = None

    @field_validator("tasks", mode="before")
    @classmethod
    def _bare_names(cls, tasks: Any) -> Any:
        tasks = [tasks] if isinstance(tasks, str) else tasks
        if not isinstance(tasks, list):
            return tasks
        return [{"task": task} if isinstance(task, str) else task for task in tasks]

    @model_validator(mode="after")
    def _check(self) -> "Experiment":
        if (total := self.trials * len(self.tasks) * len(self.policies)) > MAX_TRIALS:
            raise ValueError(f"{total:,} trials are over the limit of {MAX_TRIALS:,}")
        if len({name.strip().casefold() for name in self.policies}) < len(self.policies):
            raise ValueError("two policies have names that differ only in letter case")
        if not self.dextoolbench and any(task.dextoolbench for task in self.tasks):
            raise ValueError("dextoolbench is missing; expected the folder of your copy")
        return self

    @property
    def design(self) -> Design:
        return Design(**{name: getattr(self, name) for name in Design.model_fields})

    @property
    def folder_name(self) -> str:
        return re.sub(r"[^\w-]+", "-", self.name)


def load_experiment(name_or_path: str | Path) -> tuple[Experiment, Path]:
    """The plan, and the path that its own paths resolve against.

    A shipped plan is read as if it lay in the current folder, where the user's files are.
    """
    path = find("experiments", name_or_path)
    document = read_document(path)
    if isinstance(document, dict) and lookup(document, "name") is None:
        document["name"] = path.stem
    source = Path(path.name) if path.is_relative_to(ASSETS) else path
    return validate(Experiment, document, source), source
