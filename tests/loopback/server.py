"""The base of the stand-in services: an HTTP server on loopback that records what it is asked."""

import json
import socket
import sys
import threading
import weakref
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    body: dict | None
    port: int
    """The client's, which tells one connection from another."""
    method: str = "GET"


@dataclass
class Response:
    """`body` is sent as JSON, or as it is if it is bytes. `chunks` are streamed; one that raises drops the line."""

    body: object = None
    status: int = 200
    chunks: Iterable[bytes] | None = None
    headers: dict = field(default_factory=dict)


class Server:
    """Subclasses define `respond(request) -> Response`. Use it as a context manager."""

    def __init__(self):
        self.requests = []
        self.closing = threading.Event()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.service = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


def dead_url():
    """The address of a loopback port that this process has just given up."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}"


class _Http(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, *args):
        self._connections = weakref.WeakSet()
        super().__init__(*args)

    def process_request(self, request, client_address):
        self._connections.add(request)
        super().process_request(request, client_address)

    def server_close(self):
        """Clients outlive a test, and a kept connection must not lead here once another server has this port."""
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        super().server_close()

    def handle_error(self, request, client_address):
        """A client may drop a kept connection at any time, and the traceback would land in a later test's output."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(raw) if raw else None
        request = Request(url.path, dict(parse_qsl(url.query)), headers, body, self.client_address[1], self.command)
        self.server.service.requests.append(request)
        try:
            self._send(self.server.service.respond(request))
        except ConnectionError:
            self.close_connection = True

    do_POST = do_HEAD = do_DELETE = do_GET

    def _send(self, response):
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if response.chunks is None:
            body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)
            return
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in response.chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass
