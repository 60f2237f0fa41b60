"""A run's checkpoint: rsl_rl's own keys, and the run's history under `infos`."""

import io
import pickle
from pathlib import Path
from typing import Any

import torch
from rsl_rl.algorithms import PPO

from eigendex_ros.config import Settings, validate
from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole
from eigendex_ros.learning.ppo.settings import PpoSettings

_MAY_CHANGE = {"stages", "mixed_precision", "simulation_only"}


class History(Settings):
    format_version: int = 1
    settings: dict[str, Any]
    curve: list[dict[str, float]]  # One row of statistics for each iteration.

    @property
    def samples(self) -> int:
        return int(self.curve[-1]["samples"]) if self.curve else 0


def save_checkpoint(path: Path, ppo: PPO, history: History) -> None:
    content = io.BytesIO()
    torch.save(ppo.save() | {"iter": len(history.curve), "infos": history.model_dump()}, content)
    write_whole(path, content.getvalue(), overwrite=True)


def load_checkpoint(path: Path, settings: PpoSettings) -> tuple[dict[str, Any], History]:
    """Raises InputError unless the file belongs to a run with these settings."""
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        history = validate(History, saved["infos"], path)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError, OSError):
        raise InputError(f"{path}: expected a whole checkpoint of `eigendex train`") from None
    now = settings.model_dump(mode="json")
    for key in now.keys() - _MAY_CHANGE:
        if (before := history.settings.get(key)) != now[key]:
            raise InputError(f"{path} was trained with {key} {before}; the config has {now[key]}")
    return saved, History(settings=now, curve=history.curve)
