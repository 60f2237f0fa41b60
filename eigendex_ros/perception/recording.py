"""Frames in a folder: `rgb/`, `depth/` if there is depth, and `camera.json`."""

import queue
import re
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from pydantic import ConfigDict, Field

from eigendex_ros.config import load
from eigendex_ros.errors import Fault, InputError, one_line
from eigendex_ros.files import check_empty, write_whole
from eigendex_ros.perception.camera import Frame, Intrinsics
from eigendex_ros.perception.image_files import SUFFIXES, images_in, read_image, save_image

_WRITTEN_DEPTH_SCALE_M = 0.0001  # Keeps a D405's steps, and reaches 6.5 m.
_READ_AHEAD = 4
_QUEUE_FRAMES = 30
_CLOSE_TIMEOUT_S = 20.0


class RecordedCamera(Intrinsics):
    """`camera.json`."""

    model_config = ConfigDict(extra="ignore")

    format_version: int = 1
    depth_scale_m: float = Field(default=0.001, gt=0, le=0.01)
    depth_aligned_to_color: bool = True
    rate_hz: float = Field(default=30.0, ge=0.01, le=1000)
    names_are_stamps_ns: bool = False  # Otherwise frames are taken to be 1/rate_hz apart.


class Recording:
    """Yields a folder's frames in the order of the numbers in their names. Raises InputError."""

    def __init__(self, folder: Path, with_depth: bool = True) -> None:
        self.camera = load(RecordedCamera, folder / "camera.json")
        colors = _numbered(folder / "rgb")
        depths = _numbered(folder / "depth") if with_depth else {}
        if with_depth and not self.camera.depth_aligned_to_color:
            raise InputError(f"{folder}: depth_aligned_to_color is false; expected aligned depth")
        if with_depth and (alone := [colors[key] for key in colors if key not in depths]):
            raise InputError(f"{alone[0]} has no image of the same number in {folder / 'depth'}")
        self._files = [(key, colors[key], depths.get(key)) for key in sorted(colors)]
        self.names = [color.name for _, color, _ in self._files]

    def __iter__(self) -> Iterator[Frame]:
        """Unpacking a frame takes longer than tracking it, so the next few are read ahead."""
        with ThreadPoolExecutor(_READ_AHEAD) as pool:
            reading: deque[Future[Frame]] = deque()
            for index in range(len(self._files)):
                reading.append(pool.submit(self._frame, index))
                if len(reading) > _READ_AHEAD:
                    yield reading.popleft().result()
            yield from (future.result() for future in reading)

    def _frame(self, index: int) -> Frame:
        camera, (numbers, color, depth), depth_m = self.camera, self._files[index], None
        stamp_ns = numbers[0] if camera.names_are_stamps_ns else index * 1e9 / camera.rate_hz
        rgb = cv2.cvtColor(self._read(color, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)
        if depth:
            steps = self._read(depth, cv2.IMREAD_UNCHANGED)
            if steps.dtype != np.uint16 or steps.ndim != 2:
                found = f"{steps.size // (camera.width * camera.height)} of {steps.dtype}"
                raise InputError(f"{depth}: expected one channel of uint16, got {found}")
            depth_m = steps * np.float32(camera.depth_scale_m)
        return Frame(round(stamp_ns), rgb, depth_m)

    def _read(self, path: Path, mode: int) -> np.ndarray:
        image = read_image(path, mode)
        if image.shape[:2] != (self.camera.height, self.camera.width):
            raise InputError(
                f"{path} is {image.shape[1]}x{image.shape[0]}, but camera.json is for "
                f"{self.camera.width}x{self.camera.height}"
            )
        return image


def _numbered(folder: Path) -> dict[tuple[int, ...], Path]:
    images: dict[tuple[int, ...], Path] = {}
    for path in images_in(folder):
        numbers = tuple(map(int, re.findall(r"\d+", path.stem))) or (0,)
        if numbers in images:
            raise InputError(f"{path} has the same number as {images[numbers].name}")
        images[numbers] = path
    if not images:
        raise InputError(f"{folder}: found no images ({', '.join(SUFFIXES)})")
    return images


class FrameWriter:
    """Writes one camera's frames on a thread, so that a slow disk never holds up tracking."""

    def __init__(self, folder: Path, intrinsics: Intrinsics) -> None:
        check_empty(folder)
        own = {"depth_scale_m": _WRITTEN_DEPTH_SCALE_M, "names_are_stamps_ns": True}
        camera = RecordedCamera.model_validate(intrinsics.model_dump() | own)
        write_whole(folder / "camera.json", camera.model_dump_json(indent=1).encode())
        self.dropped = 0
        self._folder = folder
        self._error: OSError | InputError | None = None
        self._closing = threading.Event()
        self._queue: queue.Queue[Frame] = queue.Queue(_QUEUE_FRAMES)
        self._thread = threading.Thread(target=self._drain, daemon=True)
        self._thread.start()

    def write(self, frame: Frame, wait_s: float = 0.0) -> None:
        """Drops the frame, and counts it, if the disk is still behind after `wait_s`."""
        try:
            self._queue.put(frame, timeout=wait_s)
        except queue.Full:
            self.dropped += 1

    def close(self) -> None:
        """Finishes the frames that are waiting. Raises Fault if any could not be written."""
        self._closing.set()
        self._thread.join(_CLOSE_TIMEOUT_S)
        if self._error or self._thread.is_alive():
            cause = one_line(self._error) if self._error else "the disk does not answer"
            raise Fault(f"{self._folder}: frames were lost: {cause}")

    def _drain(self) -> None:
        while not (self._closing.is_set() and self._queue.empty()):
            try:
                self._save(self._queue.get(timeout=0.05))
            except queue.Empty:
                continue
            except (OSError, InputError) as error:
                self._error = error

    def _save(self, frame: Frame) -> None:
        name = f"{frame.stamp_ns:019d}"
        if frame.depth_m is not None:  # First, so that a crash leaves no colour without its depth.
            steps = np.rint(frame.depth_m / _WRITTEN_DEPTH_SCALE_M)
            steps = np.where(steps < 2**16, steps, 0).astype(np.uint16)
            save_image(steps, self._folder / "depth" / f"{name}.png")
        save_image(cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR), self._folder / "rgb" / f"{name}.jpg")
