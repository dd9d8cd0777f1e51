"""A loopback link to a test's own PostgreSQL, which can break at a chosen statement."""

from benchmarks import relay


class Relay(relay.Relay):
    def __init__(self, cluster):
        self.cluster, self.marks, self.how = cluster, [], ""
        super().__init__(cluster.port)

    def new_store(self):
        return self.through(self.cluster.new_store())

    def break_at(self, *marks, how):
        """Once the client has sent these in turn, lose the last `request`, lose its `reply`, or go `silent`."""
        self.marks, self.how = list(marks), how

    def pass_on(self, request, client, server):
        rest, was_set = request, bool(self.marks)
        while self.marks and self.marks[0] in rest:
            rest = rest.partition(self.marks.pop(0))[2]
        if self.marks or not was_set:
            return super().pass_on(request, client, server)
        if self.how == "reply":
            server.sendall(request)
            server.recv(1)
        while self.how == "silent" and client.recv(65536):
            pass
        raise ConnectionAbortedError
