"""Failures reported from the field, on every device where each can occur."""

import errno

import can
import numpy as np
import pytest
from emulated_bench import DEVICES, Bench

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.devices import dynamixel as dxl
from eigendex_ros.hardware.devices.motor_errors import MOTOR_ERRORS

OVERLOAD, OVERHEAT = MOTOR_ERRORS["overload"], MOTOR_ERRORS["overheating"]


def bench_for(device, **switches):
    return Bench(*DEVICES[device], switches=switches)


def assert_latched(bench, wave):
    bench.run(0.3, wave)
    assert bench.safe() and bench.driver.status().mode == "fault"
    with pytest.raises(Fault, match="re-arm"):
        bench.driver.start(bench.now_s, "test", 0.02)


def assert_recovers(bench):
    bench.start()
    before_rad = bench.emulator.joints.q_rad
    bench.run(0.5, bench.wave())
    assert bench.driver.status().mode == "running"
    assert np.abs(bench.emulator.joints.q_rad - before_rad).max() > 0.02


@pytest.mark.parametrize(
    ("device", "fault", "cure", "named"),
    [
        ("allegro-v4", {"silent_fingers": (0, 1, 2, 3)}, {"silent_fingers": ()}, "from the bus"),
        ("allegro-v4", {"silent_fingers": (3,)}, {"silent_fingers": ()}, "from thumb"),
        ("allegro-v5", {"silent_fingers": (3,)}, {"silent_fingers": ()}, "from thumb"),
        ("allegro-v5", {"unplugged": True}, {"unplugged": False}, "from the bus"),
        ("leap", {"silent_ids": (13,)}, {"silent_ids": ()}, "th_axl: motor 13"),
        ("leap", {"bad_crc": True}, {"bad_crc": False}, "does not answer"),
        ("leap", {"unplugged": True}, {"unplugged": False}, "does not answer"),
        ("sharpa", {"unplugged": True}, {"unplugged": False}, "packets have stopped"),
        ("iiwa", {"unplugged": True}, {"unplugged": False}, "/lbr/joint_states"),
    ],
)
def test_f1_traffic_stops_mid_run(device, fault, cure, named):
    with bench_for(device) as bench:
        wave = bench.start().wave()
        bench.run(0.2, wave)
        bench.host.inject(bench.driver.name, **fault)
        lost_s = bench.now_s
        bench.run(bench.rig.limits.state_age_s + 0.04, wave)
        assert named in bench.driver.status().fault
        assert bench.driver.reading.stamp_s <= lost_s + 0.01  # No old angles under new stamps.
        if "silent_fingers" in fault:
            assert bench.safe() and not bench.emulator.counts.any()
        bench.host.inject(bench.driver.name, **cure)
        assert_latched(bench, wave)
        assert_recovers(bench)


def test_f1_sending_raises_errno_105(monkeypatch):
    def full(*_):
        raise can.CanOperationError("No buffer space available", errno.ENOBUFS)

    with bench_for("allegro-v4") as bench:
        wave = bench.start().wave()
        with monkeypatch.context() as patch:
            patch.setattr("can.interfaces.slcan.slcanBus.send", full)
            bench.run(0.2, wave)
        assert "No buffer space" in bench.driver.status().fault
        assert_latched(bench, wave)
        assert_recovers(bench)


def test_f1_a_sharpa_with_no_packet_counter_is_judged_by_its_motion():
    with bench_for("sharpa", confirmed_calls_only=True) as bench:
        wave = bench.start().wave()
        bench.run(0.5, wave)
        np.testing.assert_allclose(
            bench.driver.reading.qd_rad_s, bench.emulator.joints.qd_rad_s, atol=0.1
        )
        assert bench.driver.reading.qd_rad_s.max() > 0.3
        bench.host.inject("hand", unplugged=True)
        bench.run(0.7, wave)
        assert "packets have stopped" in bench.driver.status().fault


def test_f3_a_slow_adapter_fails_the_check_by_name():
    with bench_for("leap") as bench:
        assert all(check.ok for check in bench.driver.checks())
        bench.host.inject("hand", latency_s=0.016)
        (check,) = [check for check in bench.driver.checks() if not check.ok]
        assert "latency_timer" in check.detail and "asks for 60 Hz" in check.detail
        assert bench.driver.device.bus.round_trip_s >= 0.016


