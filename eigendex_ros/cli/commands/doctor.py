from dataclasses import asdict
from typing import Annotated

import typer

from eigendex_ros.cli.output import JsonFlag, print_json, print_table

app = typer.Typer()


@app.command()
def doctor(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME:=VALUE]...", help="robot:=RIG policy:=P task:=T pose:=SOURCE"
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check a rig, and a policy against it, without moving anything."""
    from eigendex_ros.nodes.commissioning.doctor import examine
    from eigendex_ros.trials.planning.arguments import split_words

    checks = examine(split_words(words or []))
    if as_json:
        print_json({"checks": [asdict(check) for check in checks]})
    else:
        rows = [("ok" if check.ok else "FAIL", check.name, check.detail) for check in checks]
        print_table(("", "Check", "Detail"), rows)
    raise typer.Exit(0 if all(check.ok for check in checks) else 1)
