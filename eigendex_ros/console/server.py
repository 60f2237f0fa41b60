"""Serves the page on loopback, and answers only that page.

The page polls, so a slow browser asks less often and nothing queues up for it. Every connection
has its own thread, so Stop never waits for another request.
"""

import re
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl
from weakref import WeakSet

from pydantic import ValidationError
from pydantic_core import to_json

from eigendex_ros.config import describe
from eigendex_ros.console.source import Annotation, Query, Source
from eigendex_ros.errors import EigendexError, one_line

MAX_BODY_BYTES = 64 << 10
_IDLE_S = 10.0
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # An SSH tunnel may change the port.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_Answer = tuple[HTTPStatus, str, bytes]


@contextmanager
def serve(source: Source) -> Iterator[str]:
    """Serves in the background on a free port, and gives the page's address."""
    with _Server(source) as server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/"
        finally:
            server.shutdown()


def _page_files() -> dict[str, _Answer]:
    found = {
        f"/{file.name}": (HTTPStatus.OK, _TYPES[suffix], file.read_bytes())
        for file in (files("eigendex_ros.console") / "page").iterdir()
        if (suffix := file.name.rpartition(".")[2]) in _TYPES
    }
    return found | {"/": found["/index.html"]}


class _Server(ThreadingTCPServer):
    request_queue_size = 64

    def __init__(self, source: Source) -> None:
        self._connections: WeakSet[socket.socket] = WeakSet()
        super().__init__(("127.0.0.1", 0), partial(_Handler, source, _page_files()))

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, peer = super().get_request()
        self._connections.add(connection)
        return connection, peer

    def server_close(self) -> None:
        """Hangs up and joins: a thread that is still answering can crash Python as it exits."""
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        super().server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):  # A browser may leave at any time.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = _IDLE_S

    def __init__(self, source: Source, page: dict[str, _Answer], *connection: Any) -> None:
        self._source, self._page = source, page
        super().__init__(*connection)

    def do_GET(self) -> None:
        self._answer(self._get)

    def do_POST(self) -> None:
        self._answer(self._post)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the run."""

    def _get(self) -> _Answer:
        path, _, query = self.path.partition("?")
        if path in self._page:  # It holds no state, so a link from elsewhere may lead to it.
            return self._page[path]
        if not self._from_own_page(origin_required=False):
            return _refusal(HTTPStatus.FORBIDDEN, "only the console's own page may read this")
        match path:
            case "/state":
                return _json(self._source.state(Query.model_validate(dict(parse_qsl(query)))))
            case "/scene":
                return _json(self._source.scene())
            case "/trials":
                return _json(self._source.trials.rows())
            case "/camera" if picture := self._source.picture():
                return HTTPStatus.OK, "image/jpeg", picture
        return _refusal(HTTPStatus.NOT_FOUND, "there is nothing here")

    def _post(self) -> _Answer:
        if not self._from_own_page(origin_required=True):
            return _refusal(HTTPStatus.FORBIDDEN, "only the console's own page may do this")
        length = self.headers.get("Content-Length", "0")
        if not re.fullmatch(r"[0-9]{1,9}", length) or int(length) > MAX_BODY_BYTES:
            return _refusal(HTTPStatus.BAD_REQUEST, f"expected at most {MAX_BODY_BYTES} bytes")
        body = self.rfile.read(int(length))
        if self.path == "/annotate":
            return _json(self._source.trials.annotate(Annotation.model_validate_json(body)))
        if self.path.startswith("/request/"):
            return _json(self._source.request(self.path.removeprefix("/request/")))
        return _refusal(HTTPStatus.NOT_FOUND, "there is nothing here")

    def _from_own_page(self, origin_required: bool) -> bool:
        """Browsers set both headers, and no page can forge them. A plain GET has no Origin."""
        own = f"http://{self.headers['Host']}"
        origin = self.headers.get("Origin", None if origin_required else own)
        site = self.headers.get("Sec-Fetch-Site", "none")
        return origin == own and site in ("same-origin", "none")

    def _answer(self, route: Callable[[], _Answer]) -> None:
        try:
            # Another name that resolves to loopback would make a foreign page our own origin.
            if _OWN_HOST.fullmatch(self.headers.get("Host", "")):
                status, kind, body = route()
            else:
                status, kind, body = _refusal(HTTPStatus.FORBIDDEN, "expected the host 127.0.0.1")
        except ValidationError as error:
            status, kind, body = _refusal(HTTPStatus.BAD_REQUEST, describe(error))
        except EigendexError as error:
            status, kind, body = _refusal(HTTPStatus.BAD_REQUEST, one_line(error))
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": kind, "Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        if status != HTTPStatus.OK:  # An unread body must never be taken for the next request.
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)


def _json(value: object, status: HTTPStatus = HTTPStatus.OK) -> _Answer:
    body = to_json(value, inf_nan_mode="null", fallback=lambda array: array.round(5).tolist())
    return status, "application/json", body


def _refusal(status: HTTPStatus, message: str) -> _Answer:
    return _json({"message": message}, status)
