"""Polls the console as its page does, and presses its buttons as an operator would."""

import json
from http.client import HTTPConnection

PERIOD_S = 0.033
_BUTTONS = ("rearm", "release", "start")


class Page:
    def __init__(self, host: str) -> None:
        self._connection, self._origin = HTTPConnection(host, timeout=10), f"http://{host}"
        self._shown: dict[str, object] = {}
        self.polls = 0
        self.rescues: list[str] = []  # What would each have ended an unattended run.

    def update(self) -> None:
        """Raises OSError or HTTPException if the console does not answer."""
        try:
            self._update()
        except BaseException:
            self._connection.close()  # The next request opens it again.
            raise

    def _update(self) -> None:
        state = json.loads(self._ask("GET", "/state?time_s=0"))
        for key, path in (
            ("scene", "/scene"),
            ("trials_revision", "/trials"),
            ("picture", "/camera"),
        ):
            if state[key] != self._shown.get(key):
                self._ask("GET", path)
        self._shown, self.polls = state, self.polls + 1
        overview = state["overview"]
        if button := next((each for each in _BUTTONS if each in overview["requests"]), None):
            done = json.loads(self._ask("POST", f"/request/{button}"))["result"] == "done"
            if done and (button == "rearm" or overview["prompt"].startswith("Not done")):
                self.rescues.append(overview["prompt"])

    def _ask(self, method: str, path: str) -> bytes:
        self._connection.request(method, path, headers={"Origin": self._origin})
        return self._connection.getresponse().read()
