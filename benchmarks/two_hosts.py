"""A trial across a link that delays, drops and is cut: `python -m benchmarks.two_hosts`.

The hosts are network namespaces whose clocks are an hour apart, and the hand is an emulated LEAP.
The limits on old poses and late commands are the defaults; the others allow for a busy machine.
"""

import json
import signal
import sys
import time
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "test"))
from camera_host_lab import TRACKED, Hosts, reports, stamp_errors_s
from rig_lab import Lab, patient_rig
from two_machines import TwoMachines

from eigendex_ros.trials.log.reader import read_log

CABLES = ((0, 0), (0.01, 0.05), (0.04, 0.2))  # Delay and loss, in each direction.
_SETTLE_S, _MEASURE_S = 0.5, 3.0
_CUTS, _CUT_S, _MENDED_S = 5, 0.6, 1.11  # Short enough for the trial to go on.


def main() -> None:
    spans_s, cuts_s = [], []
    rig = patient_rig("leap")
    del rig["input_age"]["pose_s"], rig["limits"]["late_s"]
    rig["input_age"]["fault_after_s"] = 3
    with Hosts(TwoMachines(), 3600) as hosts, Lab(rig) as lab:
        cable, pose = hosts.network.set_cable, lab.bench.start_pose
        words = (f"robot:={lab.rig_file(**TRACKED)}", f"policy:={lab.policy}")
        with hosts.camera_host(), hosts.tracker(pose), hosts.run(lab.graph, *words) as run:
            run.expect("Trial 1 waits")
            run.call("start", hosts.network.near.enter)
            if run.expect(r"Trial 1/1.* 0\.\d s|(Not done)")[1]:
                raise SystemExit(f"is this machine too busy?\n{run.output}")
            for delay_s, loss in CABLES:
                cable(delay_s, loss)
                time.sleep(_SETTLE_S + _MEASURE_S)
                spans_s.append(time.time())
            for _ in range(_CUTS):
                cable(loss=0)
                time.sleep(_MENDED_S)
                cable(loss=1)
                cuts_s.append(time.time())
                time.sleep(_CUT_S)
            run.expect(r"Trial 1/1.*: \w+ after|object was lost")
            run.signal_all(signal.SIGINT)  # If it ended early, the run is waiting.
            run.finish()
        log = read_log(next(run.log_dir.glob("*.mcap")))
        steps_s, judged_s = (records["stamp"] @ [1, 1e-9] for records in (log.policy, log.referee))
        if judged_s[-1] < cuts_s[-1]:
            raise SystemExit(f"the trial ended early; is this machine too busy? {log.end}")
        held_s = np.array([at_s for at_s, v in reports(log.path, "driver_hand") if v["late"]])
        safe = lab.safe()

    for (delay_s, loss), end_s in zip(CABLES, spans_s, strict=True):
        within = (end_s - _MEASURE_S < steps_s) & (steps_s <= end_s)
        ages_s, errors_s = log.policy["pose_age_s"][within], stamp_errors_s(log, pose)[within]
        row = {
            "delay_ms": 1000 * delay_s,
            "loss": loss,
            "steps_hz": within.sum() / _MEASURE_S,
            "median_pose_age_ms": 1000 * np.median(ages_s),
            "worst_pose_age_ms": 1000 * ages_s.max(),
            "worst_stamp_error_ms": 1000 * np.abs(errors_s).max(),
        }
        print(json.dumps({key: round(float(value), 2) for key, value in row.items()}))
    lasts_s = [steps_s[steps_s < cut_s + _CUT_S][-1] for cut_s in cuts_s]
    # From the last command on, since a busy machine can make a driver hold before that too.
    holds_s = [
        held_s[held_s > last_s][0] - cut_s for last_s, cut_s in zip(lasts_s, cuts_s, strict=True)
    ]
    row = {
        "cuts": _CUTS,
        "worst_last_command_ms": round(1000 * np.subtract(lasts_s, cuts_s).max()),
        "worst_hold_ms": round(1000 * max(holds_s)),
        "median_hold_ms": round(1000 * np.median(holds_s)),
        "safe": safe,
        "reason": log.end.text,
    }
    print(json.dumps(row))


if __name__ == "__main__":
    main()
