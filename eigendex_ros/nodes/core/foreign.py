"""Topics that other people's nodes publish or read, and what to say when they are wrong."""

from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from eigendex_ros.errors import InputError
from eigendex_ros.hardware.device import Check
from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import message_class
from eigendex_ros.trials.log.messages import ns_of

_SEARCH_S = 0.05
_SAMPLES = 5
_AHEAD_S = 0.005  # A stamp cannot be from the future, so more than this is a clock's error.


def foreign_name(node: Node, topic: str, rehearsal: bool) -> str:
    """In a rehearsal even a vendor's topic is under the run's namespace."""
    return f"{node.get_namespace() if rehearsal else ''}/{topic.lstrip('/')}"


def foreign_class(type_name: str, topic: str) -> Any:
    try:
        return message_class(type_name)
    except ImportError:
        package = type_name.partition("/")[0]
        raise InputError(f"{topic} needs the package {package}; source its workspace") from None


def age_of(node: Node, message: Any) -> float | None:
    """In seconds. None if the message has no stamp."""
    stamp_ns = ns_of(message.header.stamp) if hasattr(message, "header") else 0
    return (node.get_clock().now().nanoseconds - stamp_ns) / 1e9 if stamp_ns else None


class ForeignTopic:
    """Hears best-effort and reliable publishers alike."""

    def __init__(
        self, node: Node, type_name: str, name: str, callback: Callable[[Any], None]
    ) -> None:
        self.name, self._node, self._type, self._callback = name, node, type_name, callback
        self._ages_s: deque[float] = deque(maxlen=30)
        self.heard = False
        self._class = foreign_class(type_name, name)
        if type_name.endswith("/Image"):
            self._search = node.create_timer(_SEARCH_S, self._match_publisher)
        else:
            self._subscribe(qos.SENSOR if type_name.endswith("State") else qos.FRAMES)

    @property
    def found(self) -> bool:
        return self._node.count_publishers(self.name) > 0

    @property
    def sampled(self) -> bool:
        """Whether there are enough stamps to judge by. The first may have waited in a queue."""
        return self.heard and not 0 < len(self._ages_s) < _SAMPLES

    def silence(self) -> str:
        types = {each.topic_type for each in self._node.get_publishers_info_by_topic(self.name)}
        if not types:
            return (
                f"no publisher on {self.name}; start its driver in this ROS_DOMAIN_ID, and name "
                "its machine under `hosts` if that is another one"
            )
        if self._type not in types:
            return f"{self.name} carries {min(types)}, expected {self._type}"
        return f"{self.name} has a publisher but no data; check that its device is streaming"

    def check(self, max_age_s: float, needs_stamps: bool = False) -> Check:
        """Whether messages arrive, and whether their stamps agree with this machine's clock."""
        if not self.heard:
            return Check(self.name, False, self.silence())
        if not self._ages_s:
            remedy = "; its publisher must stamp them with the time of capture" * needs_stamps
            return Check(self.name, not needs_stamps, f"messages arrive without stamps{remedy}")
        age_s = min(list(self._ages_s))  # The least delayed one shows the clocks best.
        ok = -_AHEAD_S <= age_s <= max_age_s
        detail = f"its stamps are {age_s * 1000:.0f} ms old on arrival"
        remedy = f", expected 0 to {max_age_s * 1000:.0f}; synchronise the hosts' clocks"
        remedy += ", or cut its delay" * (age_s > 0)
        return Check(self.name, ok, detail if ok else detail + remedy)

    def _match_publisher(self) -> None:
        """An image overflows a default socket buffer, and only a reliable reader asks again."""
        if publishers := self._node.get_publishers_info_by_topic(self.name):
            self._search.cancel()
            kinds = {each.qos_profile.reliability for each in publishers}
            self._subscribe(qos.NEWEST if kinds == {ReliabilityPolicy.RELIABLE} else qos.FRAMES)

    def _subscribe(self, profile: QoSProfile) -> None:
        self._node.create_subscription(self._class, self.name, self._receive, profile)

    def _receive(self, message: Any) -> None:
        if (age_s := age_of(self._node, message)) is not None:
            self._ages_s.append(age_s)
        self.heard = True
        self._callback(message)
