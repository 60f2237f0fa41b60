from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.output import JsonFlag, print_json, print_table

app = typer.Typer()


@app.command()
def replay(
    log: Annotated[Path, typer.Argument(help="A trial log.")],
    policy: Annotated[
        Path | None, typer.Option(help="Another policy, to see where it would have differed.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Feed a log through the policy again, and compare the targets."""
    from eigendex_ros.errors import Fault
    from eigendex_ros.trials.analysis.replay import TOLERANCE_RAD, replay_log

    result = replay_log(log, policy)
    steps, differing_s = len(result.time_s), result.differing_s
    worst_rad = result.max_target_error_rad
    if as_json:
        print_json(
            {
                "steps": steps,
                "max_target_error_rad": worst_rad,
                "same_policy": result.same_policy,
                "first_difference_s": float(differing_s[0]) if len(differing_s) else None,
                "joints": result.joints(),
                "moments": result.moments(),
            }
        )
    else:
        print(f"{steps} steps; the targets differ by at most {worst_rad:.2g} rad.")
        if len(differing_s):
            print(f"{len(differing_s)} steps differ, the first at {differing_s[0]:.2f} s.")
            _print_rows(("Joint", "Largest, rad", "At, s", "Mean, rad"), result.joints()[:10])
            header = ("Second", "Worst joint", "Largest, rad", "Mean of all joints, rad")
            _print_rows(header, result.moments())
    if result.same_policy and worst_rad > TOLERANCE_RAD:
        raise Fault(f"the log's own policy does not reproduce it to {TOLERANCE_RAD:g} rad")


def _print_rows(header: tuple[str, ...], rows: list[dict]) -> None:
    print_table(header, [[v if k == "joint" else f"{v:.4g}" for k, v in r.items()] for r in rows])
