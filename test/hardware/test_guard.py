import mujoco
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.device import Reading
from eigendex_ros.hardware.safety.guard import Guard
from eigendex_ros.hardware.safety.limits import GuardSettings
from eigendex_ros.hardware.setups import PAPER_TABLE, Placement
from eigendex_ros.policy.action import ActionRule
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.shapes import Box
from eigendex_ros.sim.world import World
from eigendex_ros.trials.task import load_task

TOOL = load_contract("eigendexplore-sharpa")
TICK_S = 1 / 60
HOME = TOOL.start_rad
SHOULDER, FINGER = 1, 12


class Follower:
    """A guard in front of a robot that goes wherever it is told."""

    def __init__(self, contract=TOOL, q_rad=None, obstacles=(PAPER_TABLE,), base=None, **limits):
        self.tick_s, self.now_s = 1 / contract.rate_hz, 0.0
        self.guard = Guard(
            contract.robot,
            contract.joint_names,
            self.tick_s,
            obstacles,
            GuardSettings(**limits),
            base=base,
        )
        self.q_rad = contract.start_rad if q_rad is None else q_rad
        self.guard.arm(self.reading(), 0.0)
        self.guard.start(0.0, self.tick_s)

    def reading(self, torque_nm=None):
        return Reading(self.now_s, self.q_rad, 0 * self.q_rad, torque_nm)

    def run(self, ticks, target_rad=None, follow=True, torque_nm=None):
        for _ in range(ticks):
            if target_rad is not None:
                self.guard.command(target_rad, self.now_s)
            out_rad = self.guard.step(self.reading(torque_nm), self.now_s)
            self.now_s += self.tick_s
            if follow and out_rad is not None:
                self.q_rad = out_rad
        return out_rad


def moved(joint, by_rad):
    return HOME + by_rad * (np.arange(29) == joint)


@pytest.fixture(scope="module")
def world():
    task = load_task("brushing")
    return World(TOOL, task.body, task.furniture)


def rigid_gap_m(world, q_rad):
    """From the table to the nearest shape of the arm or palm, measured apart from the guard."""
    model, data = world.model, world.data
    data.qpos[:29] = q_rad
    mujoco.mj_kinematics(model, data)
    palm = model.body("left_hand_C_MC").id
    rigid = np.flatnonzero((model.geom_bodyid > 0) & (model.geom_bodyid <= palm))
    return min(mujoco.mj_geomDistance(model, data, 0, geom, 1.0, None) for geom in rigid)


WILD = st.one_of(st.floats(-3, 3), st.floats())
EVENT = st.tuples(
    st.sampled_from(["command", "command", "command", "dive", "quiet", "hold", "home", "stall"]),
    st.lists(WILD, min_size=1, max_size=5),
    st.integers(1, 40),
)


@example([("command", [1.0], 2), ("stall", [0.0], 1), ("hold", [0.0], 1)], None)
@given(st.lists(EVENT, max_size=12), st.sampled_from([None, 0.3]))
def test_no_sequence_of_commands_exceeds_a_limit(world, events, hand_torque_nm):
    robot = Follower(hand_torque_nm=hand_torque_nm)
    guard, limits = robot.guard, robot.guard.limits
    for kind, values, ticks in events:
        wild_rad = moved(SHOULDER, 1) if kind == "dive" else np.resize(values, 29)
        if guard.fault:
            guard.resume()
        if kind in ("hold", "home"):
            guard.hold()
        if kind == "home" and np.isfinite(wild_rad).all():
            try:
                guard.move(wild_rad)
            except Fault as refusal:
                assert "into table" in str(refusal)
        elif guard.mode == "holding" and kind != "hold":
            guard.start(robot.now_s, TICK_S)
        for tick in range(ticks):
            stalled = kind == "stall" and tick == 0
            robot.now_s += 5.0 * stalled
            before_rad = robot.q_rad
            out_rad = robot.run(1, None if kind == "quiet" else wild_rad)
            assert ((out_rad >= limits.lower_rad) & (out_rad <= limits.upper_rad)).all()
            step_rad = np.abs(out_rad - before_rad) - 1e-9
            assert (step_rad <= limits.speed_rad_s * TICK_S * (1 + stalled)).all()
            assert (step_rad <= limits.squeeze_rad).all()
        assert rigid_gap_m(world, out_rad) >= -1e-6


@pytest.mark.parametrize(
    "name", ["eigendexplore-sharpa", "eigendexplore-allegro", "playground-leap"]
)
def test_whatever_a_contract_can_ask_for_passes_unchanged(name):
    contract, rng = load_contract(name), np.random.default_rng(0)
    robot, rule = Follower(contract, obstacles=()), ActionRule(contract)
    target_rad = contract.start_rad
    for _ in range(12):
        action = rng.choice([-1.0, 1.0], rule.size)
        for _ in range(40):
            target_rad = rule.targets(action, target_rad, robot.q_rad)
            np.testing.assert_array_equal(robot.run(1, target_rad), target_rad)
    assert not robot.guard.limited


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ({"q_target_rad": moved(FINGER, np.nan)}, "not finite"),
        ({"q_target_rad": HOME[:7]}, "foreign"),
        ({"source": "another run"}, "foreign"),
        ({"age_s": 0.2}, "stale"),
        ({"age_s": -0.2}, "stale"),
        ({"age_s": np.nan}, "stale"),
    ],
)
def test_bad_commands_move_nothing(command, reason):
    robot = Follower()
    robot.run(30)
    robot.guard.command(**{"q_target_rad": moved(FINGER, 0.5), "now_s": robot.now_s} | command)
    np.testing.assert_array_equal(robot.run(5), HOME)
    assert robot.guard.rejected == {reason: 1}


