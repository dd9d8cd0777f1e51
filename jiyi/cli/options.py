"""The options that commands share."""

import json
from contextlib import suppress
from typing import Annotated, Any

import typer

from jiyi.errors import InputError
from jiyi.text.catalogue import Phrase

DEFAULT = "default"
"""The user and the session of a command that names none, so that successive commands are one conversation."""

User = Annotated[str, typer.Option("--user", "-u", metavar="ID", help="Whose memory to use.")]
Session = Annotated[str, typer.Option("--session", "-s", metavar="ID", help="The conversation to continue.")]
OnlyUser = Annotated[str | None, typer.Option("--user", "-u", metavar="ID", help="Only this user.")]
OnlySession = Annotated[str | None, typer.Option("--session", "-s", metavar="ID", help="Only this session.")]
Store = Annotated[
    str | None,
    typer.Option("--store", metavar="PLACE", help="The memory's folder or postgresql:// URL, in place of JIYI_STORE."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Modules = Annotated[
    list[str] | None,
    typer.Option("--tools", metavar="MODULE", help="A module or .py file of tools, in place of JIYI_TOOL_MODULES."),
]
McpFile = Annotated[
    str | None, typer.Option("--mcp", metavar="FILE", help="A JSON file of MCP servers, in place of JIYI_MCP_CONFIG.")
]
Space = Annotated[str | None, typer.Option("--space", metavar="ID", help="A space's memory, in place of a user's.")]
Spaces = Annotated[list[str] | None, typer.Option("--space", metavar="ID", help="A space to recall from too.")]
Metadata = Annotated[
    list[str] | None, typer.Option("--metadata", metavar="NAME=VALUE", help="Store this with it, to filter by.")
]
Since = Annotated[str | None, typer.Option("--since", metavar="WHEN", help="From this day or time, as 2025-03-01.")]
Until = Annotated[str | None, typer.Option("--until", metavar="WHEN", help="Through this day, or up to this time.")]
Where = Annotated[list[str] | None, typer.Option("--where", metavar="NAME=VALUE", help="Only with this metadata.")]


def metadata_of(pairs: list[str] | None) -> dict[str, str | list[str]]:
    """A name that is given twice holds a list."""
    given: dict[str, list[str]] = {}
    for name, text in map(_pair, pairs or ()):
        given.setdefault(name, []).append(text)
    return {name: texts if len(texts) > 1 else texts[0] for name, texts in given.items()}


def where_of(pairs: list[str] | None) -> dict[str, list[Any]] | None:
    """A name that is given twice takes either value. A shell has no types, so `3` finds the number and the text."""
    where: dict[str, list[Any]] = {}
    for name, text in map(_pair, pairs or ()):
        where.setdefault(name, []).append(text)
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
            if not isinstance(value, dict | list | str) and json.dumps(value, allow_nan=False) == text:
                where[name].append(value)
    return where or None


def _pair(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not (name and sign):
        raise InputError(Phrase("Write metadata as NAME=VALUE, not {text!r:.60}.", text=text))
    return name, value
