"""Times `eigendex report` over 1,000 one-minute tool trials at 60 Hz. Needs about 6 GB of disk.

PYTHONPATH=test python -m benchmarks.report FOLDER
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from cli_runner import COMMAND
from policies import random_policy

from eigendex_ros.trials.evaluate import evaluate
from eigendex_ros.trials.planner import make_plan

TRIALS, SEED = 1000, 10_000


def make_logs(folder: Path) -> None:
    """Simulates one trial of each of two policies, and copies it under other ids and seeds."""
    for name in range(2):
        policy = random_policy(
            folder / f"{name}.onnx", "eigendexplore-sharpa", seed=name, gain=0.01
        )
        given = {"policy": policy, "log_dir": folder, "seed": SEED, "time_limit_s": 60}
        plan = make_plan("tool_task", {"pose": "truth"} | {k: str(v) for k, v in given.items()})
        (score,) = evaluate(plan, workers=1)
        assert score.duration_s == 60, score
        log = score.log.read_bytes()
        for index in range(1, TRIALS // 2):
            trial_id = f"{plan.run_id}-{index:03d}"
            copy = log.replace(score.trial_id.encode(), trial_id.encode())
            copy = copy.replace(b'"seed":%d' % SEED, b'"seed":%d' % (SEED + index))
            (folder / f"{trial_id}.mcap").write_bytes(copy)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as name:
        make_logs(folder := Path(name))
        size_gb = sum(log.stat().st_size for log in folder.glob("*.mcap")) / 1e9
        command, began_s = [*COMMAND, "report", name, "-o", f"{name}/r.html"], time.monotonic()
        _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
        assert status == 0
        print(
            f"{size_gb:.1f} GB of logs: {time.monotonic() - began_s:.1f} s, of which "
            f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU; {usage.ru_maxrss / 1e3:.0f} MB; "
            f"a page of {(folder / 'r.html').stat().st_size / 1e6:.1f} MB"
        )
