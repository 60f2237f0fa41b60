"""`eigendex train`: PPO or distillation, as the config's `method` says."""

from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.output import JsonFlag, print_json, stdout_to_stderr

app = typer.Typer()
_TRAINERS = {
    "ppo": "eigendex_ros.learning.ppo.train",
    "distill": "eigendex_ros.learning.tool.distill",
}


@app.command()
def train(
    config: Annotated[str, typer.Argument(help="A shipped config's name, or a config file.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The run's folder.  [default: runs/CONFIG]")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run in that folder.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Train a policy, and export it."""
    import importlib

    from eigendex_ros.config import find, lookup, read_document
    from eigendex_ros.errors import InputError

    path = find("training", config)
    method = lookup(read_document(path), "method")
    if (module := _TRAINERS.get(str(method).strip().lower())) is None:
        raise InputError(f"{path}: method is {method!r}, expected {' or '.join(_TRAINERS)}")
    try:
        trainer = importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"{error}; training needs: pip install 'eigendex_ros[train]'") from None
    with stdout_to_stderr():  # Libraries print as they train.
        result = trainer.train(path, out or Path("runs") / path.stem, resume)
    if not result:  # Under torchrun, only the first process reports.
        return
    if json:
        print_json(result)
    else:
        print("\n".join(f"{key}: {value}" for key, value in result.items()))
