"""Trials as rows, whether they came from logs or from a table."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import inf

from eigendex_ros.trials.study.experiment import Test
from eigendex_ros.trials.study.folder import StudyFolder
from eigendex_ros.trials.study.logged import LoggedTrial

# A group with such a name is the baseline, wherever it stands.
_BASELINES = ("baseline", "control", "joint_space", "joint-space", "joint space")


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    bounds: tuple[float, float]
    percent: float = 0  # If not 0, a value times this is shown as a percentage.

    def show(self, value: float | None, sign: str = "") -> str:
        return "-" if value is None else f"{value * (self.percent or 1):{sign}.2f}"

    @property
    def heading(self) -> str:
        return self.label + ", %" * bool(self.percent)


METRICS = {
    "task_progress": Metric("task_progress", "Task progress", (0, 1), 100),
    "consecutive_successes": Metric("consecutive_successes", "Consecutive successes", (0, inf)),
    "progress_pct": Metric("progress_pct", "Task progress", (0, 100), 1),
    "duration_s": Metric("duration_s", "Duration, s", (0, inf)),
}


@dataclass(frozen=True)
class Row:
    trial: str
    group: str
    task: str
    value: float | None  # None only where the trial is set aside.
    block: str = ""  # Trials of one task and block are matched.
    outcome: str = ""
    reason: str = ""
    duration_s: float | None = None
    goals: float | None = None
    roughness_rad_s2: float | None = None
    set_aside: str = ""
    notes: tuple[str, ...] = ()
    logged: LoggedTrial | None = None


@dataclass(frozen=True)
class Results:
    rows: list[Row]  # In running order, where that is known.
    groups: list[str]  # The baseline first.
    tasks: list[str]
    metric: Metric
    paired: bool
    test: Test = "t"
    alpha: float = 0.05
    status: str = ""
    study: StudyFolder | None = None
    remarks: list[str] = field(default_factory=list)

    @property
    def hidden(self) -> bool:
        """Groups are then aliases, and no single trial may be shown with its group."""
        return bool(self.study and self.study.hidden)

    @property
    def counted(self) -> list[Row]:
        return [row for row in self.rows if not row.set_aside]

    @property
    def logged(self) -> list[LoggedTrial]:
        return [row.logged for row in self.rows if row.logged]

    def group_shown(self, row: Row) -> str:
        return "hidden" if self.hidden else row.group


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(dict.fromkeys(names), key=lambda name: name.lower() not in _BASELINES)


def whole_blocks(rows: list[Row], groups: int, reason: str) -> list[Row]:
    """Sets aside the trials whose block lacks a group."""
    members: dict[tuple[str, str], set[str]] = {}
    for row in rows:
        if not row.set_aside:
            members.setdefault((row.task, row.block), set()).add(row.group)
    return [
        row
        if row.set_aside or len(members[row.task, row.block]) == groups
        else replace(row, set_aside=reason)
        for row in rows
    ]
