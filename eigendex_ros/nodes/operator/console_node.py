"""Serves the operator's page. It only listens and asks: no other node waits for it."""

import threading
import time

from rclpy.parameter import Parameter
from rclpy.subscription import Subscription
from std_srvs.srv import Trigger

from eigendex_ros.console.live import LiveRun
from eigendex_ros.console.server import serve
from eigendex_ros.console.source import REQUESTS, NodeHealth, Overview, Reply
from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import Launch, message_class
from eigendex_ros.nodes.core.follower import Follower
from eigendex_ros.nodes.core.protocol import Status
from eigendex_ros.nodes.launching.graph import REFEREE
from eigendex_ros.nodes.operator.terminal import Terminal

ANSWER_S = 2.0
_FAREWELL_S = 1.0  # For an open page to fetch the last score.
_PROTOCOL_VALUES = ("prompt", "requests", "saved_ns", "records", "checks")


class ConsoleNode(Follower):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        # Following the simulator's clock would wake this process at every tick.
        self.set_parameters([Parameter("use_sim_time", value=False)])
        self._run = LiveRun(self.plan, self)
        self._fast: list[Subscription] = []
        self._triggers = {name: self.create_client(Trigger, f"trial/{name}") for name in REQUESTS}

    def run(self) -> int:
        with serve(self._run) as address:
            Terminal(len(self.plan.slots)).say(f"The console is at {address}")
            return super().run()

    def report(self) -> None:
        """No heartbeat, so that whatever happens to the console is nothing to the referee."""

    def enter(self) -> None:
        if self.stage.phase in ("waiting", "preparing"):
            self._run.forget()

    def poll(self) -> float:
        if self._run.watched and not self._fast:
            self._fast = [
                self.create_subscription(message_class(t.type), t.name, call, qos.SENSOR, raw=True)
                for t, call in self._run.listeners().items()
            ]
        while self._fast and not self._run.watched:
            self.destroy_subscription(self._fast.pop())
        return 1.0

    def leave(self, reason: str) -> None:
        if self._run.watched:
            time.sleep(_FAREWELL_S)

    def overview(self) -> Overview:
        stage, referee = self.stage, self.peers.get(REFEREE, Status(REFEREE))
        current = referee.stage == stage.key  # Else its prompt belongs to another stage.
        return Overview(
            phase=stage.phase,
            trial=stage.trial,
            trials=len(self.plan.slots),
            prompt=referee.values.get("prompt", "") if current else "",
            requests=referee.values.get("requests", []) if current else [],
            health=[self._health(name) for name in (REFEREE, *self.launch.job.followers)],
        )

    def request(self, name: str) -> Reply:
        """Sends at once, from the caller's thread, and waits only for its own answer."""
        client, answered = self._triggers[name], threading.Event()
        if self.stage.phase == "finished":
            return Reply("refused", "the run has ended")
        if not client.service_is_ready():
            return Reply("undelivered", "the referee cannot be reached")
        future = client.call_async(Trigger.Request())
        future.add_done_callback(lambda _: answered.set())
        if not answered.wait(ANSWER_S):
            return Reply("undelivered", f"the referee did not answer within {ANSWER_S:g} s")
        return Reply("done" if future.result().success else "refused", future.result().message)

    def _health(self, name: str) -> NodeHealth:
        status = self.peers.get(name, Status(name, warning="starting"))
        values = {k: v for k, v in status.values.items() if k not in _PROTOCOL_VALUES}
        if problem := self.silence(name) or status.fault:
            return NodeHealth(name, "error", problem, values)
        return NodeHealth(name, "warning" if status.warning else "ok", status.warning, values)
