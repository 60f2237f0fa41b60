"""Finds a plan's pinned files in the user's copy of DexToolBench."""

import hashlib
import re
from pathlib import Path

import numpy as np

from eigendex_ros.config import read_bytes
from eigendex_ros.errors import InputError
from eigendex_ros.shapes import MAX_MESH_BYTES
from eigendex_ros.trials.study.experiment import BenchmarkTask, PinnedFile

_ORIGIN = "a copy of github.com/tylerlum/simtoolreal"


def find_pinned(root: Path, pinned: PinnedFile) -> Path:
    """By name and hash, so that the copy's layout does not matter."""
    if not root.is_dir():
        raise InputError(f"dextoolbench: {root} is not a folder; expected {_ORIGIN}")
    candidates = sorted(root.rglob(pinned.file))
    for path in candidates:
        # Git on Windows changes the line ends of text files.
        content = read_bytes(path, MAX_MESH_BYTES)
        for version in (content, content.replace(b"\r\n", b"\n")):
            if hashlib.sha256(version).hexdigest() == pinned.sha256.lower():
                return path
    if not candidates:
        raise InputError(f"dextoolbench: no {pinned.file} under {root}; expected {_ORIGIN}")
    raise InputError(
        f"dextoolbench: no {pinned.file} under {root} has the SHA-256 {pinned.sha256} that the "
        f"plan expects; {', '.join(map(str, candidates[:3]))} differs"
    )


def check_grasp_box(root: Path, task: BenchmarkTask) -> None:
    """The benchmark keeps its boxes in Python source, which is searched here and never run."""
    name = Path(task.mesh.file).stem
    entry = rf'"{re.escape(name)}": Object\(.*?rescale_by_factor\(\s*\(([\d.,\s]+)\)'
    for path in root.glob("**/dextoolbench/objects.py"):
        match = re.search(entry, read_bytes(path, 1 << 20).decode(errors="replace"), re.DOTALL)
        found_m = [float(size) for size in re.findall(r"\d*\.?\d+", match[1])] if match else []
        if not np.array_equal(found_m, task.grasp_box_m):
            raise InputError(
                f"{path}: the grasp box of {name} is {found_m or 'missing'}, but the plan expects "
                f"{list(task.grasp_box_m)}"
            )
