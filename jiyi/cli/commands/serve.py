"""`jiyi serve`."""

import os
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.agents import McpFile, Modules, open_agent
from jiyi.cli.opening import open_memory
from jiyi.printing import localized
from jiyi.text.catalogue import Phrase

if TYPE_CHECKING:
    from fastapi import FastAPI

_SHORT_KEY = 16


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 takes a free one.")] = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    workers: Annotated[int, typer.Option(min=1, max=256, metavar="N", help="How many processes answer.")] = 1,
    store: options.Store = None,
    tools: Modules = None,
    mcp: McpFile = None,
) -> None:
    """Serve the web page, the REST API and an OpenAI-compatible endpoint."""
    from jiyi.server import require

    require("fastapi", "uvicorn")
    from jiyi import browsing
    from jiyi.server import running
    from jiyi.server.app import create_app
    from jiyi.store.keys import new_secret

    with open_memory(store) as memory, running.listening(host, port) as listener, ExitStack() as opened:
        # A store or a tool that cannot be used is told now, once, and not by every worker or request.
        browsing.users(memory, None, 1)
        agent = opened.enter_context(open_agent(memory, tools, mcp))
        key = memory.settings.admin_key or new_secret()
        _announce(running.address(listener), key, is_lasting=bool(memory.settings.admin_key))
        if not listener.getsockname()[0].startswith(("127.", "::1")):
            terminal.note(
                Phrase("Other machines can reach this port, and keys travel in the clear: put an HTTPS proxy in front.")
            )
        if workers == 1:
            running.run(lambda: create_app(agent, key, opened=opened), listener, workers)
            return
        opened.close()
        memory.close()
        given = {"JIYI_STORE": store, "JIYI_TOOL_MODULES": ",".join(tools) if tools else None, "JIYI_MCP_CONFIG": mcp}
        os.environ.update({name: value for name, value in given.items() if value is not None}, JIYI_API_KEY=key)
        running.run(_worker, listener, workers)


def _announce(url: str, key: str, *, is_lasting: bool) -> None:
    if is_lasting:  # What is printed ends up in logs.
        terminal.say(f"{url}/")
        advice = Phrase("Open this link, with #key= and your JIYI_API_KEY at its end. Ctrl-C stops the server.")
        warning = Phrase(" That key is short enough to guess: use 16 random characters or more.")
        terminal.note(localized(advice) + (localized(warning) if len(key) < _SHORT_KEY else ""))
    else:
        terminal.say(f"{url}/#key={key}")
        terminal.note(
            Phrase(
                "Open this link. Its admin key lasts until the server stops; JIYI_API_KEY sets a lasting one."
                " Ctrl-C stops the server."
            )
        )


def _worker() -> "FastAPI":
    from jiyi.memory import Memory
    from jiyi.server.app import create_app

    opened = ExitStack()
    opened.enter_context(terminal.prepared())
    return create_app(opened.enter_context(open_agent(Memory())), os.environ["JIYI_API_KEY"], opened=opened)


def register(app: typer.Typer) -> None:
    app.command()(serve)
