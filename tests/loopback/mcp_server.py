"""A real MCP server: over stdio, or with a port as its argument over HTTP. It keeps its notes in the file $NOTES."""

import os
import sys
from pathlib import Path

from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("notes")
READ_ONLY = ToolAnnotations(read_only_hint=True)
NOTES = Path(os.environ["NOTES"])


@server.tool(annotations=READ_ONLY)
def search(config: str = "") -> list[str]:
    """Find the notes that hold a text."""
    return [line for line in NOTES.read_text("utf-8").splitlines() if config in line] if NOTES.exists() else []


@server.tool(name="notes.add")
def add(text: str) -> str:
    """Add a note."""
    with NOTES.open("a", encoding="utf-8") as file:
        file.write(text + "\n")
    if text == "crash":
        os._exit(1)
    return "added"


@server.tool(annotations=READ_ONLY)
def about(what: str):
    """Describe this server."""
    if what == "logo":
        return Image(data=b"\x89PNG", format="png")
    if what == "process":
        return {"pid": os.getpid(), "key": os.environ.get("OPENAI_API_KEY")}
    raise ToolError(f"Nothing is known of {what}.")


if __name__ == "__main__":
    print("\x1b[2Jstarting", file=sys.stderr)
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
