"""The operator's flow on a rig that counts as real. Most tests share one run on a LEAP hand."""

import os
import signal
import time

import numpy as np
import pytest
from cli_runner import eigendex
from policies import random_policy
from rig_lab import Lab, only_error, patient_rig

from eigendex_ros.hardware.devices import dynamixel as dxl

HAND = "driver_hand"


@pytest.fixture(scope="module")
def shared():
    with Lab(patient_rig("leap")) as lab, lab.run("trials:=20") as run:
        yield lab, run


@pytest.fixture
def session(shared):
    shared[0].track()
    return shared


@pytest.fixture
def lab():
    with Lab(patient_rig("leap")) as lab:
        yield lab


def goals(lab) -> np.ndarray:
    return lab.host.devices["hand"].get(dxl.GOAL).copy()


def test_nothing_moves_until_started_and_the_device_is_locked(session):
    lab, run = session
    assert run.offered() == {"home", "start", "quit"}
    assert not any(map(run.call, ("release", "rearm", "dropped")))
    with lab.run() as second:
        assert "in use by another run" in only_error(second)
    assert lab.never_driven() and not run.commands_ns


def test_stop_ends_a_trial_and_the_grasp_is_kept_until_released(session):
    lab, run = session
    run.start_trial(commands=20)
    assert not run.call("home") and run.call("stop")
    assert run.ended().end.outcome == "operator_stop"
    assert run.offered() == {"release", "quit"}
    grasp = goals(lab)
    assert not (run.call("start") or run.call("home"))
    time.sleep(0.3)
    assert not lab.safe() and (goals(lab) == grasp).all()
    run.do("release")
    assert run.offered() == {"home", "start", "quit"}
    assert (goals(lab) != grasp).any()


def test_a_fault_latches_until_rearmed_and_motion_then_needs_a_start(session):
    """F4 and F7."""
    lab, run = session
    run.start_trial()
    lab.host.inject("hand", motor_error=(5, 0x20))
    end = run.ended().end
    assert end.outcome == "fault" and "mf_rot reports overload" in end.text
    assert run.offered() == {"rearm", "quit"} and lab.safe()
    assert not any(map(run.call, ("start", "home", "release")))
    friction_nm = lab.host.world.model.dof_frictionloss
    usual_nm, friction_nm[0] = friction_nm[0], 5  # Or the limp finger falls on while we re-arm.
    lab.displace("hand", -0.8 * (np.arange(16) == 0))  # Outwards, where it touches nothing.
    moved_rad = lab.host.q_rad[0]

    run.do("rearm")
    friction_nm[0] = usual_nm
    assert "rearm" not in run.offered() and not lab.safe()
    held = goals(lab)
    assert abs((held[0] - dxl.ZERO_COUNT) * dxl.RAD_PER_COUNT - moved_rad) < 0.3
    time.sleep(0.3)
    assert (goals(lab) == held).all()


def test_hot_motors_withhold_start_and_cooling_starts_nothing(session):
    lab, run = session
    run.get_ready()
    lab.host.inject("hand", temperature_c=65)
    run.expect("motors of driver_hand are hot")
    lab.host.inject("hand", temperature_c=55)
    run.wait(lambda: max(run.value(HAND, "temperatures_c").values()) == 55)
    assert not run.call("start")
    lab.host.inject("hand", temperature_c=45)
    run.wait(lambda: "start" in run.offered())
    assert run.phase() == "waiting"


def test_an_object_in_the_wrong_frame_starts_no_trial(session):
    lab, run = session
    run.get_ready()
    lab.track(pose=lab.bench.start_pose + np.array([0, 0, 0.3, 0, 0, 0, 0]))
    before = len(run.commands_ns)
    run.do("start")
    run.expect(r"Not done: object position: it is 0.30 m .*frame")
    assert len(run.commands_ns) == before


def test_homing_stops_on_stop_and_when_the_referee_freezes(lab):
    slow = {"limits": {"hand_home_speed_rad_s": 0.1}, "input_age": {"pose_s": 1}}
    with lab.run(**slow) as run:
        lab.displace("hand", -0.8 * (np.arange(16) == 0))  # Outwards, where it touches nothing.

        def start_homing():
            run.do("start")
            run.wait(lambda: run.value(HAND, "mode") == "moving")
            first = goals(lab)
            run.wait(lambda: (goals(lab) != first).any())

        start_homing()
        assert run.call("stop")
        run.expect("Not done: stopped")
        run.offered()
        held = goals(lab)
        time.sleep(0.5)
        assert (goals(lab) == held).all() and run.value(HAND, "mode") == "holding"

        start_homing()
        (referee := run.nodes()["referee"]).suspend()
        run.wait(lambda: run.value(HAND, "mode") == "holding")
        referee.resume()
        run.expect("Not done: driver_hand: the referee node fell silent")
        assert run.quit() == 0
    assert not run.commands_ns and lab.safe()


def test_keys_on_a_terminal_and_ctrl_c(lab):
    """F2, too."""
    keyboard, terminal = os.openpty()

    def own_the_terminal():
        os.setpgid(0, os.getpgid(os.getppid()))  # A group's leader cannot start a session.
        os.setsid()
        os.close(os.open(os.ttyname(terminal), os.O_RDWR))

    with lab.run("trials:=2", before=own_the_terminal) as run:
        os.write(keyboard, b"s")  # Typed ahead.
        run.expect("s: start")
        os.write(keyboard, b"\x1b[Hs")  # The Home key, and a paste.
        time.sleep(0.5)
        assert lab.never_driven()
        os.write(keyboard, b"s")
        run.wait(lambda: run.commands_ns)
        os.write(keyboard, b" ")
        run.expect("r: release")
        os.write(keyboard, b"R")
        run.expect("s: start")
        os.write(keyboard, b"s")
        run.expect("Trial 2/2")
        os.write(keyboard, b"\x03")
        run.signal_all(signal.SIGINT)
        assert run.finish() == 0
    assert [score.outcome for score in run.scores()] == ["operator_stop"] * 2
    assert not lab.host.devices["hand"].get(dxl.TORQUE).any()
    os.close(keyboard)
    os.close(terminal)


def test_a_dry_run_is_logged_and_sends_nothing():
    with Lab(patient_rig("sharpa-iiwa")) as lab, lab.run("dry_run:=true") as run:
        run.start_trial(commands=30)
        assert run.call("stop")
        assert np.ptp(run.ended().policy["q_target_rad"], axis=0).max() > 0.01
        assert run.quit() == 0
        assert lab.never_driven() and not lab.host.devices["hand"].enabled


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "pass policy:=FILE.onnx"),
        ("policy:={own} task:=wiping", "needs task:=FILE.yaml"),
        ("policy:={simulated} {task}", "simulation-only"),
        ("policy:={own} {task} autostart:=true", "waits for its operator"),
        ("policy:={own} {task} record_frames:=true", "needs pose:=camera"),
    ],
)
def test_a_real_rig_refuses(words, message, tmp_path):
    with Lab(patient_rig("sharpa-iiwa")) as lab:
        simulated = random_policy(tmp_path / "s.onnx", "eigendexplore-sharpa", simulation_only=True)
        words = words.format(own=lab.policy, simulated=simulated, task=lab.words[0]).split()
        result = eigendex("run", "tool_task", f"robot:={lab.rig_file()}", *words, cwd=tmp_path)
        assert result.returncode == 2 and lab.never_driven()
    assert message in result.stderr and result.stderr.count("\n") == 1
