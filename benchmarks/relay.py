"""A link to a server on loopback, which counts the times that its clients wait for it, and can be cut."""

import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from select import select


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Link)
        self.port, self.trips, self.is_cut = port, 0, False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def through(self, url: str) -> str:
        return url.replace(f"127.0.0.1:{self.port}", f"127.0.0.1:{self.server_address[1]}")

    @contextmanager
    def cut(self) -> Iterator[None]:
        """What is sent meanwhile vanishes, as behind a firewall."""
        self.is_cut = True
        try:
            yield
        finally:
            self.is_cut = False

    def pass_on(self, request: bytes, client: socket.socket, server: socket.socket) -> None:
        server.sendall(request)


class _Link(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        """A round trip is a reply that follows a request, however many statements and packets they hold."""
        relay, client, has_asked = self.server, self.request, False
        with suppress(OSError), socket.create_connection(("127.0.0.1", relay.port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select([client, server], [], [])[0][0]).recv(65536):
                if relay.is_cut:
                    continue
                relay.trips += has_asked and source is server
                if has_asked := source is client:
                    relay.pass_on(data, client, server)
                else:
                    client.sendall(data)
