import hashlib
import shutil
import subprocess
import sys
import threading
from collections import Counter

import pytest
from policies import random_policy
from study_bench import run_all, start, write_plan, write_trial

from eigendex_ros.config import find
from eigendex_ros.errors import InputError
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.trials.analysis.score import score_paths, summarize
from eigendex_ros.trials.log.schema import make_header
from eigendex_ros.trials.log.writer import LogWriter
from eigendex_ros.trials.study.closing import closing_text, decided, end_early
from eigendex_ros.trials.study.experiment import Design, load_experiment
from eigendex_ros.trials.study.notes import add_note, void_trial
from eigendex_ros.trials.study.schedule import draw_schedule
from eigendex_ros.trials.study.sources import load_comparison


def design_of(plan):
    return [(slot.task, slot.seed, slot.policy) for slot in plan.slots]


def test_each_block_has_every_policy_once_with_one_seed(tmp_path, policies):
    tasks = [{"task": "cube-leap", "name": name} for name in "ab"]
    plan = start(write_plan(tmp_path / "p.yaml", policies, tasks=tasks, trials=5), tmp_path)
    slots = design_of(plan)
    for first, second in zip(slots[::2], slots[1::2], strict=True):
        assert first[:2] == second[:2]
        assert {first[2], second[2]} == {0, 1}
    assert len({seed for _, seed, _ in slots}) == 10
    assert design_of(start(tmp_path / "p.yaml", tmp_path / "again")) == slots


def test_the_order_is_shuffled_and_differs_between_studies():
    design = Design(trials=600)
    _, order = draw_schedule(design, 1, ["a", "b", "c"])
    counts = Counter(zip(order[::3], order[1::3], order[2::3], strict=True))
    assert len(counts) == 6 and min(counts.values()) > 70
    assert draw_schedule(design, 1, ["a", "b", "d"])[1] != order
    blocks, _ = draw_schedule(Design(trials=2, order="by_task"), 2, ["a"])
    assert blocks == [(0, 0), (0, 1), (1, 0), (1, 1)]


@pytest.mark.parametrize(
    "ending", [{"crash": True}, {"outcome": "operator_stop", "interrupted": True}]
)
def test_a_trial_that_was_cut_short_stays_on_record_and_is_run_again(plan_file, tmp_path, ending):
    plan = start(plan_file, tmp_path)
    run_all(plan, count=2)
    cut = write_trial(plan, 3, 1, **ending)
    before = cut.read_bytes()
    draft = plan.trial(4).log
    draft.with_name(f".{draft.name}.partial").touch()
    assert "2 of 6 trials count, 1 set aside, 4 to run" in closing_text(plan)

    resumed = start(plan_file, tmp_path)
    assert design_of(resumed) == design_of(plan)[2:]
    assert resumed.trial(1).id == plan.trial(3).id + "-2"
    run_all(resumed)
    assert start(plan_file, tmp_path).slots == ()
    assert cut.read_bytes() == before
    comparison = load_comparison([tmp_path])
    assert [group.n for group in comparison.groups.values()] == [3, 3]
    assert [row.trial for row in comparison.irregular] == [plan.trial(3).id]


def test_outcomes_count_as_the_plan_says(tmp_path, policies):
    outcomes = {"dropped": "zero", "fault": "repeat", "incomplete": "count"}
    plan_file = write_plan(tmp_path / "p.yaml", policies, trials=2, outcomes=outcomes)
    plan = start(plan_file, tmp_path)
    write_trial(plan, 1, 3, "dropped")
    write_trial(plan, 2, 4, "operator_stop")
    write_trial(plan, 3, 5, crash=True)
    write_trial(plan, 4, 6, "fault")
    assert design_of(start(plan_file, tmp_path)) == design_of(plan)[3:]
    assert summarize(score_paths([tmp_path]))["mean"] == (0 + 4 + 5) / 3


