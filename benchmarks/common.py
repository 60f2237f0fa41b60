"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from eigendex_ros.errors import Fault

PEERS = Path(__file__).parents[1] / ".venv-peers"


def times(ours: float, peer: float, unit: str, **also: float) -> dict:
    """A result in which less is better."""
    return {"ours": ours, "peer": peer, "ratio": peer / ours, "unit": unit} | also


def timed_ms(work: Callable[[], object]) -> float:
    began_s = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began_s)


def read_once_ms(frames: Iterable[Sequence[Any]]) -> float:
    """A tracker's floor: the median time of one look at each pixel of a frame's images."""
    return median(sum(timed_ms(image.max) for image in images) for images in frames)


def reference_data() -> Path:
    if not (folder := os.environ.get("EIGENDEX_REFERENCE_DATA")):
        raise Fault("this benchmark needs EIGENDEX_REFERENCE_DATA")
    return Path(folder).absolute()


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of a peer's own environment, made on first use. Its pins clash with ours."""
    python, done = PEERS / name / "bin" / "python", PEERS / name / "installed"
    if not done.exists():
        constraints = PEERS.parent / "constraints-dev.txt"
        install = [python, "-m", "pip", "install", "-qq", "-c", constraints, *requirements]
        for command in ([sys.executable, "-m", "venv", PEERS / name], install):
            if subprocess.run(command, stdout=sys.stderr, timeout=900).returncode:
                raise Fault(f"cannot install {', '.join(requirements)}")
        done.touch()
    return python
