"""The operator's requests, which arrive as services."""

from functools import partial

from std_srvs.srv import Trigger

from eigendex_ros.nodes.conductor import Conductor

# The phases in which each request makes sense.
_PHASES = {"start": ("waiting",), "stop": ("preparing", "running")}


class Operator:
    def __init__(self, node: Conductor) -> None:
        self._node = node
        self._asked: set[str] = set()
        for request in _PHASES:
            node.create_service(Trigger, f"trial/{request}", partial(self._serve, request))

    def how_to_start(self) -> str:
        service = f"{self._node.get_namespace()}/trial/start"
        return f"Start it with: ros2 service call {service} std_srvs/srv/Trigger"

    def asked(self, request: str) -> bool:
        return request in self._asked

    def forget(self) -> None:
        self._asked.clear()

    def _serve(self, request: str, _: Trigger.Request, reply: Trigger.Response) -> Trigger.Response:
        stage = self._node.stage
        reply.success = stage.phase in _PHASES[request]
        reply.message = f"trial {stage.trial} was {stage.phase}"
        if reply.success:
            self._asked.add(request)
        return reply
