"""Pings over DDS, which measure the link and the offset between the two hosts' clocks.

They compare monotonic clocks, so a step of either system clock spoils none of them.
"""

from collections import deque
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from eigendex_ros.hardware.device import Check
from eigendex_ros.trials.log.messages import Topic, make

# When it was sent; and the robot host's system clock minus the camera host's monotonic one.
PING = Topic("link/ping", "std_msgs/msg/Int64MultiArray")
# When that ping was sent; the camera host's monotonic clock; and its `wall_offset_ns`.
ECHO = Topic("link/echo", "std_msgs/msg/Int64MultiArray")
PING_EVERY_S = 0.05
WINDOW = 40  # Pings. Two crystals drift apart by under 0.2 ms in that time.
_ROUND_TRIP_SHARE = 0.5  # Of the age at which a pose is old. It takes half of a round trip.
_MAX_LOSS = 0.5  # Of round trips. Six frames in a row would then be lost about once a minute.


def encode_times(*times_ns: int) -> bytes:
    layout = make("std_msgs/msg/MultiArrayLayout", [], 0)
    return PING.encode(layout=layout, data=np.array(times_ns, np.int64))


def decode_times(data: bytes) -> list[int]:
    return PING.decode(data).data.tolist()


@dataclass(frozen=True)
class Echo:
    sent_ns: int
    round_trip_ns: int
    ahead_ns: int  # Their monotonic clock minus ours, if the way out took as long as the way back.


class LinkTiming:
    """The robot host's view of the last pings. Times are on its monotonic clock."""

    def __init__(self) -> None:
        self._sent_ns: deque[int] = deque(maxlen=WINDOW)
        self._echoes: deque[Echo] = deque(maxlen=WINDOW)

    def pinged(self, now_ns: int) -> None:
        self._sent_ns.append(now_ns)

    def echoed(self, sent_ns: int, theirs_ns: int, now_ns: int) -> None:
        self._echoes.append(Echo(sent_ns, now_ns - sent_ns, theirs_ns - (sent_ns + now_ns) // 2))

    @property
    def best(self) -> Echo | None:
        """The quickest echo: its `ahead_ns` is wrong by at most half of its round trip."""
        return min(self._echoes, key=lambda echo: echo.round_trip_ns, default=None)

    @property
    def round_trip_s(self) -> float:
        return median(echo.round_trip_ns for echo in self._echoes) / 1e9

    @property
    def loss(self) -> float:
        """Pings that may still be on their way do not count."""
        answered = {echo.sent_ns for echo in self._echoes}
        due_ns = self._sent_ns[-1] - 2e9 * self.round_trip_s
        lost = [sent_ns not in answered for sent_ns in self._sent_ns if sent_ns < due_ns]
        return fmean(lost) if lost else 0.0

    def checks(self, pose_s: float) -> list[Check]:
        limit_s, trip_s, loss = _ROUND_TRIP_SHARE * pose_s, self.round_trip_s, self.loss
        delay = f"a round trip takes {trip_s * 1000:.1f} ms, expected at most {limit_s * 1000:.0f}"
        lost = f"{loss:.0%} of round trips are lost, expected at most {_MAX_LOSS:.0%}"
        return [
            Check("link: delay", trip_s <= limit_s, delay),
            Check("link: loss", loss <= _MAX_LOSS, lost),
        ]
