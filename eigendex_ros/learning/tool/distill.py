"""`eigendex train` for `method: distill`: rounds of collecting and fitting, then the export."""

import io
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.progress import MofNCompleteColumn, Progress, track

from eigendex_ros.config import check_version, find, load
from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole
from eigendex_ros.learning.tool.dagger import Collector
from eigendex_ros.learning.tool.features import feature_map
from eigendex_ros.learning.tool.grasp import Grasps
from eigendex_ros.learning.tool.learner import Learner
from eigendex_ros.learning.tool.scenes import Scenes
from eigendex_ros.learning.tool.search import search
from eigendex_ros.learning.tool.settings import DistillSettings
from eigendex_ros.learning.tool.teacher import Teacher
from eigendex_ros.policy.contract import Contract, load_contract
from eigendex_ros.policy.export import export_policy
from eigendex_ros.trials.task import Tool, ToolTask, load_task

STATE_VERSION = 1
_TEACHER_ROUNDS = 2  # Then the student takes over more and more episodes.
_MAX_STUDENT_SHARE = 0.85


def train(config_path: Path, out_dir: Path, resume: bool) -> dict:
    """Writes `policy.onnx`, its source `checkpoint.pth`, and what resuming needs to `out_dir`."""
    settings = load(DistillSettings, config_path)
    contract = load_contract("eigendexplore-sharpa")
    tools = [_tool_of(find("tasks", name, base=config_path.parent)) for name in settings.tasks]
    state = _open_run(settings, out_dir, resume)
    torch.manual_seed(settings.seed)
    started_s = time.process_time() - state.get("cpu_s", 0.0)

    if not (out_dir / "grasps.json").exists():
        tuned = _tune(settings, contract, tools)
        write_whole(out_dir / "grasps.json", tuned.model_dump_json(indent=2).encode())
    grasps = load(Grasps, out_dir / "grasps.json")
    learner = Learner(settings, feature_map(contract, grasps), len(contract.joints))
    first = state.get("rounds", 0)
    if first:
        learner.load_state_dict(state["learner"])
    for index in range(first):
        learner.add(**_load(_samples_path(out_dir, index)))

    rng = np.random.default_rng([settings.seed, first])
    scenes = Scenes(contract, settings.scenes, tools, settings.generated_share)
    collector = Collector(scenes, Teacher(contract, [grasps]), settings.disturbances, rng)
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn()) as progress:
        bar = progress.add_task("Distilling", total=settings.rounds, completed=first)
        for index in range(first, settings.rounds):
            share = min((index + 1 - _TEACHER_ROUNDS) / 4, _MAX_STUDENT_SHARE)
            observations, actions, lifted = collector.collect(
                learner.act, share, settings.ticks_per_round
            )
            samples = learner.prepare(observations, actions)
            learner.add(**samples)
            loss = learner.fit(index, rng)
            _save(samples, _samples_path(out_dir, index))
            state |= {"rounds": index + 1, "learner": learner.state_dict(), "loss": loss}
            state["cpu_s"] = time.process_time() - started_s
            _save(state, out_dir / "state.pt")
            progress.print(
                f"round {index + 1}: loss {loss:.4f}, {lifted:.0%} of episodes lift the tool"
            )
            progress.advance(bar)

    summary = {
        "method": "distill",
        "config": config_path.name,
        "seed": settings.seed,
        "control_steps": settings.rounds * settings.ticks_per_round * settings.scenes,
        "samples": len(learner.samples),
        "loss": state["loss"],
        "cpu_s": round(state["cpu_s"]),
    }
    _save(learner.checkpoint(), out_dir / "checkpoint.pth")
    exported = export_policy(
        out_dir / "checkpoint.pth",
        contract,
        out_dir / "policy.onnx",
        simulation_only=True,
        provenance=summary,
        ignore_statistics=True,  # That check is for a contract that was not the one trained with.
    )
    return {"policy": str(exported.path), **summary}


def _tool_of(path: Path) -> Tool:
    if not isinstance(task := load_task(path), ToolTask):
        raise InputError(f"{path} is a cube task; distillation needs tool tasks")
    return task.tool


def _open_run(settings: DistillSettings, out_dir: Path, resume: bool) -> dict[str, Any]:
    """Only `rounds` may change on resuming; the learning rate then follows the new length."""
    path, wanted = out_dir / "state.pt", settings.model_dump(mode="json", exclude={"rounds"})
    if not resume:
        if out_dir.exists() and (out_dir.is_file() or any(out_dir.iterdir())):
            raise InputError(f"{out_dir} is not an empty folder; choose another, or pass --resume")
        _save({"format_version": STATE_VERSION, "settings": wanted}, path)
    if not path.is_file():
        raise InputError(f"{out_dir} holds no run to resume: {path.name} is missing")
    if (out_dir / "policy.onnx").exists():
        raise InputError(f"the run in {out_dir} has finished; its result is policy.onnx")
    state = _load(path)
    check_version(state.get("format_version"), STATE_VERSION)
    if changed := [key for key in wanted if state.get("settings", {}).get(key) != wanted[key]]:
        raise InputError(f"the run in {out_dir} was started with another {', '.join(changed)}")
    if (done := state.get("rounds", 0)) > settings.rounds:
        raise InputError(f"the run in {out_dir} has done {done} rounds, more than the config's")
    return state


def _tune(settings: DistillSettings, contract: Contract, tools: list[Tool]) -> Grasps:
    grasps, rng = dict(settings.grasps), np.random.default_rng(settings.seed)
    if tuning := settings.search:
        scenes = Scenes(
            contract, tuning.population * tuning.episodes, tools, settings.generated_share
        )
        for name, start in settings.grasps:
            generations = search(scenes, start, name == "raised", tuning, rng)
            *_, (grasps[name], score) = track(
                generations, f"Tuning the {name} grasp", tuning.generations
            )
            print(f"the {name} grasp's last generation scored {score:.2f}")
    return Grasps(**grasps)


def _samples_path(out_dir: Path, round_index: int) -> Path:
    return out_dir / "samples" / f"{round_index:04d}.pt"


def _save(tensors: dict, path: Path) -> None:
    torch.save(tensors, content := io.BytesIO())
    write_whole(path, content.getvalue(), overwrite=True)


def _load(path: Path) -> dict:
    try:
        return torch.load(path, weights_only=True)
    except Exception:  # A damaged archive fails in many ways.
        raise InputError(f"{path} is missing or damaged; start the run again") from None
