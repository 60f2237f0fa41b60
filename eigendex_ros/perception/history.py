"""Joins streams by capture time: colour with depth, and frames with joint states."""

from bisect import bisect_left
from collections import deque

import numpy as np

from eigendex_ros.perception.camera import Frame
from eigendex_ros.samples import JointSample

_MAX_GAP_NS = 100_000_000
_MAX_PAIR_SKEW_NS = 8_000_000  # Under half a period at 60 Hz.
_WAITING_IMAGES = 4


class JointHistory:
    """The recent joint states, since a frame arrives well after it was captured."""

    def __init__(self, length: int = 1000) -> None:
        self._samples: deque[JointSample] = deque(maxlen=length)

    def add(self, sample: JointSample) -> None:
        while self._samples and self._samples[-1].stamp_ns >= sample.stamp_ns:
            self._samples.pop()  # The clock was set back.
        self._samples.append(sample)

    def at(self, stamp_ns: int) -> JointSample | None:
        """Interpolated; at an end or in a gap, the nearest sample under its own stamp."""
        i = bisect_left(self._samples, stamp_ns, key=lambda sample: sample.stamp_ns)
        around = [self._samples[k] for k in (i - 1, i) if 0 <= k < len(self._samples)]
        if len(around) < 2 or around[1].stamp_ns - around[0].stamp_ns > _MAX_GAP_NS:
            return min(around, key=lambda sample: abs(sample.stamp_ns - stamp_ns), default=None)
        before, after = around[0].ordered(around[1].names), around[1]
        rest = (after.stamp_ns - stamp_ns) / (after.stamp_ns - before.stamp_ns)
        q_rad = after.q_rad + rest * (before.q_rad - after.q_rad)
        qd_rad_s = after.qd_rad_s + rest * (before.qd_rad_s - after.qd_rad_s)
        return JointSample(stamp_ns, after.names, q_rad, qd_rad_s)


class FramePairer:
    """Makes frames of one camera's separate colour and depth streams. The newest frame wins."""

    def __init__(self, camera: str, with_depth: bool) -> None:
        self.dropped = 0  # Colour images that were never taken.
        self._camera, self._with_depth = camera, with_depth
        self._colors: deque[tuple[int, np.ndarray]] = deque(maxlen=_WAITING_IMAGES)
        self._depths: deque[tuple[int, np.ndarray]] = deque(maxlen=_WAITING_IMAGES)

    def add_color(self, stamp_ns: int, rgb: np.ndarray) -> None:
        self.dropped += len(self._colors) == _WAITING_IMAGES
        self._colors.append((stamp_ns, rgb))

    def add_depth(self, stamp_ns: int, depth_m: np.ndarray) -> None:
        self._depths.append((stamp_ns, depth_m))

    def take(self) -> Frame | None:
        """The newest whole frame that has not been taken yet. Older ones are dropped."""
        for index in reversed(range(len(self._colors))):
            stamp_ns, rgb = self._colors[index]
            depths = [d for at_ns, d in self._depths if abs(at_ns - stamp_ns) <= _MAX_PAIR_SKEW_NS]
            if depths or not self._with_depth:
                self.dropped += index
                for _ in range(index + 1):
                    self._colors.popleft()
                return Frame(stamp_ns, rgb, depths[-1] if depths else None, self._camera)
        return None
