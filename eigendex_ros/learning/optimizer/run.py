"""`eigendex optimize`: every combination of a config, its files and its summary."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import Progress

from eigendex_ros.config import load, shipped_names, user_path
from eigendex_ros.errors import InputError
from eigendex_ros.files import check_empty, write_whole
from eigendex_ros.jobs import Batch, Cluster, Processes, Site, run_jobs
from eigendex_ros.learning.comparison import paired_summary
from eigendex_ros.learning.optimizer.problem import Problem
from eigendex_ros.learning.optimizer.scene import WRIST_AXES
from eigendex_ros.learning.optimizer.search import KnotNoise, solve
from eigendex_ros.learning.optimizer.settings import STEP_S, HandSource, OptimizerSettings
from eigendex_ros.learning.prior.hand import load_hand

FORMAT_VERSION = 1
Run = dict[str, Any]


@dataclass(frozen=True, eq=False)
class _Subject:
    """All that a worker needs of a hand and its prior, so that it reads no file."""

    name: str
    joint_names: tuple[str, ...]
    problems: dict[str, Problem]  # By task.
    rows: np.ndarray
    spectrum: np.ndarray


def optimize(
    config_path: Path,
    out_dir: Path,
    hands: Sequence[HandSource] = (),
    threads: int = 1,
    cluster: Cluster | None = None,
) -> dict[str, Any]:
    """Writes each trajectory, `results.json` and a plot into a new folder.

    `hands` replaces the config's. After Ctrl-C or a fault, the finished runs are still listed.
    """
    settings = load(OptimizerSettings, config_path)
    base = Path() if hands else config_path.parent
    subjects = [_load(each, base, settings) for each in hands or settings.hands]
    if len(set(names := [subject.name for subject in subjects])) != len(names):
        raise InputError(f"expected hands with different names, got {', '.join(names)}")
    check_empty(out_dir)

    job = _Job(settings, subjects, out_dir.absolute())
    job.threads = 1 if cluster else max(1, threads // len(job.cases))
    batch = Batch(job, len(job.cases), out_dir.absolute())
    runs: list[Run] = []
    # No refresh thread, so that workers can be forked.
    with Progress(console=Console(stderr=True), auto_refresh=False) as progress:
        bar = progress.add_task("optimising", total=batch.count)
        out_dir.mkdir(parents=True, exist_ok=True)
        try:
            for run in run_jobs(batch, cluster or Processes(threads)):
                runs.append(run)
                progress.update(bar, advance=1, refresh=True)
        finally:
            result = write_results(runs, settings.noises, out_dir) if runs else {}
    if len(runs) < batch.count:
        raise KeyboardInterrupt
    return result


def write_results(runs: list[Run], noises: Sequence[str], out_dir: Path) -> dict[str, Any]:
    """The summary leaves out a task and seed that lacks one of the noises."""
    from eigendex_ros.learning.optimizer.picture import draw_costs  # Slow to import.

    pairs: dict[tuple[str, str, int], dict[str, float]] = {}
    for run in runs:
        pairs.setdefault((run["hand"], run["task"], run["seed"]), {})[run["noise"]] = run["cost"]
    whole: dict[str, list[dict[str, float]]] = {}
    for (hand, *_), pair in pairs.items():
        if len(pair) == len(noises):
            whole.setdefault(hand, []).append(pair)
    costs = {
        hand: {noise: np.array([pair[noise] for pair in rows]) for noise in noises}
        for hand, rows in whole.items()
    }
    result = {
        "format_version": FORMAT_VERSION,
        "folder": str(out_dir),
        "summary": {hand: paired_summary(by_noise) for hand, by_noise in costs.items()},
        "runs": runs,
    }
    write_whole(out_dir / "results.json", json.dumps(result, indent=2).encode())
    if costs:
        draw_costs(costs, out_dir / "costs.png")
    return result


def _load(source: HandSource, base: Path, settings: OptimizerSettings) -> _Subject:
    shipped = source.hand.lower() in shipped_names("hands")
    hand = load_hand(source.hand if shipped else user_path(source.hand, base))
    rows, spectrum = source.prior.directions(hand.joint_names)
    prior = source.prior.read()
    mean_rad = dict(zip(source.prior.joint_names or prior.joint_names, prior.mean_rad, strict=True))
    posture_rad = np.array([mean_rad.get(name, 0.0) for name in hand.joint_names])
    problems = {name: Problem(hand, posture_rad, task) for name, task in settings.tasks.items()}
    return _Subject(hand.name, hand.joint_names, problems, rows, spectrum)


class _Job:
    def __init__(self, settings: OptimizerSettings, subjects: list[_Subject], folder: Path) -> None:
        self.cases = list(product(subjects, settings.tasks, settings.seeds, settings.noises))
        self.threads = 1
        self._search, self._folder = settings.search, folder

    def __call__(self, number: int, site: Site) -> Run | None:
        subject, task, seed, kind = self.cases[number]
        problem = subject.problems[task]
        problem.threads = self.threads
        # Tasks get different draws, so that the pairs of a comparison are independent.
        stream = [seed, list(subject.problems).index(task)]
        noise = KnotNoise(self._search, kind, subject.rows, subject.spectrum, stream)
        if not (solution := solve(problem, self._search, noise, site.stopped)):
            return None
        pose, content = problem.worlds.object_pose(solution.states), io.BytesIO()
        np.savez_compressed(
            content,
            format_version=FORMAT_VERSION,
            step_s=STEP_S,
            joint_names=subject.joint_names,
            wrist_target=solution.controls[:, :WRIST_AXES],
            q_target_rad=solution.controls[:, WRIST_AXES:],
            object_pose=pose,
        )
        write_whole(path := site.path(self._folder / f"{number:04}.npz"), content.getvalue())
        return {
            "hand": subject.name,
            "task": task,
            "noise": kind,
            "seed": seed,
            "cost": solution.cost,
            "final_error_m": float(np.linalg.norm(pose[-1, :3] - problem.goal_m)),
            "file": path.name,
        }
