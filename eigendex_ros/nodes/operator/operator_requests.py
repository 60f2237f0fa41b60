"""The operator's requests, by key or by service. The console calls the services."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from std_srvs.srv import Trigger

from eigendex_ros.nodes.core.conductor import Conductor
from eigendex_ros.nodes.operator.keyboard import Keyboard
from eigendex_ros.nodes.operator.terminal import Terminal

KEYS = {
    "start": "s",
    "stop": " ",
    "home": "h",
    "release": "r",
    "rearm": "a",
    "dropped": "d",
    "tracker_failed": "t",
    "quit": "q",
}
_KEYS_EVERY_S = 0.02


class Operator:
    """A request is taken only while it is on offer, and never kept for later. Stop always is."""

    def __init__(self, node: Conductor, terminal: Terminal) -> None:
        self._node, self._terminal = node, terminal
        self._keyboard = None if node.plan.arguments.autostart else Keyboard()
        self._offered: Sequence[str] = ()
        self._request: str | None = None
        self._keys_at_s, self._refusal = 0.0, ""
        for request in KEYS:
            node.create_service(Trigger, f"trial/{request}", partial(self._serve, request))

    def ask(
        self, prompt: str, requests: Sequence[str], outdated: Callable[[], bool] = bool
    ) -> str | None:
        """One of `requests`, or None once `outdated`. Raises as `Conductor.check` does."""
        if self._keyboard and self._keyboard.present:
            how = ", ".join(f"{KEYS[each]}: {each}" for each in requests) + "; space: stop"
        else:
            how = f"Services: {self._node.get_namespace()}/trial/{{{','.join(requests)}}}"
        if self._keyboard:
            self._keyboard.read()  # A key pressed before the question is no answer to it.
        self._offer(self._refusal + prompt, requests)
        self._refusal = ""
        self._terminal.say(f"{prompt} [{how}]")
        self._node.wait_for(lambda: self._pending() in requests or outdated())
        request = None if outdated() else self._request
        self._offer("", ())
        return request

    def refuse(self, reason: object) -> None:
        """Says why a request was not carried out. The console shows it with the next question."""
        self._terminal.say(f"Not done: {reason}")
        self._refusal = f"Not done: {reason}. "

    def stopped(self) -> bool:
        """Whether Stop has been pressed since the last question or `resume`."""
        return self._pending() == "stop"

    def resume(self) -> None:
        self._request = None

    def close(self) -> None:
        if self._keyboard:
            self._keyboard.close()

    def _offer(self, prompt: str, requests: Sequence[str]) -> None:
        self._offered, self._request = requests, None
        self._node.status.values.update(prompt=prompt, requests=["stop", *requests])
        self._node.report()

    def _pending(self) -> str | None:
        if self._keyboard and time.monotonic() >= self._keys_at_s:
            self._keys_at_s = time.monotonic() + _KEYS_EVERY_S
            keys = self._keyboard.read().lower()
            for request, key in KEYS.items():
                # Several at once are a paste or an arrow key, which must move nothing.
                if keys == key or (request == "stop" and key in keys):
                    self._take(request)
        return self._request

    def _take(self, request: str) -> bool:
        taken = request == "stop" or request in self._offered
        if taken:
            self._request = request
        return taken

    def _serve(self, request: str, _: Trigger.Request, reply: Trigger.Response) -> Trigger.Response:
        reply.success = self._take(request)
        state = self._node.status.values.get("prompt") or f"the trial is {self._node.stage.phase}"
        reply.message = "accepted" if reply.success else f"not now: {state}"
        return reply