def test_a_void_needs_a_reason_leaves_the_log_alone_and_is_made_up_for(plan_file, tmp_path):
    plan = start(plan_file, tmp_path)
    logs = run_all(plan)
    before = logs[1].read_bytes()
    with pytest.raises(InputError, match="needs a reason"):
        void_trial(logs[1], " ")
    void_trial(logs[1], "a cable snagged")
    add_note(logs[0], "new tags")
    assert logs[1].read_bytes() == before
    resumed = start(plan_file, tmp_path)
    assert design_of(resumed) == design_of(plan)[1:2]
    run_all(resumed)
    text = closing_text(resumed)
    assert "finished, 6 of 6" in text and "voided: a cable snagged" in text and "new tags" in text

    void_trial(logs[5], "looks odd")
    text = closing_text(start(plan_file, tmp_path))
    assert "voided after the key was opened: looks odd" in text
    assert "its block is incomplete" in text
    assert "results-2" in text and (tmp_path / "plan/results/report.html").exists()


def test_a_deleted_log_is_listed(plan_file, tmp_path):
    plan = start(plan_file, tmp_path)
    logs = run_all(plan, count=4)
    closing_text(plan)
    logs[0].unlink()
    assert start(plan_file, tmp_path).trial(1).id == plan.trial(1).id + "-2"
    assert [row.set_aside for row in load_comparison([tmp_path]).irregular] == [
        "its log is missing"
    ]


def test_resuming_waits_for_a_recorder_that_outlived_its_launcher(plan_file, tmp_path):
    plan = start(plan_file, tmp_path)
    writer = LogWriter(plan.trial(1).log, make_header(plan, plan.trial(1)))
    closed = threading.Event()
    timer = threading.Timer(1, lambda: (closed.set(), writer.close()))
    timer.start()
    start(plan_file, tmp_path)
    assert closed.is_set()
    timer.join()


def test_only_one_process_runs_a_study(plan_file, tmp_path):
    folder = start(plan_file, tmp_path).arguments.log_dir
    command = [sys.executable, "-m", "eigendex_ros", "study", "end", folder, "--reason", "x"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2 and "another run" in result.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trials": 4}, r"trials \(3 and 4\)"),
        ({"test": "permutation"}, "test"),
        ({"rules": {"tolerance_rad": 0.2}}, r"rules.tolerance_rad \(0.4 and 0.2\)"),
    ],
)
def test_a_changed_plan_cannot_resume(plan_file, tmp_path, policies, change, message):
    start(plan_file, tmp_path)
    with pytest.raises(InputError, match=message):
        start(write_plan(plan_file, policies, **change), tmp_path)


def test_other_policies_set_up_or_key_cannot_resume(plan_file, tmp_path, policies):
    start(plan_file, tmp_path)
    with pytest.raises(InputError, match="pose_noise_m"):
        start(plan_file, tmp_path, pose_noise_m="0.01")
    with pytest.raises(InputError, match="its policies"):
        start(write_plan(plan_file, dict.fromkeys(policies, policies["walrus"])), tmp_path)
    key = tmp_path / "plan/key/key.json"
    key.write_text(key.read_text().replace("walrus", "narwhal"))
    with pytest.raises(InputError, match="has changed since"):
        start(write_plan(plan_file, policies), tmp_path)


@pytest.mark.parametrize("name", ["trials", "seed", "dry_run"])
def test_arguments_cannot_overrule_the_plan(plan_file, tmp_path, name):
    with pytest.raises(InputError, match=f"{name}:= cannot be given"):
        start(plan_file, tmp_path / "logs", **{name: "1"})
    assert not (tmp_path / "logs").exists()


@pytest.mark.parametrize(("change", "message"), [("kp", "gains"), ("default_rad", "blind: false")])
def test_policies_that_differ_visibly_are_refused(tmp_path, policies, change, message):
    contract = load_contract("playground-leap")
    joints = contract.joints | {"if_mcp": contract.joints["if_mcp"].model_copy(update={change: 1})}
    odd = random_policy(tmp_path / "odd.onnx", contract.model_copy(update={"joints": joints}))
    with pytest.raises(InputError, match=message):
        start(write_plan(tmp_path / "p.yaml", policies | {"odd": odd}), tmp_path)


