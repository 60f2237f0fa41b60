from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def repair(
    log: Annotated[Path, typer.Argument(help="A log that a crash left open.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The copy to write.")],
) -> None:
    """Copy a crashed trial's log into one that any MCAP reader opens."""
    from eigendex_ros.trials.log.repair import repair_log

    score = repair_log(log, output)
    print(f"Wrote {output}: {score.duration_s:.1f} s, {score.outcome}.")
