"""The end of a run of a study: what remains, or the comparison and its files."""

import itertools
from pathlib import Path

from eigendex_ros.files import write_whole
from eigendex_ros.trials.planning.plan import Plan
from eigendex_ros.trials.study import exports
from eigendex_ros.trials.study.comparison import Comparison, compare
from eigendex_ros.trials.study.folder import StudyFolder, lock_study
from eigendex_ros.trials.study.from_logs import study_results
from eigendex_ros.trials.study.progress import Progress, wait_for_writers
from eigendex_ros.trials.study.tables import format_comparison


def decided(plan: Plan) -> bool:
    """Whether the plan's stopping rule says that no further trial is needed."""
    return _decided(StudyFolder(plan.arguments.log_dir))


def _decided(folder: StudyFolder) -> bool:
    sequential = folder.study.design.test == "sequential"
    return sequential and compare(study_results(Progress(folder))).decided


def closing_text(plan: Plan) -> str:
    """Ends the study if no trial remains, which opens its key."""
    folder = StudyFolder(plan.arguments.log_dir)
    progress = Progress(folder)
    progress.save_roll()
    if not folder.end:
        if not progress.remaining:
            folder.finish()
        elif _decided(folder):
            folder.finish("the sequential test decided, as the plan allows")
        else:
            return status_text(progress)
    return _results_text(folder)


def end_early(path: Path, reason: str) -> str:
    """Ends the study where it stands. The anytime-valid test then replaces the planned one."""
    StudyFolder(path)  # Refuses any other folder before a lock file is made in it.
    lock_study(path)
    wait_for_writers(path)
    folder = StudyFolder(path)
    if not folder.end:
        progress = Progress(folder)
        progress.save_roll()
        folder.finish(reason if progress.remaining else "")
    return _results_text(folder)


def status_text(progress: Progress) -> str:
    folder, left = progress.folder, len(progress.remaining)
    aside = len(progress.attempts) + len(progress.missing) - len(progress.counted)
    text = f"Study in {folder.path}: {len(progress.counted)} of {folder.study.size} trials count"
    text += f", {aside} set aside" * bool(aside)
    if folder.end:
        return f"{text}. It has ended."
    then = "go on" if left else "open the key and write the report"
    return f"{text}, {left} to run. Run the study's command again to {then}."


def _results_text(folder: StudyFolder) -> str:
    comparison = compare(study_results(Progress(folder)))
    out = _write_results(folder.path, comparison)
    return (
        f"{format_comparison(comparison)}\n\nReport: {out / 'report.html'}\n"
        "Beside it: table.tex, table.md, table.csv and trials.csv."
    )


def _write_results(study: Path, comparison: Comparison) -> Path:
    """Into the first results folder in which nothing would be replaced."""
    from eigendex_ros.trials.study.report import render_report  # Matplotlib is slow to import.

    makers = {
        "report.html": render_report,
        "table.tex": exports.latex,
        "table.md": exports.markdown,
        "table.csv": exports.summary_csv,
        "trials.csv": exports.trials_csv,
    }
    files = {name: make(comparison).encode() for name, make in makers.items()}
    for number in itertools.count(1):
        out = study / ("results" + f"-{number}" * (number > 1))
        if all((out / n).read_bytes() == data for n, data in files.items() if (out / n).exists()):
            break
    for name, data in files.items():
        write_whole(out / name, data, overwrite=True)
    return out
