"""`jiyi serve`."""

import os
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from jiyi.cli import options, terminal
from jiyi.cli.opening import open_memory
from jiyi.cli.server_labels import server_labels

if TYPE_CHECKING:
    from fastapi import FastAPI

    from jiyi.memory import Memory

_SHORT_KEY = 16
_held = ExitStack()
"""What a worker process keeps open for as long as it lives."""


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 takes a free one.")] = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    workers: Annotated[int, typer.Option(min=1, max=256, metavar="N", help="How many processes answer.")] = 1,
    store: options.Store = None,
) -> None:
    """Serve the web page, the REST API and an OpenAI-compatible endpoint."""
    from jiyi.server import require

    require("fastapi", "uvicorn")
    from jiyi.memory import browsing
    from jiyi.server import running
    from jiyi.store.keys import new_secret

    words = server_labels()
    with open_memory(store) as memory, running.listening(host, port) as listener:
        browsing.users(memory, None, 1)  # A store that cannot be used is told now, and is migrated once.
        key = memory.settings.admin_key or new_secret()
        app = _app(memory, key)  # So are tools that cannot be loaded.
        url = running.address(listener)
        if memory.settings.admin_key:  # A lasting key stays out of logs.
            terminal.say(f"{url}/")
            terminal.note(words["own_key"] + (words["short_key"] if len(key) < _SHORT_KEY else ""))
        else:
            terminal.say(f"{url}/#key={quote(key)}")
            terminal.note(words["made_key"])
        if not listener.getsockname()[0].startswith(("127.", "::1")):
            terminal.note(words["exposed"])
        if workers > 1:
            os.environ.update(JIYI_API_KEY=key, JIYI_STORE=memory.settings.store)
            memory.close()
        running.run(_worker if workers > 1 else lambda: app, listener, workers)


def _worker() -> "FastAPI":
    from jiyi.memory import Memory

    _held.enter_context(terminal.prepared())
    return _app(Memory(), os.environ["JIYI_API_KEY"])


def _app(memory: "Memory", key: str) -> "FastAPI":
    from jiyi.agent.agent import Agent
    from jiyi.server.app import create_app

    return create_app(Agent(memory), key)


def register(app: typer.Typer) -> None:
    app.command()(serve)
