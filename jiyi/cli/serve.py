"""`jiyi serve`, `jiyi mcp` and `jiyi keys`: letting other programs in."""

import gc
import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.opening import ended_by_ctrl_c, is_new, open_agent, open_existing, open_memory, services_of
from jiyi.errors import InputError
from jiyi.printing import localized
from jiyi.text.catalogue import Phrase

if TYPE_CHECKING:
    from fastapi import FastAPI

_SHORT_KEY = 16
_YOUNG_OBJECTS = 50_000


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 takes a free one.")] = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    workers: Annotated[int, typer.Option(min=1, max=256, metavar="N", help="How many processes answer.")] = 1,
    store: options.Store = None,
    tools: options.Modules = None,
    mcp: options.McpFile = None,
) -> None:
    """Serve the web page, the REST API, an OpenAI-compatible endpoint and MCP."""
    from jiyi.server import require

    require("fastapi", "uvicorn", "prometheus_client")
    from jiyi import browsing
    from jiyi.server import running
    from jiyi.server.admin_key import key_file
    from jiyi.server.app import create_app
    from jiyi.server.watching import WORKERS_FOLDER

    with open_memory(store) as memory, running.listening(host, port) as listener, ExitStack() as opened:
        # A store or a tool that cannot be used is told now, once, and not by every worker or request.
        browsing.users(memory, None, 1)
        agent = opened.enter_context(open_agent(memory, tools, mcp))
        url = running.address(listener)
        if key := memory.settings.admin_key:
            _announce_given(url, key)
        else:
            key = _announce_own(url, key_file(services_of(memory).database))
        if not listener.getsockname()[0].startswith(("127.", "::1")):
            terminal.note(
                Phrase("Other machines can reach this port, and keys travel in the clear: put an HTTPS proxy in front.")
            )
        if workers == 1:
            running.run(lambda: _settled(create_app(agent, key, opened=opened)), listener, workers)
            return
        opened.close()
        memory.close()
        given = {"JIYI_STORE": store, "JIYI_TOOL_MODULES": ",".join(tools) if tools else None, "JIYI_MCP_CONFIG": mcp}
        os.environ.update({name: value for name, value in given.items() if value is not None}, JIYI_API_KEY=key)
        os.environ[WORKERS_FOLDER] = opened.enter_context(TemporaryDirectory(prefix="jiyi-metrics-"))
        running.run(_worker, listener, workers)


def _announce_given(url: str, key: str) -> None:
    """What is printed ends up in logs, so the key is not."""
    terminal.say(f"{url}/")
    advice = Phrase("Open this link, with #key= and your JIYI_API_KEY at its end. Ctrl-C stops the server.")
    warning = Phrase(" That key is short enough to guess: use 16 random characters or more.")
    terminal.note(localized(advice) + (localized(warning) if len(key) < _SHORT_KEY else ""))
    terminal.note(Phrase("Try the API at {link}", link=f"{url}/docs"))


def _announce_own(url: str, path: Path) -> str:
    """Return the admin key that the link carries."""
    from jiyi.server.admin_key import kept_key
    from jiyi.store.keys import new_secret

    try:
        key = kept_key(path)
        advice = Phrase(
            "Open this link. Its admin key is kept in {path}; delete that file and restart for a new one."
            " Ctrl-C stops the server.",
            path=path,
        )
    except OSError:
        key = new_secret()
        advice = Phrase(
            "Open this link. Its admin key lasts until the server stops; JIYI_API_KEY sets a lasting one."
            " Ctrl-C stops the server."
        )
    terminal.say(f"{url}/#key={key}")
    terminal.note(advice)
    terminal.note(Phrase("Try the API at {link}", link=f"{url}/docs#key={key}"))
    return key


def _worker() -> "FastAPI":
    from jiyi.memory import Memory
    from jiyi.server.app import create_app

    opened = ExitStack()
    opened.enter_context(terminal.prepared())
    return _settled(create_app(opened.enter_context(open_agent(Memory())), os.environ["JIYI_API_KEY"], opened=opened))


def _settled(app: "FastAPI") -> "FastAPI":
    """Python's collector would walk the libraries' objects again and again, and hold up every request meanwhile."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
    return app


def mcp(user: options.User = options.DEFAULT, spaces: options.Spaces = None, store: options.Store = None) -> None:
    """Offer one user's memory to an MCP client, over stdin and stdout."""
    from jiyi.server import require

    require("mcp")
    from jiyi.server.mcp import memory_server

    with open_memory(store) as memory, ended_by_ctrl_c():
        memory_server(memory.user(user), spaces or ()).run()


