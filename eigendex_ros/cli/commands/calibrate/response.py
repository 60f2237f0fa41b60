"""`eigendex calibrate response`, the one calibration that moves the robot."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.commands.calibrate.options import Device
from eigendex_ros.cli.output import JsonFlag, print_json, print_table
from eigendex_ros.errors import InputError


def response(
    rig: Annotated[str, typer.Option(help="A rig file.")],
    device: Device = None,
    policy: Annotated[
        Path | None, typer.Option(help="Compare with this policy's servo. Default: the preset's.")
    ] = None,
    joint: Annotated[list[str] | None, typer.Option(help="Only this joint; may repeat.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Step each joint a little, compare it with the training servo, and suggest gains."""
    from eigendex_ros.hardware.rig import load_rig
    from eigendex_ros.nodes.commissioning.listen import hand_device
    from eigendex_ros.nodes.commissioning.step_response import step_device
    from eigendex_ros.policy.contract import preset_for
    from eigendex_ros.policy.policy_file import load_policy

    lab = load_rig(rig)
    if lab.emulated:
        raise InputError(f"{lab.path} is emulated; rehearse on the rig of `eigendex emulate`")
    contract = load_policy(policy, split=False).contract if policy else preset_for(lab.robot)
    if contract.robot != lab.robot:
        raise InputError(f"{policy} is for {contract.robot}, but {lab.path} has {lab.robot}")
    name = device or hand_device(lab)

    def consent() -> None:
        print(
            f"{name} will move, a joint at a time. Empty it, then type yes: ",
            end="",
            file=sys.stderr,
            flush=True,
        )
        if sys.stdin.readline().strip().lower() != "yes":
            raise InputError("expected yes; nothing was moved")

    results = step_device(lab, name, contract, joint or (), consent)
    if as_json:
        print_json({"joints": [asdict(result) for result in results]})
        return
    rows = []
    for r in results:
        ours, trained = r.measured, r.trained
        numbers = (
            ours.delay_s,
            ours.rise_s,
            trained.rise_s,
            ours.overshoot,
            r.kp_scale,
            r.kd_scale,
        )
        rows.append([r.joint, *(None if number is None else f"{number:.3g}" for number in numbers)])
    header = ("Joint", "Delay, s", "Rise, s", "Trained, s", "Overshoot", "kp times", "kd times")
    print_table(header, rows)
