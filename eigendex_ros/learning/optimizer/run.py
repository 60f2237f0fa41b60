"""`eigendex optimize`: every combination of a config, its files and its summary."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from eigendex_ros.config import load, shipped_names
from eigendex_ros.errors import InputError
from eigendex_ros.learning.comparison import paired_summary
from eigendex_ros.learning.optimizer.problem import Problem
from eigendex_ros.learning.optimizer.scene import WRIST_AXES
from eigendex_ros.learning.optimizer.search import KnotNoise, solve
from eigendex_ros.learning.optimizer.settings import STEP_S, HandSource, Noise, OptimizerSettings
from eigendex_ros.learning.prior.hand import Hand, load_hand

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class _Subject:
    hand: Hand
    posture_rad: np.ndarray  # The prior's mean.
    rows: np.ndarray
    spectrum: np.ndarray


def optimize(
    config_path: Path, out_dir: Path, hands: Sequence[HandSource] = (), threads: int = 1
) -> dict[str, Any]:
    """Writes each trajectory, `results.json` and a plot into a new folder.

    `hands` replaces the config's.
    """
    settings = load(OptimizerSettings, config_path)
    subjects = [
        _load(each, Path() if hands else config_path.parent) for each in hands or settings.hands
    ]
    if len(set(names := [subject.hand.name for subject in subjects])) != len(names):
        raise InputError(f"expected hands with different names, got {', '.join(names)}")
    if out_dir.exists() and (not out_dir.is_dir() or any(out_dir.iterdir())):
        raise InputError(f"{out_dir} exists; expected a new or empty folder")
    out_dir.mkdir(parents=True, exist_ok=True)

    runs: list[dict[str, Any]] = []
    cases = list(product(subjects, settings.tasks, settings.seeds, settings.noises))
    for subject, task, seed, noise in track(cases, "optimising", console=Console(stderr=True)):
        path = out_dir / f"{len(runs):04}.npz"
        runs.append(_run(settings, subject, task, seed, noise, path, threads))
    costs = {
        name: {
            noise: np.array([r["cost"] for r in runs if (r["hand"], r["noise"]) == (name, noise)])
            for noise in map(str, settings.noises)
        }
        for name in names
    }
    summary = {name: paired_summary(costs[name]) for name in names}
    result = {
        "format_version": FORMAT_VERSION,
        "folder": str(out_dir),
        "summary": summary,
        "runs": runs,
    }
    (out_dir / "results.json").write_text(json.dumps(result, indent=2), encoding="utf-8")
    if find_spec("matplotlib"):
        from eigendex_ros.learning.optimizer.picture import draw_costs

        draw_costs(costs, out_dir / "costs.png")
    return result


def _load(source: HandSource, base: Path) -> _Subject:
    shipped = source.hand.lower() in shipped_names("hands")
    hand = load_hand(source.hand if shipped else base / Path(source.hand).expanduser())
    rows, spectrum = source.prior.directions(hand.joint_names)
    prior = source.prior.read()
    mean_rad = dict(zip(source.prior.joint_names or prior.joint_names, prior.mean_rad, strict=True))
    posture_rad = np.array([mean_rad.get(name, 0.0) for name in hand.joint_names])
    return _Subject(hand, posture_rad, rows, spectrum)


def _run(
    settings: OptimizerSettings,
    subject: _Subject,
    task: str,
    seed: int,
    noise: Noise,
    path: Path,
    threads: int,
) -> dict[str, Any]:
    problem = Problem(subject.hand, subject.posture_rad, settings.tasks[task], threads)
    # Tasks get different draws, so that the pairs of a comparison are independent.
    stream = [seed, list(settings.tasks).index(task)]
    solution = solve(
        problem,
        settings.search,
        KnotNoise(settings.search, noise, subject.rows, subject.spectrum, stream),
    )
    pose = problem.worlds.object_pose(solution.states)
    np.savez_compressed(
        path,
        format_version=FORMAT_VERSION,
        step_s=STEP_S,
        joint_names=subject.hand.joint_names,
        wrist_target=solution.controls[:, :WRIST_AXES],
        q_target_rad=solution.controls[:, WRIST_AXES:],
        object_pose=pose,
    )
    return {
        "hand": subject.hand.name,
        "task": task,
        "noise": noise,
        "seed": seed,
        "cost": solution.cost,
        "final_error_m": float(np.linalg.norm(pose[-1, :3] - problem.goal_m)),
        "file": path.name,
    }
