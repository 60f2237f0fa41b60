"""Closed-loop scores: PYTHONPATH=.:test python test/hardware/measure.py RIG TASK POLICY N"""

import sys
from pathlib import Path

import numpy as np
from emulated_bench import run_trial

if __name__ == "__main__":
    rig, task, policy, trials = sys.argv[1:]
    reached = []
    for seed in range(int(trials)):
        referee, statuses = run_trial(rig, task, Path(policy), seed)
        reached.append(referee.reached)
        print(seed, referee.reached, referee.outcome, [(s.fault, s.limited) for s in statuses])
    print(f"mean goals reached: {np.mean(reached):.2f}")
