"""The TCP connection that lasts as long as a run. Each message is one line of JSON.

The camera host sends a `Greeting`, gets an `Offer`, and says `Farewell` when its node has gone.
"""

import os
import select
import socket
from typing import TypeVar

from pydantic import ConfigDict, ValidationError

from eigendex_ros import __version__
from eigendex_ros.config import Settings, describe
from eigendex_ros.errors import Fault
from eigendex_ros.nodes.launching.dds import middleware, route_to

PORT = 7390  # Just under those of DDS.
MAX_MESSAGE_BYTES = 256 << 20
_CONNECT_S = 5.0
_ANSWER_S = 10.0  # Time enough for the camera host to finish with the run before.

M = TypeVar("M", bound=Settings)


class Greeting(Settings):
    """What both hosts must have in common."""

    model_config = ConfigDict(extra="ignore")  # Another release must still be told apart.

    shared: dict[str, str]

    @classmethod
    def ours(cls) -> "Greeting":
        return cls(
            shared={
                "the version of eigendex_ros": __version__,
                "ROS_DOMAIN_ID": os.environ.get("ROS_DOMAIN_ID") or "0",
                "RMW_IMPLEMENTATION": middleware(),
            }
        )


class Farewell(Settings):
    reason: str


class Session:
    """Every method raises Fault, naming `peer`."""

    def __init__(self, connection: socket.socket, peer: str) -> None:
        connection.settimeout(_ANSWER_S)
        self._connection, self._lines, self.peer = connection, connection.makefile("rb"), peer

    def send(self, message: Settings) -> None:
        data = memoryview(message.model_dump_json().encode() + b"\n")
        try:
            while data:  # Not `sendall`, whose time-out is for the whole of a large mesh.
                data = data[self._connection.send(data) :]
        except OSError as error:
            raise Fault(f"cannot send to {self.peer}: {error.strerror or error}") from None

    def receive(self, kind: type[M], if_silent: str = "") -> M:
        try:
            line = self._lines.readline(MAX_MESSAGE_BYTES)
            if not line:
                raise Fault(f"{self.peer} closed the connection{if_silent}")
            return kind.model_validate_json(line)
        except OSError as error:
            raise Fault(f"no answer from {self.peer} ({error}){if_silent}") from None
        except ValidationError as error:
            raise Fault(f"{self.peer} sent no {kind.__name__}: {describe(error)}") from None

    def has_news(self) -> bool:
        """Whether the peer has spoken or hung up."""
        return bool(select.select([self._connection], [], [], 0)[0])

    def close(self) -> None:
        self._lines.close()
        self._connection.close()


def call_camera_host(host: str) -> Session:
    """A session that is ready for an `Offer`. Raises EigendexError, with the remedy."""
    (own, address), peer = route_to(host), f"the camera host {host}"
    command = f"`eigendex camera-host {own}`"
    try:
        session = Session(socket.create_connection((address, PORT), _CONNECT_S), peer)
    except ConnectionRefusedError:
        raise Fault(f"{peer} is up, but {command} is not running on it") from None
    except OSError as error:
        remedy = f"check the cable, and that its firewall lets in TCP port {PORT}"
        raise Fault(f"cannot reach {peer} ({error.strerror or error}); {remedy}") from None
    try:
        cause = f"; it is busy with another run, or was not started as {command}"
        theirs = session.receive(Greeting, cause).shared
        for name, ours in Greeting.ours().shared.items():
            if theirs.get(name) != ours:
                raise Fault(f"{name} is {theirs.get(name)} on {peer}, but {ours} here")
    except Fault:
        session.close()
        raise
    return session
