import pytest
from ray_lab import Troubled

from eigendex_ros.errors import EigendexError
from eigendex_ros.jobs import Batch, Processes, run_jobs


@pytest.mark.parametrize(
    ("trouble", "message"), [("refuse", "no such tool"), ("SIGKILL", "a worker process died")]
)
def test_results_behind_an_unfinished_job_survive_a_failure(trouble, message, tmp_path):
    job, results = Troubled(tmp_path, tmp_path, {0: "wait", 3: trouble}), []
    with pytest.raises(EigendexError, match=message):
        results.extend(run_jobs(Batch(job, 4, tmp_path), Processes(2)))
    assert results == [1, 2]


def test_no_job_starts_once_there_are_enough(tmp_path):
    batch = Batch(Troubled(tmp_path, tmp_path, {}), 50, tmp_path)
    results = run_jobs(batch, Processes(1), (tmp_path / "2.txt").exists)
    assert list(results) == [0, 1, 2]
