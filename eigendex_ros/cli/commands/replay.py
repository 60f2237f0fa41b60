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
    from eigendex_ros.trials.replay import TOLERANCE_RAD, replay_log

    result = replay_log(log, policy)
    size_rad, worst_rad = abs(result.error_rad), result.max_target_error_rad
    differing_s = result.time_s[size_rad.max(axis=1) > TOLERANCE_RAD]
    joints = [
        {
            "joint": result.joint_names[index],
            "max_error_rad": float(size_rad[:, index].max()),
            "at_s": float(result.time_s[size_rad[:, index].argmax()]),
            "mean_error_rad": float(size_rad[:, index].mean()),
        }
        for index in size_rad.max(axis=0).argsort()[::-1]
    ]
    if as_json:
        print_json(
            {
                "steps": len(size_rad),
                "max_target_error_rad": worst_rad,
                "same_policy": result.same_policy,
                "first_difference_s": float(differing_s[0]) if len(differing_s) else None,
                "joints": joints,
                "moments": result.moments(),
            }
        )
    else:
        print(f"{len(size_rad)} steps; the targets differ by at most {worst_rad:.2g} rad.")
        if len(differing_s):
            print(f"{len(differing_s)} steps differ, the first at {differing_s[0]:.2f} s.")
            rows = [[v if k == "joint" else f"{v:.4g}" for k, v in j.items()] for j in joints[:10]]
            print_table(("Joint", "Largest, rad", "At, s", "Mean, rad"), rows)
            rows = [
                [v if k == "joint" else f"{v:.4g}" for k, v in m.items()] for m in result.moments()
            ]
            print_table(("Second", "Worst joint", "Largest, rad", "Mean of all joints, rad"), rows)
    if result.same_policy and worst_rad > TOLERANCE_RAD:
        raise Fault(f"the log's own policy does not reproduce it to {TOLERANCE_RAD:g} rad")
