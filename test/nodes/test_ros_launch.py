"""The launch files under ROS's own launcher, which the `ros` extra does not bring."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from eigendex_ros.trials.analysis.score import score_paths

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="needs a ROS 2 installation")


def test_after_a_good_run_the_nodes_leave_unsignalled_and_the_status_is_0(tmp_path):
    words = ["pose:=truth", "console:=false", "time_limit_s:=0.2", f"log_dir:={tmp_path}"]
    paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    result = subprocess.run(
        ["ros2", "launch", ROOT / "launch/wiping.launch.py", *words],
        env=os.environ | {"PYTHONPATH": paths, "ROS_LOG_DIR": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert result.returncode == 0, result.stdout
    assert "sending signal" not in result.stdout
    assert [(s.task, s.outcome) for s in score_paths([tmp_path])] == [("wiping", "time_limit")]
