"""Re-scoring and replay, on simulated trials."""

import numpy as np
import pytest
from cli_runner import eigendex
from study_bench import start, write_plan

from eigendex_ros.errors import InputError
from eigendex_ros.hardware.rig import InputAge
from eigendex_ros.samples import PoseSample
from eigendex_ros.trials.analysis.replay import replay_log
from eigendex_ros.trials.analysis.score import score_log
from eigendex_ros.trials.evaluation.evaluate import evaluate
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.log.schema import Event, make_header
from eigendex_ros.trials.log.writer import LogWriter
from eigendex_ros.trials.planning.planner import make_plan
from eigendex_ros.trials.steps.input_age import AgeLimits, Tick
from eigendex_ros.trials.steps.referee_steps import RefereeSteps
from eigendex_ros.trials.study.closing import closing_text
from eigendex_ros.trials.study.rescore import rescore_log


@pytest.fixture(scope="module")
def near_miss(tool_policy, tmp_path_factory):
    """A hammer that passes its first ten waypoints at 5 mm, and the rest at 25 mm."""
    given = {"policy": str(tool_policy), "log_dir": str(tmp_path_factory.mktemp("miss"))}
    plan = make_plan("tool_task", given | {"pose": "truth"})
    trial = plan.trial(1)
    steps = RefereeSteps(trial, 0, AgeLimits(InputAge(), 60))
    log = LogWriter(trial.log, make_header(plan, trial))
    for index, goal in enumerate(trial.task.trajectory.goals):
        pose = np.add(goal, [0, 0.005 if index < 10 else 0.025, 0, 0, 0, 0, 0])
        stamp_ns = index * 10**8
        tick = Tick(stamp_ns, None, PoseSample(stamp_ns, pose))
        steps.judge(tick)
        log.write(messages.REFEREE_RECORD, stamp_ns, steps.records.take_one())
    end = Event(stamp_ns=stamp_ns, trial_id=trial.id, kind="end", outcome=steps.referee.outcome)
    log.write(messages.EVENTS, stamp_ns, end.encode())
    log.close()
    return read_log(trial.log)


def test_rescoring(near_miss):
    original, same = score_log(near_miss), rescore_log(near_miss, "tolerance_m", 0.03)
    assert (same.value, same.outcome, same.duration_s) == (1, "completed", original.duration_s)
    tight = rescore_log(near_miss, "tolerance_m", 0.006)
    assert (tight.reached, tight.outcome) == (10, "incomplete")
    with pytest.raises(InputError, match="has no tolerance_rad"):
        rescore_log(near_miss, "tolerance_rad", 0.1)
    with pytest.raises(InputError, match="greater than 0"):
        rescore_log(near_miss, "tolerance_m", -1)


def test_a_rescored_result_says_so(near_miss):
    text = eigendex("score", near_miss.path, "--tolerance-m", "0.006").stdout
    assert "10/" in text and "Re-scored with tolerance_m 0.006 in place of 0.03" in text


def test_replay_keeps_the_secret_until_the_study_ends(policies, tmp_path):
    rules = {"time_limit_s": 2, "tolerance_rad": 2.4}
    plan = start(write_plan(tmp_path / "p.yaml", policies, trials=1, rules=rules), tmp_path)
    scores = list(evaluate(plan, workers=1))
    log, own = scores[0].log, plan.slots[0].policy
    assert rescore_log(read_log(log), "tolerance_rad", 2.4).reached == scores[0].reached > 0
    assert replay_log(log).max_target_error_rad < 1e-5
    files = list(policies.values())
    with pytest.raises(InputError, match="would show which policy ran"):
        replay_log(log, files[0])

    closing_text(plan)
    assert replay_log(log, files[own]).same_policy
    other = replay_log(log, files[1 - own])
    assert not other.same_policy
    assert max(m["max_error_rad"] for m in other.moments()) == other.max_target_error_rad > 1e-3
