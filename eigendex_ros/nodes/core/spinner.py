"""Runs a node's callbacks, at a fraction of the cost of rclpy's executor.

That one builds a timer, a wait set and a coroutine for each message, and then wakes itself again.
"""

from collections.abc import Callable
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

_BURST = 5  # Empties a sensor's queue, yet a flooded topic cannot hold up the caller.


def _hear(subscription: Any) -> None:
    for _ in range(_BURST):
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
        if taken is None:
            break
        subscription.callback(taken[0])


def _ring(timer: Any) -> None:
    if timer.is_ready():
        timer.handle.call_timer()
        timer.callback()


def _deliver(client: Any) -> None:
    header, response = client.handle.take_response(client.srv_type.Response)
    if header is not None:
        client.get_pending_request(header.request_id.sequence_number).set_result(response)


def _answer(service: Any) -> None:
    request, header = service.handle.service_take_request(service.srv_type.Request)
    if header is not None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)


# In the order of a wait set's sizes: rcl's name for each kind, the node's list, and what to do.
_KINDS: tuple[tuple[str, str, Callable[[Any], None]], ...] = (
    ("subscription", "subscriptions", _hear),
    ("guard_condition", "guards", lambda guard: guard.callback()),
    ("timer", "timers", _ring),
    ("client", "clients", _deliver),
    ("service", "services", _answer),
)


class Spinner:
    """Only the spinning thread may create or destroy the node's entities."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._sizes: list[int] = []

    def spin(self, wait_s: float) -> None:
        """Waits at most `wait_s` for something to be ready, then serves all that is."""
        groups = [list(getattr(self._node, name)) for _, name, _ in _KINDS]
        if (sizes := list(map(len, groups))) != self._sizes:
            self._waiting = rclpy_implementation.WaitSet(*sizes, 0, self._node.context.handle)
            self._sizes = sizes
        used = [(kind, group) for kind, group in zip(_KINDS, groups, strict=True) if group]
        self._waiting.clear_entities()
        for (kind, _, _), group in used:
            add = getattr(self._waiting, f"add_{kind}")
            for entity in group:
                add(entity.handle)
        self._waiting.wait(max(round(wait_s * 1e9), 0))
        for (kind, _, serve), group in used:
            if ready := self._waiting.get_ready_entities(kind):
                for entity in group:
                    if entity.handle.pointer in ready:
                        serve(entity)
