"""A link to a port on loopback, which counts round trips and can be cut."""

import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from select import select


class Link(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.port, self.trips, self.is_cut = port, 0, False
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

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


class _Connection(socketserver.BaseRequestHandler):
    server: Link

    def handle(self) -> None:
        """A round trip is a reply that follows a request, however many statements and packets they hold."""
        link, client, has_asked = self.server, self.request, False
        with suppress(OSError), socket.create_connection(("127.0.0.1", link.port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select([client, server], [], [])[0][0]).recv(65536):
                if not link.is_cut:
                    link.trips += has_asked and source is server
                    has_asked = source is client
                    (server if has_asked else client).sendall(data)
