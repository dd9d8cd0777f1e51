"""The options that commands share."""

from typing import Annotated

import typer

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
