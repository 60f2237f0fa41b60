"""Hands jobs to Ray's workers, and starts again those that die or fall silent."""

import pickle
import time
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from eigendex_ros import __version__
from eigendex_ros.errors import EigendexError, Fault, one_line
from eigendex_ros.jobs.batch import Batch, Site

ATTEMPTS = 3
_HEARTBEAT_S = 1.0
Finished = tuple[int, Any, list[tuple[Path, bytes]]]  # A job's number, its result, and its files.


def dispatch(batch: Batch, address: str, timeout_s: float) -> Iterator[Finished | None]:
    """Yields each job as it ends, and None for each other sign of life."""
    _join(address)
    inputs = {path: path.read_bytes() for path in batch.inputs}
    shared = _versions(), ray.put(pickle.dumps(batch)), ray.put(inputs)
    start = ray.remote(num_cpus=1, max_retries=0)(_work).remote
    waiting, losses = deque(range(batch.count)), Counter[int]()
    numbers: dict[Any, int] = {}
    heard_s: dict[Any, float] = {}  # Of the tasks that have begun.

    def retry(task: Any, cause: str) -> None:
        number = numbers.pop(task)
        heard_s.pop(task, None)
        losses[number] += 1
        if losses[number] == ATTEMPTS:
            raise Fault(f"job {number + 1} was lost {ATTEMPTS} times; at last, {cause}")
        waiting.appendleft(number)

    while waiting or numbers:
        # More than can run, so that no core idles and an autoscaler sees the demand.
        room = 2 * int(ray.cluster_resources().get("CPU", 0)) + 1 - len(numbers)
        for _ in range(min(room, len(waiting))):
            number = waiting.popleft()
            numbers[start(number, *shared)] = number
        ray.wait(list(numbers), timeout=_HEARTBEAT_S)
        ready: list = ray.wait(list(numbers), num_returns=len(numbers), timeout=0)[0]
        for task in ready:
            try:
                message: Any = ray.get(next(task))
            except RayTaskError as error:
                if isinstance(error.cause, EigendexError):
                    raise error.cause from None
                raise Fault(f"a worker failed: {one_line(error.cause)}") from None
            except RayError as error:
                retry(task, f"by {type(error).__name__}")
                continue
            yield message
            heard_s[task] = time.monotonic()
            if message:
                del numbers[task], heard_s[task]
        for task, at_s in list(heard_s.items()):
            if time.monotonic() - at_s > timeout_s and not task.next_ready():
                ray.cancel(task, force=True)
                retry(task, f"its worker was silent for {timeout_s:g} s")


def _join(address: str) -> None:
    try:
        ray.init(address, log_to_driver=False)
    except ConnectionError as error:
        raise Fault(
            f"cannot join it ({one_line(error.__cause__ or error)[:200]}); this machine must be "
            "one of its nodes: see docs/clusters.md"
        ) from None


@cache
def _versions() -> dict[str, str]:
    """Of what decides a result."""
    return {"eigendex_ros": __version__} | {n: version(n) for n in ("mujoco", "onnxruntime")}


_unpack = cache(pickle.loads)  # A worker keeps whatever its earlier jobs have loaded.


def _work(
    number: int, versions: dict[str, str], packed: bytes, inputs: dict[Path, bytes]
) -> Iterator[Finished | None]:
    yield None
    for name, found in _versions().items():
        if found != versions[name]:
            raise Fault(f"a node has {name} {found}, expected this machine's {versions[name]}")
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(_run_apart, number, packed, inputs)
        while not wait([running], _HEARTBEAT_S).done:
            yield None
    yield running.result()


def _run_apart(number: int, packed: bytes, inputs: dict[Path, bytes]) -> Finished:
    """In a folder that holds copies of the inputs, and is removed afterwards."""
    batch: Batch = _unpack(packed)
    with TemporaryDirectory(prefix="eigendex-") as root:
        site = Site(root=Path(root))
        copies = {site.path(path): content for path, content in inputs.items()}
        for path, content in copies.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        (folder := site.path(batch.folder)).mkdir(parents=True, exist_ok=True)
        result = batch.job(number, site)
        made = [path for path in folder.rglob("*") if path.is_file() and path not in copies]
        made.sort(key=lambda path: -len(path.parts))  # A log arrives after its frames.
        return number, result, [(path.relative_to(folder), path.read_bytes()) for path in made]
