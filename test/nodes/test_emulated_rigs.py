"""Rehearsals: the shipped emulated rigs, and `emulate`."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml
from cli_runner import COMMAND, eigendex
from graph_runner import Run
from rig_lab import patient_rig, restless_policy

from eigendex_ros.trials.analysis.replay import replay_log
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.reader import read_log


def emulated_run(folder, name, *words):
    rig = patient_rig(name)
    (path := folder / "rig.yaml").write_text(yaml.safe_dump(rig))
    if name == "sharpa-iiwa":
        return Run("tool_task", folder / "logs", f"robot:={path}", "task:=brushing", *words)
    policy = f"policy:={restless_policy(rig['robot'])}"
    return Run("cube_reorientation", folder / "logs", f"robot:={path}", policy, *words)


def may_run_first() -> bool:
    return subprocess.run(["chrt", "-f", "20", "true"], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("name", "pose"),
    [
        ("sharpa-iiwa", "camera"),
        ("allegro-v4", "truth"),
        ("allegro-v5", "truth"),
        ("leap", "camera"),
    ],
)
def test_each_rig_runs_unattended_and_ends_safe(name, pose, tmp_path):
    with emulated_run(tmp_path, name, f"pose:={pose}", "time_limit_s:=2") as run:
        run.expect("Trial 1/1")
        if name != "leap" and may_run_first():
            nodes = run.nodes()
            guards = [nodes["driver_hand"], *nodes["driver_hand"].children()]  # And a watchdog.
            guard_level = min(os.sched_getparam(each.pid).sched_priority for each in guards)
            assert guard_level > os.sched_getparam(nodes["policy"].pid).sched_priority > 0
        assert run.finish() == 0, run.output
    assert "Emulated devices at exit: all safe" in run.output
    assert run.namespace.startswith("/emulated_")
    (score,) = run.scores()
    assert score.outcome in ("time_limit", "dropped")
    log = read_log(score.log, [messages.DIAGNOSTICS])
    assert np.ptp(log.policy["q_rad"], axis=0).max() > 0.02
    assert replay_log(score.log).max_target_error_rad <= 1e-5
    assert any(b"temperatures_c" in data for data in log.raw.messages["diagnostics"])


def test_emulate_serves_calibrate_response_and_tidies_up():
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "emulate", "LEAP"], **options) as emulator:
        try:
            rig_file = Path(emulator.stdout.readline().partition("robot:=")[2].split(",")[0])
            rig = yaml.safe_load(rig_file.read_text())
            rig["devices"]["hand"] |= {"watchdog_s": 1, "p_gain": 300}
            (own := rig_file.with_name("own.yaml")).write_text(
                yaml.safe_dump(rig | {"limits": patient_rig("leap")["limits"]})
            )
            words = ("calibrate", "response", "--rig", own, "--json", "--joint")
            declined = eigendex(*words, "if_pip", input="\n")
            assert declined.returncode == 2 and "nothing was moved" in declined.stderr
            misspelt = eigendex(*words, "index", input="yes\n")
            assert misspelt.returncode == 2 and "will move" not in misspelt.stderr
            (joint,) = json.loads(eigendex(*words, "if_pip", input="yes\n").stdout)["joints"]
            assert joint["joint"] == "if_pip" and joint["kp_scale"] > 1  # It is half as stiff.
        finally:
            emulator.send_signal(signal.SIGINT)
        assert emulator.wait(20) == 0
    assert not rig_file.parent.exists()
