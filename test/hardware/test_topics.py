"""Joint states as other people's drivers publish them (field fault F5), and open loop."""

import numpy as np
import pytest
from emulated_bench import Bench

from eigendex_ros.config import validate
from eigendex_ros.errors import Fault
from eigendex_ros.hardware.factory import make_driver
from eigendex_ros.hardware.rig import Rig, load_rig
from eigendex_ros.robot import load_robot

NAMES = [f"lbr_A{i}" for i in range(1, 8)]
Q_RAD, QD_RAD_S = np.linspace(0.1, 0.7, 7), np.linspace(-0.3, 0.3, 7)


@pytest.fixture
def arm():
    device = make_driver(load_rig("example-sharpa-iiwa"), "arm", publish=print).device
    device.clock = lambda: 0.0
    return device


@pytest.mark.parametrize("velocity", ["reported", "nan", "empty"])
def test_any_order_and_extra_joints_give_the_same_state(arm, velocity):
    rng = np.random.default_rng(0)
    for tick in range(1, 30):
        order = rng.permutation(8)
        q_rad = Q_RAD + QD_RAD_S * tick / 100
        speeds = {"reported": np.append(QD_RAD_S, 9)[order], "nan": [np.nan] * 8, "empty": []}
        names = [[*NAMES, "gripper"][i] for i in order]
        arm.on_joint_state(names, np.append(q_rad, np.nan)[order], speeds[velocity], tick * 10**7)
    np.testing.assert_array_equal(arm.read(0.0).q_rad, q_rad)
    np.testing.assert_allclose(arm.read(0.0).qd_rad_s, QD_RAD_S, atol=1e-5)


@pytest.mark.parametrize(
    ("names", "position", "message"),
    [
        (NAMES[:3] + NAMES[4:], Q_RAD[:6], "joints lbr_A4 are not among"),
        (NAMES, [0, 0, np.nan, 0, 0, 0, 0], "lbr_A3 is not finite"),
        (NAMES, [], "0 values for 7 names"),
    ],
)
def test_unusable_state_is_refused_by_name(arm, names, position, message):
    arm.on_joint_state(names, position, [])
    assert arm.read(0.0) is None
    with pytest.raises(Fault, match=message):
        arm.open()


def test_a_repeated_message_is_not_news(arm):
    arm.on_joint_state(NAMES, Q_RAD, [], stamp_ns=5)
    arm.clock = lambda: 1.0
    arm.on_joint_state(NAMES, Q_RAD, [], stamp_ns=5)
    assert arm.read(1.0).stamp_s == 0.0


@pytest.mark.parametrize(("open_loop", "torque"), [(True, True), (False, False)])
def test_either_true_position_or_torque_is_enough(open_loop, torque):
    switches = {"open_loop": open_loop, "nan_velocity": True}
    with Bench("emulated-sharpa-iiwa", "arm", switches=switches, torque=torque) as bench:
        assert all(check.ok for check in bench.driver.checks())
        bench.run(0.5, bench.start().wave())
        assert bench.driver.status().mode == "running"
        assert np.isfinite(bench.driver.reading.qd_rad_s).all()


def test_an_arm_with_neither_is_refused():
    with Bench("emulated-sharpa-iiwa", "arm", switches={"open_loop": True}, torque=False) as bench:
        assert [check.name for check in bench.driver.checks() if not check.ok] == ["arm: feedback"]
        with pytest.raises(Fault, match="open_loop"):
            bench.arm()


def test_a_hand_behind_a_forward_controller_needs_only_a_rig_file():
    ours = load_robot("allegro").joint_names
    thumb_first = {name: f"ah_joint{i // 4}{i % 4}" for i, name in enumerate(ours[12:] + ours[:12])}
    hand = {
        "driver": "topics",
        "joints": thumb_first,
        "state_topic": "/joint_states",
        "command_topic": "/allegro_hand_position_controller/commands",
        "command_type": "float64_multi_array",
    }
    rig = validate(Rig, {"robot": "allegro", "devices": {"hand": hand}, "base": {}}, "lab")
    with Bench(rig, "hand") as bench:
        target_rad = bench.contract.start_rad + np.linspace(0.1, -0.2, 16)
        bench.start()
        for _ in range(50):
            bench.driver.command(bench.now_s, ours, target_rad, 0.0, "test")
            bench.run(0.01)
        np.testing.assert_allclose(bench.host.q_rad, target_rad, atol=0.03)
