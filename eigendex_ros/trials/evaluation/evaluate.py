"""Runs a plan's trials in simulation without ROS, one a core, here or on a cluster."""

from collections.abc import Iterator
from dataclasses import replace

from eigendex_ros.jobs import Batch, Cluster, Processes, Site, run_jobs
from eigendex_ros.policy.policy_file import Policy
from eigendex_ros.trials.analysis.score import TrialScore
from eigendex_ros.trials.evaluation.direct_trial import DirectTrial
from eigendex_ros.trials.log.schema import make_header
from eigendex_ros.trials.planning.plan import Plan, Trial
from eigendex_ros.trials.planning.policy_store import load_stored_policy, stored_path
from eigendex_ros.trials.study.hooks import may_stop
from eigendex_ros.trials.task import ToolTask


def evaluate(
    plan: Plan, workers: int | None = None, cluster: Cluster | None = None
) -> Iterator[TrialScore]:
    """Yields the scores in order. Ctrl-C ends this machine's running trials as `operator_stop`."""
    job = _TrialJob(plan)
    seen = plan.arguments.pose == "camera"  # Physics needs only the boxes, which the plan holds.
    meshes = [task.body.mesh for task in plan.tasks if task.body.mesh and seen]
    inputs = (*job.policy_paths.values(), *meshes)
    batch = Batch(job, len(plan.slots), plan.arguments.log_dir, inputs)
    return run_jobs(batch, cluster or Processes(workers), lambda: may_stop(plan))


class _TrialJob:
    def __init__(self, plan: Plan) -> None:
        self._plan, log_dir = plan, plan.arguments.log_dir
        self.policy_paths = {p.sha256: stored_path(log_dir, p.sha256) for p in plan.policies}
        self._policies: dict[str, Policy] = {}

    def __call__(self, number: int, site: Site) -> TrialScore:
        trial = self._plan.trial(number + 1)
        if (sha256 := trial.policy.sha256) not in self._policies:
            store = site.path(self.policy_paths[sha256]).parents[1]
            self._policies[sha256] = load_stored_policy(store, sha256)
        header = make_header(self._plan, trial)  # It names the user's paths, wherever this runs.
        direct = DirectTrial(self._plan, _moved(trial, site), self._policies[sha256], header)
        return replace(direct.run(site.stopped), log=trial.log)


def _moved(trial: Trial, site: Site) -> Trial:
    task = trial.task
    if isinstance(task, ToolTask) and task.tool.mesh:
        tool = task.tool.model_copy(update={"mesh": site.path(task.tool.mesh)})
        task = task.model_copy(update={"tool": tool})
    return replace(trial, task=task, log=site.path(trial.log))
