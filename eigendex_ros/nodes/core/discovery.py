"""How long a node waits for DDS to find other people's nodes.

Fast DDS announces a new process just before it starts to listen, so it often misses a running
node's one answer. It then learns of that node only from its next announcement, up to 3 s later.
"""

import time

from rclpy.node import Node

DISCOVERY_S = 3.5  # The announcement period, and twice the handshake that follows.
_CONNECT_S = 1.5  # From finding the other end of a topic to having its first messages.


class EarlyJoin:
    """Lets discovery run during slow imports. Close it once the real node exists.

    A process is on DDS for as long as it has a node, so this holds a hidden one.
    """

    def __init__(self, name: str) -> None:
        self._node = Node(
            f"_starting_{name}",
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self.joined_s = time.monotonic()

    def close(self) -> None:
        self._node.destroy_node()


class Patience:
    """One wait for some topics, which begins now. The process joined DDS at `joined_s`."""

    def __init__(self, joined_s: float, at_least_s: float) -> None:
        self._found = 0
        self._until_s = joined_s + max(DISCOVERY_S, at_least_s)
        self.extend(_CONNECT_S)

    def extend(self, from_now_s: float) -> None:
        self._until_s = max(self._until_s, time.monotonic() + from_now_s)

    def lasts(self, found: int) -> bool:
        """`found` counts the topics whose other end is known. Each new one gets time to connect."""
        if found > self._found:
            self._found = found
            self.extend(_CONNECT_S)
        return time.monotonic() < self._until_s
