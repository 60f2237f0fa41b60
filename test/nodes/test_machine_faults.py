"""A full disk, a read-only one, a stepped clock, a second run, and a frozen or killed launcher."""

import hashlib
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from cli_runner import COMMAND, eigendex
from graph_runner import Run, Watched
from rig_lab import Lab, only_error, patient_rig
from stepped_clock import SteppedClock

from eigendex_ros.trials.analysis.score import score_paths

HOUR_S = 3600


class Disk:
    """A small tmpfs in a mount namespace of its own, reached through the process that holds it."""

    def __init__(self, holder: subprocess.Popen, mount_point: Path) -> None:
        self._holder, self._mount_point = holder, mount_point
        self.path = Path(f"/proc/{holder.pid}/root{mount_point}")

    def mount(self, options: str) -> bool:
        print(f"mount {options} none '{self._mount_point}'; echo $?", file=self._holder.stdin)
        return self._holder.stdout.readline() == "0\n"

    def fill(self) -> None:
        with suppress(OSError), (self.path / "ballast").open("ab", buffering=0) as ballast:
            while True:
                ballast.write(bytes(4096))


@pytest.fixture
def disk(tmp_path):
    (mount_point := tmp_path / "disk").mkdir()
    command = ["unshare", "--user", "--map-root-user", "--mount", "sh"]
    if not shutil.which("unshare") or subprocess.run([*command, "-c", ":"]).returncode:
        pytest.skip("needs user and mount namespaces")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, **pipes) as holder:
        if not (disk := Disk(holder, mount_point)).mount("-t tmpfs -o size=16m"):
            pytest.skip("may not mount a tmpfs")
        yield disk


@pytest.fixture
def lab():
    with Lab(patient_rig("leap")) as lab:
        yield lab


@pytest.fixture
def simulated(leap_policy):
    return ("hand:=leap", f"policy:={leap_policy}", "pose:=truth", "console:=false")


def evaluation(folder, *words):
    return ("evaluate", "cube_reorientation", f"log_dir:={folder}", *words, "--workers", "1")


def fingerprints(folder: Path) -> set[tuple[Path, str]]:
    return {(log, hashlib.sha256(log.read_bytes()).hexdigest()) for log in folder.glob("*.mcap")}


def outcomes(folder: Path) -> list[str]:
    return sorted(score.outcome for score in score_paths([folder]))


def one_trial(run) -> set[tuple[Path, str]]:
    run.start_trial()
    assert run.call("stop") and run.ended().raw.closed
    return fingerprints(run.log_dir)


def test_a_disk_that_fills_up_in_mid_trial_stops_the_robot(lab, disk):
    with lab.run("trials:=3", log_dir=disk.path) as run:
        earlier = one_trial(run)
        run.start_trial()
        disk.fill()
        assert "No space left on device" in only_error(run)
    assert lab.safe() and earlier < fingerprints(disk.path)
    assert outcomes(disk.path) == ["incomplete", "operator_stop"]
    disk.fill()
    with Run(lab.graph, disk.path, f"robot:={lab.rig_file()}", f"policy:={lab.policy}") as run:
        assert "No space left on device" in only_error(run)
        assert "Topics" not in run.output  # No node was started.


def test_a_folder_that_turns_read_only_starts_no_further_trial(lab, disk):
    with lab.run("trials:=3", log_dir=disk.path) as run:
        earlier = one_trial(run)
        assert disk.mount("-o remount,ro")
        run.get_ready()
        commands = len(run.commands_ns)
        run.request("start")
        assert "Read-only file system" in only_error(run)
    assert lab.safe() and len(run.commands_ns) == commands
    assert fingerprints(disk.path) == earlier


def test_evaluate_keeps_its_finished_trials_on_a_full_or_read_only_disk(disk, simulated):
    words = evaluation(disk.path, *simulated, "trials:=1000", "time_limit_s:=2")
    with Watched(*COMMAND, *words) as run:
        run.expect("Trial 1/")
        disk.fill()
        assert "No space left on device" in only_error(run)
    found = outcomes(disk.path)
    assert found.count("time_limit") >= max(run.output.count("time_limit"), len(found) - 1)
    earlier = fingerprints(disk.path)
    assert disk.mount("-o remount,ro")
    refused = eigendex(*words)
    assert refused.returncode == 2 and "Read-only file system" in refused.stderr
    assert fingerprints(disk.path) == earlier


def test_a_clock_step_or_frozen_launcher_ends_a_trial_and_a_second_run_does_not(lab, tmp_path):
    clock = SteppedClock(tmp_path)
    with lab.run("trials:=9", environment=clock.environment) as run:
        for ahead_s, step in ((HOUR_S, "+3600.00 s"), (-HOUR_S, "-7200.00 s")):
            run.start_trial()
            clock.set(ahead_s)
            lab.track(late_s=-ahead_s)  # The tracker is on the same machine.
            end = run.ended().end
            assert (end.outcome, end.text) == ("fault", f"the system clock was stepped by {step}")
            assert run.value("driver_hand", "mode") == "holding"
        earlier = fingerprints(run.log_dir)
        run.start_trial()
        words = (f"robot:={lab.rig_file()}", f"policy:={lab.policy}", "console:=false")
        with Run(lab.graph, run.log_dir, *words, environment=clock.environment) as second:
            assert "in use by another run" in only_error(second)
        assert run.phase() == "running"
        run.process.send_signal(signal.SIGSTOP)
        assert run.ended().end.text == "the launcher is frozen"
        run.wait(lab.safe)
        run.process.send_signal(signal.SIGCONT)
        assert run.finish() == 1
    assert earlier < fingerprints(run.log_dir)


def test_simulated_trials_ignore_the_clock_and_each_other(tmp_path, simulated):
    clock, logs, words = SteppedClock(tmp_path), tmp_path / "logs", (*simulated, "time_limit_s:=2")
    stepped = {"environment": clock.environment}
    with Run("cube_reorientation", logs, *words, **stepped) as run:
        run.expect(r"Trial 1/1.* 0\.0 s")
        with Watched(*COMMAND, *evaluation(logs, *words, "trials:=8"), **stepped) as direct:
            steps = 0
            while run.process.poll() is None or direct.process.poll() is None:
                time.sleep(0.2)
                steps += 1
                assert steps < 450, "a clock step has put them to sleep"
                clock.set(HOUR_S if steps == 1 else -steps * HOUR_S)
            assert (run.finish(), direct.finish()) == (0, 0)
    earlier = fingerprints(logs)
    assert eigendex(*evaluation(logs, *words)).returncode == 0
    assert earlier < fingerprints(logs)
    assert [(s.outcome, s.duration_s) for s in score_paths([logs])] == [("time_limit", 2)] * 10


def test_the_next_run_removes_the_folder_of_a_killed_one_but_not_of_a_live_one(tmp_path):
    script = "from eigendex_ros.nodes.launching.run_folder import *\n"
    script += "with run_folder() as f: print(f); input()"
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    command = ["env", f"TMPDIR={tmp_path}", COMMAND[0], "-uc", script]
    with subprocess.Popen(command, **options) as live, subprocess.Popen(command, **options) as dead:
        kept, left = (Path(each.stdout.readline().strip()) for each in (live, dead))
        dead.kill()
        dead.wait()
        assert left.exists()
        assert eigendex("doctor", env=os.environ | {"TMPDIR": str(tmp_path)}).returncode == 0
        assert list(tmp_path.glob("eigendex*")) == [kept]
        live.communicate("\n")
    assert not kept.exists()
