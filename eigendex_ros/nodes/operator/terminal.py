"""Live progress and the closing table."""

import sys
from contextlib import suppress

from eigendex_ros.text import printable
from eigendex_ros.trials.analysis.score import TrialScore, annotated
from eigendex_ros.trials.analysis.score_table import format_progress, format_scores
from eigendex_ros.trials.planning.plan import Trial
from eigendex_ros.trials.task import ToolTask


class Terminal:
    """Redraws one line on a terminal. A pipe, as under `ros2 launch`, gets a line at times."""

    def __init__(self, trials: int) -> None:
        self._trials = trials
        self._redraw = sys.stdout.isatty()
        self._every_s = 0.2 if self._redraw else 2.0
        self._next_s = 0.0

    def say(self, text: str, end: str = "\n") -> None:
        with suppress(OSError):  # A closed terminal must not keep a log from being closed.
            print(("\r\x1b[K" if self._redraw else "") + text, end=end, flush=True)

    def progress(self, trial: Trial, time_s: float, reached: int) -> None:
        if time_s >= self._next_s:
            self._next_s += self._every_s
            task = trial.task
            waypoints = len(task.trajectory.goals) if isinstance(task, ToolTask) else None
            line = f"{self._title(trial)} {time_s:5.1f} s, {format_progress(reached, waypoints)}"
            self.say(line, end="" if self._redraw else "\n")

    def result(self, trial: Trial, score: TrialScore) -> None:
        self._next_s = 0.0
        progress = format_progress(score.reached, score.waypoints)
        self.say(f"{self._title(trial)} {score.outcome} after {score.duration_s:.1f} s, {progress}")

    def finish(self, scores: list[TrialScore]) -> None:
        self.say(f"\n{format_scores(annotated(scores))}" if scores else "No trial was run.")

    def _title(self, trial: Trial) -> str:
        code = f", code {trial.id}" if trial.study else ""
        return f"Trial {trial.number}/{self._trials} ({printable(trial.task.name)}{code}):"
