import os
import signal
import subprocess

import psutil
import pytest
from cli_runner import COMMAND
from graph_runner import gone

from eigendex_ros.trials.analysis.score import score_paths
from eigendex_ros.trials.evaluation.evaluate import evaluate
from eigendex_ros.trials.planning.planner import make_plan


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_stopping_evaluate_keeps_the_finished_trials_and_leaves_no_worker(
    number, leap_policy, tmp_path
):
    words = ["hand:=leap", f"policy:={leap_policy}", "trials:=500", "time_limit_s:=10"]
    with subprocess.Popen(
        [*COMMAND, "evaluate", "cube_reorientation", *words, "--workers", "2"],
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=os.setpgrp,
    ) as process:
        assert process.stderr.readline().startswith("Trial 1/500")
        workers = psutil.Process(process.pid).children()
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert gone(workers)
    outcomes = [score.outcome for score in score_paths([tmp_path])]
    assert outcomes[0] == "time_limit"
    assert len(outcomes) < 500
    assert number == signal.SIGKILL or "incomplete" not in outcomes


def test_the_number_of_processes_changes_no_score(tmp_path):
    values = {"pose": "truth", "time_limit_s": "0.3", "trials": "32", "log_dir": str(tmp_path)}
    scores = list(evaluate(make_plan("cube_reorientation", values), workers=2))
    assert [score.seed for score in scores] == list(range(32))
    assert score_paths([tmp_path], cores=2) == score_paths([tmp_path]) == scores