def test_a_sequential_study_stops_once_it_has_decided(tmp_path, policies):
    plan = start(write_plan(tmp_path / "p.yaml", policies, trials=40, test="sequential"), tmp_path)
    for number, slot in enumerate(plan.slots, 1):
        write_trial(plan, number, 2 * slot.policy)
        if decided(plan):
            break
    assert 12 <= number <= 24
    assert "ended early" in closing_text(plan)
    assert start(tmp_path / "p.yaml", tmp_path).slots == ()


def test_looks_and_early_ends_use_the_anytime_valid_test(plan_file, tmp_path):
    plan = start(plan_file, tmp_path)
    logs = run_all(plan, count=5)
    look = load_comparison([logs[0]]).as_json()
    assert look["test"] == "anytime-valid betting"
    assert {name: group["n"] for name, group in look["groups"].items()} == {
        "policy 1": 2,
        "policy 2": 2,
    }
    with pytest.raises(InputError, match="fixes its test"):
        load_comparison([tmp_path], test="t")
    text = end_early(plan.arguments.log_dir, "the hand broke")
    assert "the hand broke" in text and "anytime-valid" in text and "quokka minus walrus" in text


def test_the_paper_plans_have_the_papers_size():
    tools, cube = load_experiment("paper-tools")[0], load_experiment("paper-cube")[0]
    assert (len(tools.tasks), tools.trials, len(cube.tasks), cube.trials) == (4, 10, 1, 40)
    assert "tolerance_m" in tools.unconfirmed and "tolerance_rad" in cube.unconfirmed
    assert load_experiment("example")[0].blind


def test_the_paper_tool_plan_takes_the_users_benchmark(
    reference_data, tool_policy, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "simtoolreal").symlink_to(reference_data / "simtoolreal")
    for name in ("joint_space", "eigendexplore"):
        shutil.copy(tool_policy, f"{name}.onnx")
    plan = start("paper-tools", tmp_path / "logs", "tool_task")
    assert len(plan.slots) == 80
    assert [len(task.trajectory.goals) for task in plan.tasks] == [37, 29, 48, 38]
    assert plan.tasks[0].tool.mesh.name == "claw_hammer.obj"


def test_benchmark_files_are_checked(tool_policy, tmp_path):
    copy = tmp_path / "copy/dextoolbench"
    copy.mkdir(parents=True)
    shutil.copy(find("tasks", "hammering", ".json"), copy / "swing.json")
    (copy / "mallet.obj").write_text(
        "v 0 0 0\nv 0.2 0 0\nv 0 0.05 0\nv 0 0 0.05\nf 1 2 3\nf 1 2 4\n"
    )
    source = '"mallet": Object(scale=rescale_by_factor((0.10, 0.02, 0.015), factor=25))'
    (copy / "objects.py").write_text(source)
    pinned = {
        kind: {"file": name, "sha256": hashlib.sha256((copy / name).read_bytes()).hexdigest()}
        for kind, name in (("trajectory", "swing.json"), ("mesh", "mallet.obj"))
    }
    tasks = [{"task": "hammering", "dextoolbench": pinned | {"grasp_box_m": [0.1, 0.02, 0.015]}}]
    plan_file = write_plan(
        tmp_path / "p.yaml", {"a": tool_policy}, tasks=tasks, dextoolbench="copy"
    )
    assert start(plan_file, tmp_path, "tool_task").tasks[0].tool.grasp_box_m == (0.1, 0.02, 0.015)

    (copy / "objects.py").write_text(source.replace("0.02,", "0.03,"))
    with pytest.raises(InputError, match="the grasp box of mallet"):
        start(plan_file, tmp_path, "tool_task")
    (copy / "swing.json").write_text((copy / "swing.json").read_text() + " ")
    with pytest.raises(InputError, match=r"no swing.json .* has the SHA-256"):
        start(plan_file, tmp_path, "tool_task")
