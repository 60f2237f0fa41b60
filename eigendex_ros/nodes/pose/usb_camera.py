"""A RealSense camera, read on a thread because its library blocks."""

import threading
from collections import deque
from collections.abc import Callable

from eigendex_ros.errors import InputError
from eigendex_ros.nodes.core.foreign import ForeignTopic
from eigendex_ros.perception.camera import CameraSettings, Frame


class UsbCamera:
    """The newest frame wins. `wake` is called, on the reading thread, for each one."""

    def __init__(self, settings: CameraSettings, wake: Callable[[], None]) -> None:
        try:
            from eigendex_ros.perception.realsense import RealSense
        except ImportError as error:
            remedy = "install the `hardware` extra and libusb-1.0-0"
            raise InputError(f"cannot load pyrealsense2 ({error}); {remedy}") from None
        self._camera, self._wake = RealSense(settings), wake
        self.intrinsics, self.serial = self._camera.intrinsics, self._camera.serial
        self.topics: list[ForeignTopic] = []
        self._frames: deque[Frame] = deque(maxlen=1)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def take(self) -> Frame | None:
        return self._frames.pop() if self._frames else None

    def close(self) -> None:
        self._closing.set()
        self._thread.join(2)

    def _read(self) -> None:
        with self._camera:
            while not self._closing.is_set():
                if frame := self._camera.read(0.2):
                    self._frames.append(frame)
                    self._wake()
