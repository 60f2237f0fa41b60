"""A run, resolved and checked: which trials, with which tasks and policies, logged where."""

import re
import secrets
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, JsonValue

from eigendex_ros.config import Settings
from eigendex_ros.policy.contract import Contract
from eigendex_ros.trials.planning.arguments import Arguments
from eigendex_ros.trials.task import Task

AnyTask = Annotated[Task, Field(discriminator="kind")]


class PolicyName(Settings):
    name: str
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    contract: str


HIDDEN = PolicyName(name="hidden", sha256="0" * 64, contract="hidden")


class StudyTag(Settings):
    """A trial's place in a study."""

    id: str
    slot: int = Field(ge=1)
    attempt: int = Field(ge=1)
    blind: bool

    @property
    def code(self) -> str:
        return f"{self.id}-{self.slot:03d}" + f"-{self.attempt}" * (self.attempt > 1)


class PlannedPolicy(Settings):
    name: str
    sha256: str
    contract: Contract


class Slot(Settings):
    """One trial of a plan, with its task and policy as indices."""

    task: int = 0
    policy: int = 0
    seed: int
    study: StudyTag | None = None


@dataclass(frozen=True)
class Trial:
    id: str
    number: int  # From 1.
    task: Task
    policy: PlannedPolicy
    seed: int
    log: Path
    study: StudyTag | None = None

    @property
    def contract(self) -> Contract:
        return self.policy.contract

    @property
    def start_pose(self) -> np.ndarray:
        return self.task.draw_start_pose(np.random.default_rng([self.seed, 1]))

    def sensor_rng(self) -> np.random.Generator:
        """A stream of its own, so that noise changes neither the start pose nor the goals."""
        return np.random.default_rng([self.seed, 2])


class Plan(Settings):
    run_id: str = Field(default_factory=lambda: new_run_id())
    study: str | None = None  # Its id. The study's folder is then `arguments.log_dir`.
    arguments: Arguments
    tasks: tuple[AnyTask, ...]
    policies: tuple[PlannedPolicy, ...]
    slots: tuple[Slot, ...]
    rig: dict[str, JsonValue] | None = None  # The resolved rig file; None in simulation.

    def trial(self, number: int) -> Trial:
        slot = self.slots[number - 1]
        task, policy = self.tasks[slot.task], self.policies[slot.policy]
        trial_id = slot.study.code if slot.study else f"{self.run_id}_{number:03d}"
        label = re.sub(r"[^\w-]+", "-", task.name)[:40]
        log = self.arguments.log_dir / f"{trial_id}_{label}.mcap"
        return Trial(trial_id, number, task, policy, slot.seed, log, slot.study)


def utc_now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def new_run_id() -> str:
    """Sorts by time, and cannot collide with another run's, even after a clock step."""
    return f"{datetime.now(timezone.utc):%Y%m%dT%H%M%SZ}_{secrets.token_hex(3)}"