keys = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Make, list and revoke users' keys to the server.")

KeyId = Annotated[str, typer.Argument(metavar="KEY", help="Its id, such as k3, or the key itself.")]
_NO_SUCH_KEY = Phrase("There is no such key. `jiyi keys list` shows their ids.")


@keys.command()
def create(
    user: Annotated[str, typer.Option("--user", "-u", metavar="ID", help="The only user whom the key reaches.")],
    label: Annotated[str, typer.Option(metavar="TEXT", help="A note to know it by, such as `laptop`.")] = "",
    read: Annotated[list[str] | None, typer.Option(metavar="SPACE", help="A space that it may read.")] = None,
    write: Annotated[list[str] | None, typer.Option(metavar="SPACE", help="One that it may change too.")] = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    from dataclasses import asdict

    from jiyi.store.keys import Access, Keys

    with open_memory(store) as memory:
        services = services_of(memory)
        spaces: dict[str, Access] = {memory.space(space).id: "read" for space in read or ()}
        spaces |= {memory.space(space).id: "write" for space in write or ()}
        key, secret = Keys(services.database).make(memory.user(user).id, label, services.now(), spaces)
    if as_json:
        terminal.say_json(asdict(key) | {"key": secret})
    else:
        terminal.say(secret)
        terminal.note(
            Phrase(
                "Key {id} reaches the user {user} alone. Copy it now: it cannot be shown again.", id=key.id, user=user
            )
        )
        if spaces:
            terminal.note(Phrase("Its spaces: {spaces}", spaces=_grants(spaces)))


@keys.command()
def grant(
    key: KeyId,
    space: Annotated[str, typer.Argument(metavar="SPACE", help="The space's id.")],
    write: Annotated[bool, typer.Option("--write", help="Let it add to the space and erase from it too.")] = False,
    store: options.Store = None,
) -> None:
    """Let a key read a space. It replaces the key's earlier grant for that space."""
    from jiyi.store.keys import Access, Keys

    access: Access = "write" if write else "read"
    with open_existing(store) as memory:
        if not (before := Keys(services_of(memory).database).grant(key.strip(), memory.space(space).id, access)):
            raise InputError(_NO_SUCH_KEY)
    terminal.note(Phrase("Its spaces: {spaces}", spaces=_grants(before.spaces | {space: access})))


def _grants(spaces: Mapping[str, str]) -> str:
    return " ".join(f"{terminal.one_line(space)}:{access}" for space, access in spaces.items())


@keys.command("list")
def list_(user: options.OnlyUser = None, store: options.Store = None, as_json: options.Json = False) -> None:
    """List the keys: id, date, user, label and spaces."""
    from jiyi.store.keys import Keys

    with open_memory(store) as memory:
        found = [] if is_new(memory) else Keys(services_of(memory).database).all()
    found = [key for key in found if user in (None, key.user)]
    if as_json:
        terminal.say_json(found)
        return
    for key in found:
        day = key.made_at.astimezone(memory.settings.zone).date()
        told = terminal.one_line(key.user), terminal.one_line(key.label), _grants(key.spaces)
        terminal.say(f"{key.id:<6}{day}  {'  '.join(told)}".rstrip())
    if not found:
        terminal.note(Phrase("There are no keys. Make one with: jiyi keys create --user ID"))


@keys.command()
def revoke(
    key: KeyId,
    space: Annotated[str | None, typer.Option(metavar="ID", help="Take only this space from it.")] = None,
    store: options.Store = None,
) -> None:
    """End a key, or one of its grants. Running servers refuse it from their next request on."""
    from jiyi.store.keys import Keys

    with open_existing(store) as memory:
        stored = Keys(services_of(memory).database)
        if space is None:
            if not stored.revoke(key.strip()):
                raise InputError(_NO_SUCH_KEY)
            return terminal.note(Phrase("The key is revoked."))
        if not (before := stored.grant(key.strip(), space, None)):
            raise InputError(_NO_SUCH_KEY)
    if space not in before.spaces:  # A mistyped name must not pass for a grant that has ended.
        raise InputError(Phrase("This key is not granted the space {space!r:.60}.", space=space))
    return terminal.note(Phrase("The grant is revoked."))
