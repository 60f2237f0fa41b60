from emulated_bench import run_trial

from eigendex_ros.config import ASSETS
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.export import export_policy
from eigendex_ros.trials.task import load_task


def test_the_leap_policy_reorients_the_cube_through_the_sdk(reference_data, tmp_path):
    policy, reached = tmp_path / "leap.onnx", 0
    source = reference_data / "leap-cube" / "leap_reorient_policy.onnx"
    export_policy(source, load_contract("playground-leap"), policy)
    for seed in range(1, 11):
        referee, (status,) = run_trial("emulated-leap", "cube-leap", policy, seed, limit_s=15)
        assert not status.fault and not status.rejected
        if (reached := reached + referee.reached) >= 3:
            break
    assert reached >= 3


def test_the_shipped_tool_policy_brushes_through_the_sharpa_and_lbr_emulators():
    policy = ASSETS / "models" / "tool.onnx"
    referee, (arm, hand) = run_trial("emulated-sharpa-iiwa", "brushing", policy, 0, limit_s=60)
    assert referee.reached >= 0.7 * len(load_task("brushing").trajectory.goals)
    assert not (arm.fault or hand.fault or arm.limited)