@pytest.mark.parametrize(
    ("device", "fault", "named"),
    [
        ("leap", {"motor_error": (6, OVERLOAD)}, "mf_pip reports overload"),
        ("leap", {"motor_error": (0, OVERHEAT)}, "if_mcp reports overheating"),
        ("allegro-v5", {"motor_error": (13, OVERLOAD)}, "thumb_joint_1 reports overload"),
        ("allegro-v4", {"motor_error": (2, OVERHEAT)}, "overheating"),
        ("sharpa", {"faults": {0x0343: [4]}}, "left_thumb_IP reports overheating"),
        ("sharpa", {"error_code": 6}, "code 6"),
        ("iiwa", {"commanding": False}, "pendant"),
    ],
)
def test_f4_a_dead_motor_is_named_within_a_second(device, fault, named):
    with bench_for(device) as bench:
        wave = bench.start().wave()
        healthy = {key: getattr(bench.emulator, key) for key in fault}
        bench.host.inject(bench.driver.name, **fault)
        bench.run(0.3, wave)
        assert named in bench.driver.status().fault
        assert_latched(bench, wave)
        if device != "leap":  # Whose re-arm reboots the motor.
            bench.host.inject(bench.driver.name, **healthy)
            bench.run(0.05)
        assert_recovers(bench)


def test_f4_gains_and_cap_are_restored_before_torque(monkeypatch):
    with bench_for("leap") as bench:
        bench.start().host.inject("hand", motor_error=(6, OVERLOAD))
        bench.run(0.3)
        hand, write, at_torque_on = bench.emulator, bench.emulator._write, []

        def spy(row, address, data):
            if (row, address, data) == (6, dxl.TORQUE.address, b"\1"):
                registers = (dxl.MODE, dxl.P_GAIN, dxl.D_GAIN, dxl.GOAL_CURRENT, dxl.WATCHDOG)
                at_torque_on.append([hand.get(register)[6] for register in registers])
            return write(row, address, data)

        monkeypatch.setattr(hand, "_write", spy)
        bench.arm()
        assert at_torque_on[0] == [5, 600, 200, 550, 4]


@pytest.mark.parametrize("device", ["allegro-v4", "allegro-v5", "leap"])
def test_a_power_cycle_is_a_fault(device):
    with bench_for(device) as bench:
        wave = bench.start().wave()
        with bench.host.lock:
            bench.emulator.power_cycle()
        bench.run(0.4, wave)
        assert_latched(bench, wave)
        assert_recovers(bench)


@pytest.mark.parametrize("old_release", [False, True])
def test_f6_a_jump_and_a_distant_home_never_trip_the_arm(old_release):
    with bench_for("iiwa", old_release=old_release) as bench:
        target_rad = bench.start().driver.reading.q_rad + np.array([1.0, -0.6, 0, -0.5, 0, 0, 0])
        bench.run(3.0, lambda: target_rad)
        assert bench.driver.status().limited["speed"] > 100
        np.testing.assert_allclose(bench.emulator.joints.q_rad, target_rad, atol=0.03)
        bench.driver.guard.hold()
        start_s = bench.now_s
        bench.driver.home(bench.home)
        bench.settle("moving")
        assert bench.now_s - start_s > 4
        assert not bench.emulator.tripped and not bench.driver.status().fault
        np.testing.assert_allclose(
            bench.driver.reading.q_rad, [*bench.home.values()][:7], atol=0.02
        )


@pytest.mark.parametrize(("old_release", "named"), [(True, "no joint state"), (False, "frozen")])
def test_f6_a_tripped_arm_is_a_fault(old_release, named):
    with bench_for("iiwa", old_release=old_release) as bench:
        wave = bench.start().wave()
        bench.run(0.3, wave)
        bench.host.inject("arm", tripped=True)
        bench.run(0.6, wave)
        assert named in bench.driver.status().fault


@pytest.mark.parametrize(
    ("device", "switches"),
    [*((device, {}) for device in DEVICES), ("sharpa", {"takes_targets_when_off": False})],
)
def test_f7_rearming_never_returns_to_an_old_goal(device, switches):
    with bench_for(device, **switches) as bench:
        wave, joints = bench.start().wave(), bench.emulator.joints
        bench.run(0.2, wave)
        bench.driver.stop()
        bench.run(0.1, wave)
        index = {"iiwa": 0, "sharpa": 5}.get(device, 2)
        with bench.host.lock:
            moved_rad = joints.q_rad + 0.8 * (np.arange(len(joints.names)) == index)
            joints.displace(moved_rad)
            if device == "iiwa":
                bench.emulator.restart()
            elif device == "sharpa":
                bench.emulator._on_set("enable_state", False)
        bench.run(0.02, wave)
        bench.arm().run(0.5, wave)
        assert bench.driver.status().mode == "holding"
        assert abs(bench.driver.guard.target_rad[index] - moved_rad[index]) < 0.03
        assert abs(joints.q_rad[index] - moved_rad[index]) < 0.05
