from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    name="study", help="Plan a study, and void or annotate trials.", no_args_is_help=True
)
Log = Annotated[Path, typer.Argument(help="A trial log.")]
Folder = Annotated[Path, typer.Argument(help="The study's folder.")]
Reason = Annotated[str, typer.Option(help="Why; it is shown in every table and report.")]


@app.command()
def new(
    template: Annotated[
        str, typer.Argument(help="example, paper-tools or paper-cube.")
    ] = "example",
    output: Annotated[Path, typer.Option("--output", "-o", help="The file.")] = Path("plan.yaml"),
) -> None:
    """Copy a shipped plan file, to edit."""
    from eigendex_ros.config import find
    from eigendex_ros.errors import InputError
    from eigendex_ros.files import write_whole

    if output.exists():
        raise InputError(f"{output} already exists; choose another name")
    write_whole(output, find("experiments", template).read_bytes())
    print(f"Wrote {output}. Edit it, then pass experiment:={output} to run or evaluate.")


@app.command()
def size(
    effect: Annotated[float, typer.Option(help="The difference between the means to find.")],
    sd: Annotated[float, typer.Option(help="The standard deviation of one policy's scores.")],
    tasks: Annotated[int, typer.Option(min=1)] = 1,
    policies: Annotated[int, typer.Option(min=2)] = 2,
    alpha: Annotated[float, typer.Option(min=1e-4, max=0.5)] = 0.05,
) -> None:
    """Say how many trials an effect needs, taking matched trials as uncorrelated."""
    from math import comb, isfinite, sqrt

    from eigendex_ros.errors import InputError
    from eigendex_ros.trials.study.statistics import POWER, trials_needed

    level, finite = alpha / comb(policies, 2), isfinite(effect + sd)
    needed = trials_needed(effect, sd * sqrt(2), tasks, True, level) if finite else None
    if needed is None:
        raise InputError(
            f"expected sd above 0 and an effect over 0.2% of it; got {sd} and {effect}"
        )
    print(f"{needed:,} trials of each policy on each task give {POWER:.0%} power.")


@app.command()
def status(folder: Folder) -> None:
    """Say how many trials remain, and nothing about their scores."""
    from eigendex_ros.trials.study.closing import status_text
    from eigendex_ros.trials.study.folder import StudyFolder
    from eigendex_ros.trials.study.progress import Progress

    print(status_text(Progress(StudyFolder(folder))))


@app.command()
def void(log: Log, reason: Reason) -> None:
    """Take a trial out of the means. It stays on record, and an open study runs it again."""
    from eigendex_ros.text import printable
    from eigendex_ros.trials.study.notes import void_trial

    print(printable(f"{log.name}: {void_trial(log, reason)}"))


@app.command()
def note(log: Log, text: str) -> None:
    """Add a note to a trial."""
    from eigendex_ros.text import printable
    from eigendex_ros.trials.study.notes import add_note

    print(printable(f"{log.name}: note: {add_note(log, text)}"))


@app.command()
def end(folder: Folder, reason: Reason) -> None:
    """End a study before its last trial, for good: open its key and write its report."""
    from eigendex_ros.errors import InputError
    from eigendex_ros.trials.study.closing import end_early

    if not reason.strip():
        raise InputError("ending a study early needs a reason")
    print(end_early(folder, reason.strip()))
