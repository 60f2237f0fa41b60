"""`eigendex doctor`, and the comparison of an observation with training."""

import numpy as np
import pytest
from rig_lab import Lab, failed_checks, patient_rig

from eigendex_ros.config import ASSETS
from eigendex_ros.policy.policy_file import load_policy
from eigendex_ros.samples import PoseSample
from eigendex_ros.trials.analysis.observation_check import check_start
from eigendex_ros.trials.planning.planner import make_plan
from eigendex_ros.trials.steps.input_age import Tick
from eigendex_ros.trials.steps.simulation import Simulation

TOOL_POLICY = ASSETS / "models" / "tool.onnx"
SHIPPED = [
    ("tool_task", task, TOOL_POLICY) for task in ("hammering", "wiping", "scooping", "brushing")
]
SHIPPED += [("cube_reorientation", p.stem, p) for p in (ASSETS / "models").glob("cube-*.onnx")]


def first_ticks(graph, task, policy, folder, trials=1):
    words = {"task": task, "policy": policy, "pose": "truth", "log_dir": folder, "trials": trials}
    plan = make_plan(graph, {name: str(value) for name, value in words.items()})
    for trial in map(plan.trial, range(1, trials + 1)):
        readout = Simulation(trial, plan.arguments, 0).read()
        yield trial, Tick(0, readout.joints, readout.pose)


@pytest.mark.parametrize(("graph", "task", "path"), SHIPPED)
def test_no_false_alarm_for_a_shipped_policy_at_its_start(graph, task, path, tmp_path):
    policy = load_policy(path)
    for trial, tick in first_ticks(graph, task, path, tmp_path, trials=3):
        for check in check_start(policy, trial, tick):
            assert check.ok, check.detail


def test_the_likely_cause_is_named(tmp_path):
    ((trial, tick),) = first_ticks("tool_task", "brushing", TOOL_POLICY, tmp_path)
    policy, q_rad, pose = load_policy(TOOL_POLICY), tick.joints.q_rad, tick.pose.pose

    def finding(pose=pose, **joints):
        wrong = Tick(0, tick.joints._replace(**joints), PoseSample(0, pose))
        return "; ".join(c.detail for c in check_start(policy, trial, wrong) if not c.ok)

    assert "(joint order" in finding(q_rad=q_rad[[0, 1, 3, 4, 2, 5, *range(6, 29)]])  # As in F5.
    assert "(joint order" in finding(q_rad=q_rad[[1, 0, *range(2, 29)]])
    assert "(units" in finding(q_rad=np.degrees(q_rad))
    assert "(units" in finding(pose=pose * [1000, 1000, 1000, 1, 1, 1, 1])
    assert "sign" in finding(q_rad=q_rad * np.where(np.arange(29) == 3, -1, 1))
    assert "(frame" in finding(pose=pose * [-1, -1, 1, 1, 1, 1, 1])


def test_it_needs_no_arguments():
    assert failed_checks() == {}


def test_a_shipped_rig_passes_with_the_shipped_policy():
    words = ("robot:=emulated-sharpa-iiwa", f"policy:={TOOL_POLICY}", "pose:=truth")
    assert failed_checks(*words) == {}


def test_an_open_loop_arm_a_wrong_hand_and_a_wrong_clock_are_named_without_a_policy():
    with Lab(patient_rig("sharpa-iiwa")) as lab:
        lab.host.inject("arm", open_loop=True)
        lab.host.inject("hand", left=False)
        lab.track(late_s=-5)
        poses = f"{lab.node.get_namespace()}/object_pose"
        failed = lab.doctor(devices={"arm": {"torque_topic": None}})
        assert lab.never_driven()
    assert "open_loop: false" in failed["arm: feedback"]
    assert "expected one left hand" in failed["hand"]
    assert "synchronise the hosts' clocks" in failed[poses]


def test_a_pose_in_the_wrong_frame_and_a_policy_for_simulation_are_named():
    with Lab(patient_rig("sharpa-iiwa")) as lab:
        lab.track(pose=lab.bench.start_pose * [-1, -1, 1, 1, 1, 1, 1])
        failed = lab.doctor(f"policy:={TOOL_POLICY}", *lab.words)
        assert lab.never_driven()
    assert "simulation-only" in failed["policy"]
    assert "frame" in failed["object position"] and "frame" in failed["observation"]
