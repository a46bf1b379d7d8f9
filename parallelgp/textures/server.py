"""The grading page's server. It answers only its own page, on this computer."""

import json
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from socketserver import ThreadingTCPServer
from typing import Any

from parallelgp.errors import InputError
from parallelgp.textures.clusters import is_grade
from parallelgp.textures.desk import Desk, View

HOST = "127.0.0.1"
LONGEST_BODY = 256
FAREWELL_SECONDS = 2.0
FILES = {
    "": ("page.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server(ThreadingTCPServer):
    """It has its port from the start, and answers while `serving`."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 32

    def __init__(self, port: int = 0) -> None:
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            raise InputError(f"cannot use port {port}: {error.strerror}") from None
        port = self.server_address[1]
        self.desk, self.token = Desk(), secrets.token_urlsafe(24)
        self.hosts = {f"{HOST}:{port}", f"localhost:{port}"}
        self.address = f"http://{HOST}:{port}/{self.token}/"
        self._replies, self._replied = 0, threading.Condition()

    @contextmanager
    def serving(self) -> Iterator[None]:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield
        finally:
            self.shutdown()
            with self._replied:  # the page is waiting to hear how the run ended
                self._replied.wait_for(lambda: not self._replies, FAREWELL_SECONDS)

    @contextmanager
    def replying(self) -> Iterator[None]:
        with self._replied:
            self._replies += 1
        try:
            yield
        finally:
            with self._replied:
                self._replies -= 1
                self._replied.notify_all()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # which is only a closed tab
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10

    def do_GET(self) -> None:
        route = self._route()
        if route == "view":
            self._send_view(self.server.desk.view)
        elif route in FILES:
            name, kind = FILES[route]
            self._send(HTTPStatus.OK, (files(__package__) / "page" / name).read_bytes(), kind)
        else:
            self._send(HTTPStatus.FORBIDDEN if route is None else HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        if self._route() != "answer" or "Origin" not in self.headers:
            return self._send(HTTPStatus.FORBIDDEN)
        if self.headers.get_content_type() != "application/json":
            return self._send(HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
        try:
            if not 0 <= (length := int(self.headers.get("Content-Length", ""))) <= LONGEST_BODY:
                return self._send(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            body = json.loads(self.rfile.read(length))
        except ValueError:
            body = None
        match body:
            case {"turn": int(turn), "answer": said} if is_grade(said) or said in ("undo", "stop"):
                self._send_view(lambda: self.server.desk.answer(turn, said))
            case _:
                self._send(HTTPStatus.BAD_REQUEST)

    def _route(self) -> str | None:
        """What follows the token, or None for a stranger. Host gives away DNS rebinding."""
        host = self.headers.get("Host")
        token, slash, route = self.path[1:].partition("/")
        is_ours = (
            host in self.server.hosts
            and self.headers.get("Origin") in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(), self.server.token.encode())
        )
        return route if is_ours and slash else None

    def _send_view(self, view: Callable[[], View]) -> None:
        with self.server.replying():
            self._send(HTTPStatus.OK, json.dumps(view()).encode(), "application/json")

    def _send(self, status: HTTPStatus, body: bytes = b"", kind: str = "text/plain") -> None:
        body = body or f"{status.phrase}. Open the address that the command printed.".encode()
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Each line would hold the token."""
