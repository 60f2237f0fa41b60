"""One PPO run: its stages, checkpoints and logs."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress
from torch.utils.tensorboard import SummaryWriter

from eigendex_ros.errors import Fault, InputError
from eigendex_ros.learning.envs.base import Env
from eigendex_ros.learning.envs.cube import CubeEnv
from eigendex_ros.learning.envs.reference import ReferenceEnv
from eigendex_ros.learning.envs.settings import EnvSettings, ramp_value
from eigendex_ros.learning.envs.tool import ToolEnv
from eigendex_ros.learning.ppo.agent import Agent, with_formulation
from eigendex_ros.learning.ppo.checkpoint import History, load_checkpoint, save_checkpoint
from eigendex_ros.learning.ppo.settings import PpoSettings
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.trials.task import CubeTask, load_task

_CHECKPOINT_ITERATIONS = 25


class Run:
    """Under torchrun, each process has its own environments, and only the first one writes."""

    def __init__(self, settings: PpoSettings, out_dir: Path) -> None:
        """Continues from the folder's checkpoint, if it has one."""
        self.settings, self.checkpoint = settings, out_dir / "checkpoint.pt"
        self.contract = with_formulation(load_contract(settings.contract), settings.exploration)
        self.task = load_task(settings.task)
        if (self.task.kind, self.task.robot) != (self.contract.task, self.contract.robot):
            raise InputError(
                f"{self.task.name} is a {self.task.kind} task for {self.task.robot}, but contract "
                f"{self.contract.name} is for {self.contract.task} tasks on {self.contract.robot}"
            )
        saved, self.history = None, History(settings=settings.model_dump(mode="json"), curve=[])
        if self.checkpoint.exists():
            saved, self.history = load_checkpoint(self.checkpoint, settings)

        self.rank, self._processes = int(os.getenv("RANK", 0)), int(os.getenv("WORLD_SIZE", 1))
        self._rng = np.random.default_rng([settings.seed, self.rank, self.history.samples])
        torch.manual_seed(self._rng.integers(1 << 31))
        group = {"global_rank": self.rank, "world_size": self._processes}
        device = "cuda" if torch.cuda.is_available() else "cpu"
        example = self.make_env(EnvSettings(envs=1))
        self.score = example.score
        self.agent = Agent(settings, example, device, group if self._processes > 1 else None)
        if saved:
            try:
                self.agent.ppo.load(saved, None, strict=True)
            except RuntimeError:
                raise InputError(f"{self.checkpoint} does not fit the contract and prior") from None
        if self._processes > 1:
            self.agent.ppo.broadcast_parameters()

    def make_env(self, settings: EnvSettings) -> Env:
        common = settings, self._rng, torch.get_num_threads()
        if isinstance(self.task, CubeTask):
            if self.settings.objective == "reference":
                raise InputError(f"objective reference needs waypoints; {self.task.name} has none")
            return CubeEnv(self.contract, self.task, *common)
        kind = ReferenceEnv if self.settings.objective == "reference" else ToolEnv
        return kind(self.contract, self.task, *common)

    def learn(self) -> None:
        ends = list(accumulate(stage.samples for stage in self.settings.stages))
        curve, cpu_s = self.history.curve, time.process_time()
        cpu_s -= curve[-1]["cpu_s"] if curve else 0
        with self._logs(ends[-1]) as (writer, progress):
            for number, (stage, end) in enumerate(zip(self.settings.stages, ends, strict=True), 1):
                if self.history.samples >= end:
                    continue
                env = self.make_env(stage)
                self.agent.begin(stage)
                while (samples := self.history.samples) < end:
                    env.stage_fraction = 1 - (end - samples) / stage.samples
                    self.agent.collect(env)
                    row = self.agent.update(ramp_value(stage.kl_target, env.stage_fraction))
                    samples += stage.envs * stage.rollout_ticks * self._processes
                    row |= env.statistics() | {"stage": number, "samples": samples}
                    curve.append(row | {"cpu_s": time.process_time() - cpu_s})
                    if not np.isfinite(list(row.values())).all():
                        raise Fault(f"training diverged at {samples:,} samples")
                    if writer:
                        self._log(writer, progress, save=samples >= end)

    def _log(self, writer: SummaryWriter, progress: Progress, save: bool) -> None:
        curve, samples = self.history.curve, self.history.samples
        for name, value in curve[-1].items():
            writer.add_scalar(name, value, samples)
        score = np.mean([row[self.score] for row in curve[-10:]])
        status = f"stage {curve[-1]['stage']:.0f}, {samples:,} samples, {self.score} {score:.3g}"
        progress.update(progress.task_ids[0], completed=samples, description=status)
        if save or len(curve) % _CHECKPOINT_ITERATIONS == 0:
            save_checkpoint(self.checkpoint, self.agent.ppo, self.history)
            if not progress.console.is_terminal:
                progress.console.print(status)

    @contextmanager
    def _logs(self, total: int) -> Iterator[tuple[SummaryWriter | None, Progress]]:
        with Progress(console=Console(stderr=True), disable=self.rank > 0) as progress:
            progress.add_task("starting", total=total, completed=self.history.samples)
            if self.rank > 0:
                yield None, progress
                return
            folder = str(self.checkpoint.parent / "tensorboard")
            with SummaryWriter(folder, purge_step=self.history.samples + 1) as writer:
                yield writer, progress
