"""A loopback link to a test's own PostgreSQL, which can break at a chosen statement."""

import socket
import socketserver
import threading
from contextlib import suppress
from select import select


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, cluster):
        super().__init__(("127.0.0.1", 0), _Link)
        self.cluster, self.marks, self.how = cluster, [], ""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def new_store(self):
        return self.cluster.new_store().replace(f":{self.cluster.port}/", f":{self.server_address[1]}/")

    def break_at(self, *marks, how):
        """Once the client has sent these in turn, lose the last `request`, lose its `reply`, or go `silent`."""
        self.marks, self.how = list(marks), how


class _Link(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with suppress(OSError), socket.create_connection(("127.0.0.1", relay.cluster.port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select([client, server], [], [])[0][0]).recv(65536):
                if source is client and relay.marks and relay.marks[0] in data:
                    del relay.marks[0]
                    if not relay.marks:
                        self._break(data, server)
                        return
                (server if source is client else client).sendall(data)

    def _break(self, data, server):
        if self.server.how == "reply":
            server.sendall(data)
        elif self.server.how == "silent":
            self.request.recv(1)
