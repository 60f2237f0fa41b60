"""What a device's fault does to a trial, and what a run says when a device is not there."""

import re

import numpy as np
import pytest
from rig_lab import Lab, only_error, patient_rig

from eigendex_ros.trials.log.reader import read_log


def fault_of(run) -> str:
    end = run.ended().end
    assert end.outcome == "fault" and run.offered() == {"rearm", "quit"}
    return end.text


def test_f1_and_f4_on_an_allegro():
    with Lab(patient_rig("allegro-v5")) as lab, lab.run("trials:=3") as run:
        run.start_trial()
        lab.host.inject("hand", silent_fingers=(3,))
        assert re.search("no position frames from .*thumb", fault_of(run))
        lab.host.inject("hand", silent_fingers=())
        assert lab.safe() and not run.call("start")

        run.start_trial()
        lab.host.inject("hand", motor_error=(6, 0x04))
        assert "middle_joint_2 reports overheating" in fault_of(run)
        assert lab.safe() and run.quit() == 1


def test_f4_and_f6_on_the_arm_and_its_hand():
    with Lab(patient_rig("sharpa-iiwa")) as lab, lab.run("trials:=3") as run:
        run.start_trial()
        lab.host.inject("hand", faults={0x0351: [7]})
        assert "left_index_PIP reports a motor offline" in fault_of(run)
        run.wait(lab.safe)  # The arm too.
        lab.host.inject("hand", faults={})

        run.start_trial()
        assert not lab.host.devices["arm"].tripped
        lab.host.inject("arm", tripped=True)
        assert "driver_arm: " in (text := fault_of(run)) and "frozen" in text
        run.wait(lab.safe)
        assert lab.host.devices["hand"].enabled  # It keeps the tool.
        assert run.quit() == 1


def test_f3_a_slow_adapter_refuses_the_run():
    with Lab(patient_rig("leap")) as lab:
        lab.host.inject("hand", latency_s=0.016)
        with lab.run(devices={"hand": {"rate_hz": 100}}) as run:
            error = only_error(run)
        assert "asks for 100 Hz" in error and "latency_timer" in error and lab.never_driven()


@pytest.mark.parametrize(
    ("rig", "hand", "remedy"),
    [
        ("sharpa-iiwa", {"sdk_path": "no-sdk"}, "install the Sharpa Wave SDK"),
        ("leap", {"port": "no-port"}, "no-port"),
    ],
)
def test_what_is_missing_gets_one_line_and_nothing_moves(rig, hand, remedy):
    with Lab(patient_rig(rig)) as lab, lab.run(devices={"hand": hand}) as run:
        assert remedy in only_error(run) and lab.never_driven()


def test_f10_a_killed_recorder_spoils_one_trial_and_a_restart_overwrites_nothing():
    with Lab(patient_rig("leap")) as lab:
        with lab.run("trials:=5") as run:
            for _ in range(2):
                run.start_trial(commands=2)
                assert run.call("stop")
            run.start_trial(commands=30)
            run.wait(lambda: run.value("recorder", "saved_ns") > run.commands_ns[-10])
            run.nodes()["recorder"].kill()
            assert run.finish() == 1
        assert "the recorder node died" in run.output and lab.safe()
        third = max(run.log_dir.glob("*.mcap"))
        third.write_bytes(third.read_bytes()[:-5])
        *whole, cut = run.scores()
        assert [read_log(score.log).raw.closed for score in whole] == [True, True]
        assert cut.outcome == "incomplete" and cut.duration_s > 0.5

        before = {path: path.read_bytes() for path in run.log_dir.glob("*.mcap")}
        with lab.run(f"log_dir:={run.log_dir}") as again:
            again.start_trial(commands=1)
            assert again.call("stop") and again.quit() == 0
        assert len(run.scores()) == 4
        assert all(path.read_bytes() == content for path, content in before.items())


def test_a_refused_way_home_starts_no_trial():
    with Lab(patient_rig("sharpa-iiwa")) as lab:
        lab.displace("arm", 0.4 * (np.arange(7) == 0))
        lab.host.devices["arm"].restart()
        box = {"name": "camera", "center_m": [0, -0.65, 1.2], "size_m": [0.02, 0.3, 1.2]}
        with lab.run(keep_out=[box]) as run:
            run.do("start")
            run.expect("Not done: driver_arm: .*camera")
            assert run.quit() == 0
        assert not run.commands_ns
