"""Where `train` spends its time, and what more cores give: `python -m benchmarks.training`."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import mujoco
import torch
import yaml
from mujoco.rollout import Rollout
from rsl_rl.algorithms import PPO

from eigendex_ros.cli.output import print_table
from eigendex_ros.config import find, read_document
from eigendex_ros.learning.ppo.train import train as train_ppo
from eigendex_ros.learning.tool.distill import train as distill
from eigendex_ros.learning.tool.learner import Learner

_NATIVE = {
    Rollout: ["rollout"],
    mujoco: ["mj_step", "mj_kinematics"],
    mujoco.MjSpec: ["compile"],
    PPO: ["act", "process_env_step", "compute_returns", "update"],
    Learner: ["act", "fit"],
}
_SHORTENED = {
    "cube-allegro": lambda c: {"stages": [c["stages"][0] | {"samples": 160_000}]},
    "hammering-ppo": lambda c: {"stages": [c["stages"][0] | {"samples": 65_000, "envs": 1024}]},
    "tool-distill": lambda c: {"rounds": 1},
}
_native_s: list[float] = []


def _timed(function: Callable) -> Callable:
    def call(*arguments: object, **options: object) -> object:
        began_s = time.perf_counter()
        result = function(*arguments, **options)
        _native_s.append(time.perf_counter() - began_s)
        return result

    return call


def _run_s(name: str, threads: int) -> float:
    """A whole short run, with its set-up and export but not Python's imports."""
    config = read_document(find("training", name))
    torch.set_num_threads(threads)
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        (path := Path(folder, "config.yaml")).write_text(
            yaml.safe_dump(config | _SHORTENED[name](config))
        )
        began_s = time.perf_counter()
        (distill if config["method"] == "distill" else train_ppo)(path, Path(folder, "run"), False)
        return time.perf_counter() - began_s


def main() -> None:
    for owner, names in _NATIVE.items():
        for name in names:
            setattr(owner, name, _timed(getattr(owner, name)))
    cores, rows = len(os.sched_getaffinity(0)), []
    for name in sys.argv[1:] or _SHORTENED:
        all_s = _run_s(name, cores)
        _native_s.clear()
        one_s = _run_s(name, 1)
        rows.append((name, f"{one_s:.1f}", f"{sum(_native_s) / one_s:.0%}", f"{all_s:.1f}"))
    print_table(("Config", "One core, s", "In MuJoCo and torch", f"{cores} cores, s"), rows)


if __name__ == "__main__":
    main()
