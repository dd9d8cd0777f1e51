"""`jiyi mcp`."""

import typer

from jiyi.cli import options
from jiyi.cli.opening import ended_by_ctrl_c, open_memory


def mcp(user: options.User = options.DEFAULT, store: options.Store = None) -> None:
    """Offer one user's memory to an MCP client, over stdin and stdout."""
    from jiyi.server import require

    require("mcp")
    from jiyi.server.mcp import memory_server

    with open_memory(store) as memory, ended_by_ctrl_c():
        memory_server(memory.user(user)).run()


def register(app: typer.Typer) -> None:
    app.command()(mcp)
