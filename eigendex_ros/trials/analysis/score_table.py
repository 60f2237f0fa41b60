"""Scores as text for the terminal."""

from collections.abc import Sequence

from eigendex_ros.text import printable, table
from eigendex_ros.trials.analysis.score import TrialScore, summarize


def format_progress(reached: int, waypoints: int | None) -> str:
    if waypoints:
        return f"{reached}/{waypoints} waypoints ({reached / waypoints:.0%})"
    return f"{reached} goal{'s' * (reached != 1)}"


def format_scores(scores: Sequence[TrialScore]) -> str:
    """The table that ends `run`, `evaluate` and `score`."""
    rows = [
        (
            s.task,
            s.seed,
            s.outcome,
            format_progress(s.reached, s.waypoints),
            f"{s.duration_s:.1f} s",
            s.log,
        )
        for s in scores
    ]
    lines = [table(("Task", "Seed", "Outcome", "Score", "Time", "Log"), rows), ""]
    lines += [f"{s.log.name}: {s.outcome}: {s.reason}" for s in scores if s.outcome == "fault"]
    lines += [f"{s.log.name}: not counted: {s.set_aside}" for s in scores if s.set_aside]
    lines += [f"{s.log.name}: counts as zero, by the plan" for s in scores if s.counts_as_zero]
    lines += [f"{s.log.name}: note: {note}" for s in scores for note in s.notes]
    lines += sorted({f"Re-scored with {s.rescored}." for s in scores if s.rescored})
    lines[2:] = map(printable, lines[2:])
    means = [
        (
            group["task"],
            group["policy"],
            group["n"],
            f"{group['mean']:.1%} progress"
            if group["metric"] == "task_progress"
            else f"{group['mean']:.2f} consecutive successes",
            ", ".join(f"{count} {outcome}" for outcome, count in group["outcomes"].items()),
        )
        for group in summarize(scores)["groups"]
    ]
    return "\n".join([*lines, table(("Task", "Policy", "Trials", "Mean", "Outcomes"), means)])
