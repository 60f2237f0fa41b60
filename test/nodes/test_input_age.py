"""Old inputs, at their default limits, on a hand that is known only by its topics."""

import time

import numpy as np
import pytest
from rig_lab import Lab, patient_rig

from eigendex_ros.robot import load_robot

HAND = "driver_hand"


@pytest.fixture(scope="module")
def shared():
    hand = {
        "driver": "topics",
        "joints": {name: f"their_{name}" for name in reversed(load_robot("leap").joint_names)},
        "state_topic": "/hand/joint_states",
        "command_topic": "/hand/command",
        "command_type": "joint_state",
    }
    rig = patient_rig("leap") | {"devices": {"hand": hand}, "input_age": {}}
    rig["limits"] = {"state_age_s": 1, "give_up_s": 10}
    with Lab(rig) as lab, lab.run("trials:=20") as run:
        yield lab, run


@pytest.fixture
def session(shared):
    lab, run = shared
    lab.track()
    run.start_trial()
    return lab, run


def test_each_joint_follows_its_own_target_whatever_the_order(session):
    """F5: the emulator shuffles its names."""
    lab, run = session
    lab.host.inject("hand", nan_velocity=True)
    sent = len(run.commands_ns)
    run.wait(lambda: len(run.commands_ns) > sent + 10)
    assert run.call("stop")
    steps = run.ended().policy
    assert np.isfinite(steps["observation"]).all() and np.isfinite(steps["qd_rad_s"]).all()
    moved_rad, asked_rad = (steps[key][-1] - steps["q_rad"][0] for key in ("q_rad", "q_target_rad"))
    assert np.corrcoef(moved_rad, asked_rad)[0, 1] > 0.8


@pytest.mark.parametrize(("answer", "outcome"), [("dropped",) * 2, ("tracker_failed", "fault")])
def test_an_old_pose_holds_the_robot_and_the_operator_says_why(session, answer, outcome):
    lab, run = session
    lab.track(seen=lambda: False)
    assert run.offered() == {"dropped", "tracker_failed"}
    assert lab.safe() and not run.call("start")
    run.do(answer)
    log = run.ended()
    assert log.end.outcome == outcome
    assert log.policy["pose_age_s"].max() <= 0.2
    assert log.referee["pose_age_s"][-1] > 1 > log.referee["pose_age_s"][-1] - 0.5


def test_old_joints_hold_the_robot_and_end_the_trial(session):
    lab, run = session
    (driver := run.nodes()[HAND]).suspend()
    run.wait(lambda: run.phase() == "ended")
    driver.resume()
    log = run.ended()
    assert (log.end.outcome, log.end.text) == ("fault", "no fresh joint states for 1 s")
    assert log.policy["joints_age_s"].max() <= 3 / 20
    assert log.referee["time_s"][-1] - log.policy["time_s"][-1] > 0.7
    run.wait(lab.safe)


def test_a_policy_that_runs_slower_than_it_was_trained_is_a_fault(session):
    lab, run = session
    lab.track(seen=lambda: time.monotonic() % 0.5 < 0.1)
    end = run.ended().end
    assert end.outcome == "fault" and "under 90% of its 20 Hz: its inputs keep" in end.text


def test_a_drop_that_a_device_caused_is_not_the_policys(session):
    lab, run = session
    (driver := run.nodes()[HAND]).suspend()
    lab.host.inject("hand", unplugged=True)
    lab.track(pose=np.array([0, 0, -1, 0, 0, 0, 1.0]))
    run.wait(lambda: run.phase() == "ended")
    time.sleep(1.2)
    driver.resume()
    end = run.ended().end
    lab.host.inject("hand", unplugged=False)
    assert end.outcome == "fault" and "no joint state" in end.text