def test_a_late_command_stops_the_arm_keeps_the_grip_and_then_latches():
    robot = Follower()
    squeeze_rad = moved(FINGER, 1.5) + 0.1 * (np.arange(29) == 0)
    robot.run(8, squeeze_rad, follow=False)
    held_rad = robot.run(5, follow=False)
    assert robot.guard.late and not robot.guard.fault
    assert held_rad[FINGER] * 4.76 == pytest.approx(1.864)  # Still at the motor's full torque.
    robot = Follower()
    robot.run(1, moved(0, 1.0))
    held_rad = robot.run(5)
    assert held_rad[0] - HOME[0] <= 0.5 * 0.1
    np.testing.assert_array_equal(robot.run(100), held_rad)
    assert "no valid command" in robot.guard.fault
    np.testing.assert_array_equal(robot.run(5, HOME), held_rad)
    with pytest.raises(Fault, match="re-arm"):
        robot.guard.start(robot.now_s, TICK_S)


@pytest.mark.parametrize(
    ("stamp_s", "q_rad", "message"),
    [
        (-0.2, HOME, "no joint state"),
        (0.0, moved(FINGER, np.nan), "reads nan"),
        (0.0, np.degrees(HOME), "iiwa14_joint_1 reads"),
        (0.0, moved(2, 1.0), "iiwa14_joint_3 jumped"),
    ],
)
def test_state_that_cannot_be_believed_ends_the_targets(stamp_s, q_rad, message):
    robot = Follower()
    robot.run(1)
    assert robot.guard.step(Reading(stamp_s, q_rad, 0 * HOME), TICK_S) is None
    assert message in robot.guard.fault
    assert robot.run(3, HOME) is None


def test_a_blow_passes_and_a_push_does_not():
    robot, torque_nm = Follower(), 70.0 * (np.arange(29) == SHOULDER)
    robot.run(1, HOME, torque_nm=torque_nm)
    robot.run(10, HOME, torque_nm=0 * torque_nm)
    assert not robot.guard.fault
    robot.run(3, HOME, torque_nm=torque_nm)
    assert "external torque on iiwa14_joint_2" in robot.guard.fault


def test_a_blocked_arm_stops_pushing():
    robot = Follower()
    out_rad = robot.run(60, moved(0, 1.0), follow=False)
    assert "iiwa14_joint_1" in robot.guard.fault
    np.testing.assert_array_equal(out_rad, HOME)


def test_keep_out_boxes_are_in_the_labs_frame():
    base = Placement(position_m=(1, 0, 0), rpy_deg=(0, 0, 90))
    wall = Box(name="wall", center_m=(1.6, 0.35, 0.9), size_m=(1, 0.02, 1))
    robot = Follower(obstacles=[wall], base=base)
    out_rad = robot.run(150, moved(0, 1.5))
    assert "into wall" in robot.guard.fault
    assert 0.2 < out_rad[0] - HOME[0] < 0.6
    robot.guard.resume()
    robot.guard.move(HOME)
    np.testing.assert_array_equal(robot.run(400), HOME)


def test_home_lifts_clear_first_and_keeps_to_its_speed():
    robot = Follower()
    robot.run(45, moved(SHOULDER, 1))
    robot.guard.hold()
    robot.guard.move(HOME)
    path = [robot.q_rad]
    while robot.guard.mode == "moving":
        path.append(robot.run(1))
    heights_m = np.array([robot.guard.clearance.palm_height_m(q_rad) for q_rad in path])
    assert heights_m.min() >= heights_m[0] - 1e-6 and heights_m[-1] > heights_m[0] + 0.1
    assert np.abs(np.diff(path, axis=0)[:, :7]).max() <= 0.25 * TICK_S + 1e-9
    np.testing.assert_array_equal(path[-1], HOME)


def test_a_stalled_move_goes_on_along_its_path():
    def path(stall_s):
        robot = Follower()
        robot.run(45, moved(SHOULDER, 1))
        robot.guard.hold()
        robot.guard.move(HOME)
        robot.run(5)
        robot.now_s += stall_s
        return np.array([robot.run(1) for _ in range(60)])

    np.testing.assert_allclose(path(30.0), path(0.0), atol=0.01)


def test_home_is_refused_when_the_way_is_blocked():
    wall = Box(name="wall", center_m=(0.4, -0.4, 1), size_m=(0.3, 0.3, 2))
    robot = Follower(q_rad=moved(0, 1.57), obstacles=[wall])
    robot.guard.hold()
    with pytest.raises(Fault, match="into wall"):
        robot.guard.move(HOME)
    assert robot.guard.mode == "holding"
