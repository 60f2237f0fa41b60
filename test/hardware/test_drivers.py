import errno
import sys
import time

import numpy as np
import pytest
from emulated_bench import DEVICES, Bench, connect, emulate

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.devices import allegro, sharpa
from eigendex_ros.hardware.devices import dynamixel as dxl
from eigendex_ros.hardware.factory import make_driver
from eigendex_ros.hardware.loop import DriverLoop
from eigendex_ros.hardware.rig import load_rig


def with_device(rig_name, **changes):
    rig = load_rig(rig_name)
    hand = rig.devices["hand"].model_copy(update=changes)
    return rig.model_copy(update={"devices": rig.devices | {"hand": hand}})


@pytest.mark.parametrize(
    ("device", "switches"),
    [
        *((device, {}) for device in DEVICES),
        ("allegro-v4", {"streams_when_off": False}),
        ("allegro-v5", {"plus": True, "answers_info": True, "answers_position_requests": False}),
    ],
)
def test_each_joint_goes_where_its_name_says(device, switches):
    with Bench(*DEVICES[device], switches=switches) as bench:
        assert all(check.ok for check in bench.driver.checks())
        names = bench.start().driver.joint_names
        goal_rad = np.array([bench.home[name] for name in names])
        goal_rad += np.random.default_rng(0).permutation(np.linspace(0.0, 0.12, len(names)))
        for _ in range(35):
            bench.driver.command(bench.now_s, names[::-1], goal_rad[::-1], 0.0, "test")
            bench.run(0.05)
        true_rad = dict(zip(bench.host.world.joint_names, bench.host.q_rad, strict=True))
        np.testing.assert_allclose([true_rad[name] for name in names], goal_rad, atol=0.025)
        np.testing.assert_allclose(bench.driver.reading.q_rad, goal_rad, atol=0.025)


@pytest.mark.parametrize("device", DEVICES)
def test_a_dry_run_enables_and_moves_nothing(device):
    with Bench(*DEVICES[device], dry_run=True) as bench:
        bench.run(1.2, bench.start().wave())
        assert bench.driver.status().mode == "running"
        assert np.abs(bench.driver.guard.target_rad - bench.driver.reading.q_rad).max() > 0.05
        bench.driver.close()
        assert bench.host.safety()[bench.driver.name].since_s is None and bench.safe()
        assert not getattr(bench.emulator, "enabled", False)


@pytest.mark.parametrize("device", DEVICES)
def test_a_silent_policy_is_held_in_time(device):
    with Bench(*DEVICES[device]) as bench:
        bench.run(0.2, bench.start().wave())
        last_s = bench.now_s - bench.driver.guard.tick_s
        while not bench.driver.status().late:
            seen_s = bench.now_s
            bench.run(bench.driver.guard.tick_s)
        assert seen_s - last_s <= max(0.1, 3 / bench.contract.rate_hz)


def test_the_grasp_is_kept_until_it_is_released():
    with Bench(*DEVICES["sharpa"]) as bench:
        driver = bench.start().driver
        bench.run(1.0, bench.wave())
        driver.guard.hold()
        bench.run(2.0)
        assert driver.reading.q_rad[7] > 0.25 and driver.status().gripping
        with pytest.raises(Fault, match="release it first"):
            driver.home(bench.home)
        driver.release(bench.home)
        bench.settle("moving")
        bench.run(0.2)
        assert np.abs(driver.reading.q_rad).max() < 0.02


@pytest.mark.parametrize("device", ["allegro-v4", "leap"])
def test_the_next_trial_waits_for_hot_motors(device):
    with Bench(*DEVICES[device]) as bench:
        for temperature_c, hot in ((55, False), (65, True), (55, True), (45, False)):
            bench.host.inject("hand", temperature_c=temperature_c)
            bench.arm().run(0.55)
            status = bench.driver.status()
            assert status.hot == hot and set(status.temperatures_c.values()) == {temperature_c}
            if hot:
                with pytest.raises(Fault, match="hot"):
                    bench.start()


def test_sharpas_heat_warning_counts_as_hot():
    with Bench(*DEVICES["sharpa"], switches={"faults": {0x0601: [4], 0x0501: [0]}}) as bench:
        status = bench.driver.status()
        assert status.hot and status.temperatures_c == {"left_thumb_IP": 70} and not status.fault


@pytest.mark.parametrize(("device", "joint"), [("allegro-v5", "thumb_joint_1"), ("leap", "th_cmc")])
def test_a_misplaced_encoder_is_refused_until_the_rig_corrects_it(device, joint):
    rig = load_rig(DEVICES[device][0])
    offsets_rad = 1.9 * (np.array(rig.joint_names("hand")) == joint)
    with Bench(rig, "hand", switches={"encoder_offsets_rad": offsets_rad}) as bench:
        assert [joint in check.detail for check in bench.driver.checks() if not check.ok] == [True]
        assert joint in bench.arm().driver.status().fault and bench.safe()
    rig = with_device(DEVICES[device][0], offsets_rad={joint: 1.9})
    with Bench(rig, "hand", switches={"encoder_offsets_rad": offsets_rad}) as bench:
        bench.arm().driver.home(bench.home)
        bench.run(0.8)
        np.testing.assert_allclose(bench.host.q_rad, bench.contract.start_rad, atol=0.03)


