"""`eigendex optimize`: sampling trajectory optimisation, with a choice of noise."""

from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.job_options import (
    CLUSTER_TIMEOUT_S,
    ClusterAddress,
    ClusterTimeout,
    one_thread_a_job,
)
from eigendex_ros.cli.output import JsonFlag, print_json, print_table

app = typer.Typer()


@app.command()
def optimize(
    config: Annotated[str, typer.Argument(help="A shipped config's name, or a config file.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A new folder.  [default: runs/CONFIG]")
    ] = None,
    hand: Annotated[
        list[str] | None, typer.Option(help="Replaces the config's hands; may be repeated.")
    ] = None,
    prior: Annotated[
        list[str] | None, typer.Option(help="One for each --hand.  [default: of the same name]")
    ] = None,
    threads: Annotated[
        int | None,
        typer.Option(min=1, max=1024, help="Cores to use on this machine.  [default: all]"),
    ] = None,
    cluster: ClusterAddress = None,
    cluster_timeout: ClusterTimeout = CLUSTER_TIMEOUT_S,
    json: JsonFlag = False,
) -> None:
    """Find a hand's motion for a grasp-and-move task."""
    one_thread_a_job()
    from eigendex_ros.config import find, validate
    from eigendex_ros.errors import InputError
    from eigendex_ros.jobs import Cluster, usable_cores
    from eigendex_ros.learning.optimizer import run
    from eigendex_ros.learning.optimizer.settings import HandSource

    hands, priors = hand or [], prior or hand or []
    if len(hands) != len(priors):
        raise InputError(
            f"expected one --prior for each --hand, got {len(priors)} for {len(hands)}"
        )
    sources = [
        validate(HandSource, {"hand": name, "prior": {"folder": folder}}, f"--hand {name}")
        for name, folder in zip(hands, priors, strict=True)
    ]
    path = find("training", config)
    remote = None if cluster is None else Cluster(cluster, cluster_timeout)
    folder = out or Path("runs") / path.stem
    result = run.optimize(path, folder, sources, threads or usable_cores(), remote)
    if json:
        print_json(result)
        return
    print_table(
        ("hand", "noise", "runs", "cost (95% interval)", "minus joint_space"),
        (
            (
                name,
                noise,
                row["n"],
                _estimate(row["mean"], row["interval"]),
                _estimate(row.get("difference"), row.get("difference_interval")),
            )
            for name, by_noise in result["summary"].items()
            for noise, row in by_noise.items()
        ),
    )
    print(f"\nwrote {result['folder']}")


def _estimate(mean: float | None, interval: list[float] | None) -> str | None:
    if mean is None:
        return None
    return f"{mean:.4f}" + (f" ({interval[0]:.4f} to {interval[1]:.4f})" if interval else "")
