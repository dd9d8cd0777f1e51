"""An MCP server over HTTP that keeps sessions, as all did before the protocol of July 2026."""

from tests.loopback.server import Response, Server

_ADD = {"name": "add", "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}}}


class Remote(Server):
    """`refusal` is its answer to a session that it does not know."""

    def __init__(self, refusal):
        super().__init__()
        self.refusal, self.notes = refusal, []
        self._session, self._sessions = "", 0

    def restart(self):
        self._session = ""

    def respond(self, request):
        sent = request.body
        if request.method != "POST":
            return Response(b"", 405)
        if sent["method"] == "initialize":
            self._sessions += 1
            self._session, about = f"session-{self._sessions}", {"name": "notes", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        elif request.headers.get("mcp-session-id") != self._session:
            return self.refusal
        elif "id" not in sent:
            return Response(b"", 202)
        elif sent["method"] == "tools/call":
            self.notes.append((self._session, sent["params"]["arguments"]["text"]))
            result = {"content": [{"type": "text", "text": "added"}]}
        else:
            result = {"tools": [_ADD]} if sent["method"] == "tools/list" else {}
        return Response(
            {"jsonrpc": "2.0", "id": sent["id"], "result": result}, headers={"Mcp-Session-Id": self._session}
        )