@pytest.mark.parametrize("version", [4, 5])
def test_allegro_torque_stays_under_the_makers_cap(version):
    with Bench(with_device(f"emulated-allegro-v{version}", kp=(20,) * 16), "hand") as bench:
        bench.start().run(0.03, lambda: np.full(16, 9.0))
        assert bench.emulator.counts.max() == {4: 675, 5: 240}[version]


@pytest.mark.parametrize("releases_torque", [False, True])
def test_leaps_bus_watchdog_stops_a_stalled_driver(releases_torque):
    switches = {"watchdog_releases_torque": releases_torque}
    with Bench(*DEVICES["leap"], switches=switches) as bench:
        bench.run(0.2, bench.start().wave())
        bench.host.advance(0.12)
        assert bench.safe() and (bench.emulator.get(dxl.WATCHDOG) == -1).all()
        bench.run(0.25)
        assert "watchdog" in bench.driver.status().fault
        assert bench.arm().driver.status().mode == "holding" and not bench.safe()


@pytest.mark.parametrize(
    ("device", "switches", "message"),
    [
        ("allegro-v4", {"version": 5}, "is a V5, but the rig says version: 4"),
        ("allegro-v5", {"version": 4, "answers_info": True}, "is a V4"),
        ("allegro-v4", {"left": True}, "left hand"),
        ("allegro-v5", {"left": True}, "left hand"),
        ("allegro-v4", {"unplugged": True}, "no hand answers"),
        ("leap", {"silent_ids": (7,)}, "motor 7 does not answer"),
        ("sharpa", {"left": False}, r"one left hand, found EMULATED-R \(right\)"),
        ("sharpa", {"unplugged": True}, "found none"),
        ("sharpa", {"start_fails": True}, "did not start"),
    ],
)
def test_the_wrong_device_is_refused_before_any_torque(device, switches, message, monkeypatch):
    if switches.get("unplugged") or device == "sharpa":
        monkeypatch.setattr(allegro, "_IDENTIFY_S", 0.1)
        monkeypatch.setattr(sharpa, "_DISCOVERY_S", 0.1)
    rig = load_rig(DEVICES[device][0])
    with emulate(rig) as (host, folder):
        host.inject("hand", **switches)
        with pytest.raises(Fault, match=message), DriverLoop(connect(rig, "hand", host, folder)):
            pass
        assert host.safety()["hand"].since_s is None


def test_sharpa_discovery_waits_for_the_heartbeat():
    with Bench(*DEVICES["sharpa"], switches={"discovery_s": 0.3}) as bench:
        assert "EMULATED-L" in bench.driver.checks()[0].detail


@pytest.mark.parametrize(
    ("rig", "missing", "remedy"),
    [
        ("emulated-leap", "port", "/dev/serial/by-id"),
        ("emulated-leap", "permission", "usermod -aG dialout"),
        ("emulated-leap", "dynamixel_sdk", "pip install"),
        ("emulated-allegro-v4", "port", "cable"),
        ("emulated-allegro-v4", "can", "pip install"),
        ("emulated-sharpa-iiwa", "port", "install the Sharpa Wave SDK"),
    ],
)
def test_what_is_missing_gets_one_line_with_the_remedy(rig, missing, remedy, tmp_path, monkeypatch):
    def denied(**_):
        raise OSError(errno.EACCES, "Permission denied")

    if missing == "permission":
        monkeypatch.setattr("serial.Serial", denied)
    elif missing != "port":
        monkeypatch.setitem(sys.modules, missing, None)
    start_s = time.monotonic()
    driver = make_driver(load_rig(rig), "hand", tmp_path)
    with pytest.raises(Fault, match=remedy) as fault, DriverLoop(driver):
        pass
    assert "\n" not in str(fault.value) and time.monotonic() - start_s < 5


@pytest.mark.parametrize("device", ["leap", "iiwa"])
def test_a_device_is_locked_to_one_run(device):
    rig, name = DEVICES[device]
    with Bench(rig, name) as bench:
        second = make_driver(bench.rig, name, bench.folder, publish=print)
        with pytest.raises(Fault, match="in use by another run"):
            second.open()
        assert bench.arm().driver.status().mode == "holding"


def test_the_arm_keeps_the_fingers_that_it_is_told_of_out_of_the_table():
    def stops_at_m(flexion_rad):
        with Bench(*DEVICES["iiwa"], dry_run=True) as bench:
            hand = bench.rig.joint_names("hand")
            arm = bench.start().driver
            arm.observe(hand, [flexion_rad * ("MCP_FE" in name) for name in hand])
            arm.observe(["gripper"], [0.0])
            bench.run(4.0, lambda: np.array([-1.571, 1.5, 0, 0.9, 0, 1.9, 1.308]))
            assert arm.status().limited["clearance"]
            return arm.guard.clearance.palm_height_m(arm.guard.target_rad)

    assert abs(stops_at_m(0.0) - stops_at_m(1.5)) > 0.005


def test_a_command_for_other_joints_is_counted_and_dropped():
    with Bench(*DEVICES["leap"]) as bench:
        driver = bench.start().driver
        driver.command(bench.now_s, driver.joint_names[1:], np.ones(15), 0.0, "test")
        driver.command(bench.now_s, driver.joint_names, np.ones(15), 0.0, "test")
        assert driver.status().rejected == {"foreign": 2}
