"""The agent that a command talks to, with the tools that its options or the settings name."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from jiyi.agent.agent import Agent
    from jiyi.memory import Memory

Modules = Annotated[
    list[str] | None,
    typer.Option("--tools", metavar="MODULE", help="A module or .py file of tools, in place of JIYI_TOOL_MODULES."),
]
McpFile = Annotated[
    str | None, typer.Option("--mcp", metavar="FILE", help="A JSON file of MCP servers, in place of JIYI_MCP_CONFIG.")
]


@contextmanager
def open_agent(memory: "Memory", modules: list[str] | None = None, mcp: str | None = None) -> Iterator["Agent"]:
    from jiyi.agent.agent import Agent
    from jiyi.tools import configured_tools

    given = {"tool_modules": ",".join(modules) if modules else None, "mcp_config": mcp}
    settings = memory.settings.model_copy(update={name: value for name, value in given.items() if value is not None})
    with configured_tools(settings) as tools:
        yield Agent(memory, tools=tools)
