import numpy as np
import pytest
from emulated_bench import Bench, connect, emulate

from eigendex_ros.emulators.training_servo import measure_response, trained_response
from eigendex_ros.hardware import response
from eigendex_ros.hardware.loop import DriverLoop
from eigendex_ros.hardware.rig import load_rig
from eigendex_ros.policy.contract import load_contract


class BenchLoop:
    """The part of `DriverLoop` that `record_step` uses, on the bench's clock."""

    def __init__(self, bench):
        self.bench, self.joint_names = bench, bench.driver.joint_names
        self.hold, self.status = bench.driver.guard.hold, bench.driver.status

    @property
    def reading(self):
        return self.bench.driver.reading

    def start(self, *arguments):
        self.bench.driver.start(self.bench.now_s, *arguments)

    def command(self, *arguments):
        self.bench.driver.command(self.bench.now_s, *arguments)


@pytest.mark.parametrize(("kp", "expected_scale"), [(1.2, 2 / 1.2), (2.0, 1.0)])
def test_the_suggested_gain_is_the_training_servos(kp, expected_scale):
    rig = load_rig("emulated-allegro-v4")
    hand = rig.devices["hand"].model_copy(update={"kp": (kp,) * 16})
    with Bench(rig.model_copy(update={"devices": {"hand": hand}}), "hand") as bench:
        bench.arm().run(0.3)
        guard, loop = bench.driver.guard, BenchLoop(bench)
        rest_rad = guard.target_rad
        step = response.plan_steps(guard.limits, rest_rad)[2]
        measured = response.record_step(loop, rest_rad, step, lambda: bench.now_s, bench.run)
        np.testing.assert_array_equal(guard.target_rad, rest_rad)
    trained = trained_response(bench.contract, loop.joint_names, rest_rad, step)
    suggestion = response.suggest(step.joint, measured, trained)
    assert suggestion.kp_scale == pytest.approx(expected_scale, rel=0.2)
    assert suggestion.kd_scale == 1


def test_ringing_asks_for_damping_and_a_dead_joint_gets_no_gains():
    t_s, step = np.linspace(0, 0.8, 200), response.Step("joint", -0.1)
    smooth, ringing, dead = (
        response.describe(t_s, step.size_rad * share, step)
        for share in (1 - np.exp(-20 * t_s), 1 - np.exp(-5 * t_s) * np.cos(30 * t_s), 0 * t_s)
    )
    assert smooth.rise_s == pytest.approx(np.log(0.9 / 0.3) / 20, rel=0.01)
    assert response.suggest("joint", ringing, smooth).kd_scale > 1
    assert response.suggest("joint", dead, smooth).kp_scale is None


def test_through_the_running_loop():
    rig = load_rig("emulated-sharpa-iiwa")
    rig = rig.model_copy(update={"limits": rig.limits.model_copy(update={"state_age_s": 5.0})})
    with (
        emulate(rig, realtime=True) as (host, folder),
        DriverLoop(connect(rig, "hand", host, folder)) as loop,
    ):
        loop.arm()
        (found,) = measure_response(loop, load_contract("eigendexplore-sharpa"), ["left_ring_PIP"])
        assert found.measured.reached == pytest.approx(1, abs=0.2)
        assert loop.status().mode == "holding" and loop.status().rate_hz > 0
