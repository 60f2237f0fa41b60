"""`eigendex train` with `method: ppo`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from eigendex_ros.config import load, validate
from eigendex_ros.errors import InputError
from eigendex_ros.learning.envs.reference import ReferenceEnv
from eigendex_ros.learning.ppo.run import Run
from eigendex_ros.learning.ppo.settings import PpoSettings
from eigendex_ros.learning.ppo.study import compare_curves
from eigendex_ros.policy.export import export_policy

_SCORED_EPISODES = 16


def train(config_path: Path, out_dir: Path, resume: bool) -> dict[str, Any]:
    """Trains and exports. Under torchrun, every process but the first returns nothing."""
    settings = load(PpoSettings, config_path)
    runs = _runs(settings, out_dir, config_path)
    started = any((folder / "checkpoint.pt").exists() for folder in runs)
    if resume and not started:
        raise InputError(f"{out_dir} has no checkpoint to resume from")
    if not resume and (started or any((folder / "policy.onnx").exists() for folder in runs)):
        raise InputError(f"{out_dir} already holds a run; pass --resume, or choose another folder")

    result: dict[str, Any] = {}
    curves: dict[str, list[np.ndarray]] = {}
    with _process_group():
        for folder, each in runs.items():
            run = Run(each, folder)
            run.learn()
            if run.rank == 0:
                result = _finish(run, config_path)
                curve = np.array([(row["samples"], row[run.score]) for row in run.history.curve])
                curves.setdefault(each.exploration.formulation, []).append(curve)
    return compare_curves(curves, run.score, out_dir) if settings.study and curves else result


def _runs(settings: PpoSettings, out_dir: Path, source: Path) -> dict[Path, PpoSettings]:
    if settings.study is None:
        return {out_dir: settings}
    runs, document = {}, settings.model_dump(exclude={"study"})
    for seed in settings.study.seeds:
        for name in settings.study.formulations:
            change = {"seed": seed, "exploration": document["exploration"] | {"formulation": name}}
            runs[out_dir / f"{name}-{seed}"] = validate(PpoSettings, document | change, source)
    return runs


def _finish(run: Run, config_path: Path) -> dict[str, Any]:
    curve, settings = run.history.curve, run.settings
    result: dict[str, Any] = {
        "seed": settings.seed,
        "samples": run.history.samples,
        "cpu_s": round(curve[-1]["cpu_s"], 1),
        f"training_{run.score}": float(np.mean([row[run.score] for row in curve[-10:]])),
    }
    env = run.make_env(settings.stages[-1].model_copy(update={"envs": _SCORED_EPISODES}))
    if isinstance(env, ReferenceEnv):
        result["add_auc"] = env.evaluate(run.agent.mean_action)
    exported = export_policy(
        run.checkpoint,
        run.contract,
        run.checkpoint.with_name("policy.onnx"),
        simulation_only=settings.simulation_only,
        provenance={"config": config_path.stem, "exploration": settings.exploration.formulation}
        | result,
        overwrite=True,  # The run's own earlier export.
        ignore_statistics=True,  # That check is for a contract that was not the one trained with.
    )
    return {"policy": str(exported.path), "checkpoint": str(run.checkpoint)} | result


@contextmanager
def _process_group() -> Iterator[None]:
    if int(os.getenv("WORLD_SIZE", 1)) == 1:
        yield
        return
    if gpu := torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    torch.distributed.init_process_group("nccl" if gpu else "gloo")
    try:
        yield
    finally:
        torch.distributed.destroy_process_group()
