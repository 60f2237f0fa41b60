"""What is to be run, and what a job may know of the machine that runs it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Site:
    stopped: Callable[[], bool] = bool  # Once it is true, the job should return soon.
    root: Path | None = None  # On another machine: the folder that stands for the user's `/`.

    def path(self, path: Path) -> Path:
        """Where the job finds, or puts, the user's file. `path` is absolute."""
        return self.root / os.path.normpath(path).lstrip("/") if self.root else path


@dataclass(frozen=True)
class Batch(Generic[T]):
    job: Callable[[int, Site], T | None]  # Picklable. It returns None if it was stopped too soon.
    count: int  # Jobs are numbered from 0.
    folder: Path  # Jobs make new files under it, and nowhere else.
    inputs: tuple[Path, ...] = ()  # Every file that they read.
