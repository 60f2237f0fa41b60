"""Drivers and guard without ROS: `python -m benchmarks.safety_devices {score,guard}`."""

import sys
import time
from pathlib import Path

import numpy as np
import typer

sys.path.append(str(Path(__file__).parents[1] / "test"))
from emulated_bench import run_trial

from eigendex_ros.hardware.device import Reading
from eigendex_ros.hardware.safety.guard import Guard
from eigendex_ros.hardware.setups import PAPER_TABLE
from eigendex_ros.policy.contract import load_contract

app = typer.Typer()


@app.command()
def score(rig: str, task: str, policy: Path, trials: int = 20) -> None:
    """Goals reached through the real client libraries, on the emulators' own clock."""
    reached = []
    for seed in range(trials):
        referee, statuses = run_trial(rig, task, policy, seed)
        reached.append(referee.reached)
        print(seed, referee.reached, referee.outcome, [(s.fault, s.limited) for s in statuses])
    print(f"mean goals reached: {np.mean(reached):.2f}")


@app.command()
def guard(ticks: int = 20_000) -> None:
    """CPU time of one command and one step over all 29 joints, with the table."""
    contract = load_contract("eigendexplore-sharpa")
    q_rad, tick_s = contract.start_rad, 1 / contract.rate_hz
    under_test = Guard(contract.robot, contract.joint_names, tick_s, [PAPER_TABLE])
    under_test.arm(Reading(0.0, q_rad, q_rad), 0.0)
    under_test.start(0.0, tick_s)
    start_s = time.process_time()
    for tick in range(ticks):
        under_test.command(q_rad, tick * tick_s)
        under_test.step(Reading(tick * tick_s, q_rad, q_rad, q_rad), tick * tick_s)
    print(f"{(time.process_time() - start_s) / ticks * 1e6:.0f} us")


if __name__ == "__main__":
    app()
