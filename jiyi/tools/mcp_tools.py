"""MCP servers' tools as LangChain tools. (`langchain.mcp` does the same, but needs FastMCP and an async caller.)"""

import asyncio
import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool
from mcp import types

from jiyi.tools.daemons import BackgroundLoop
from jiyi.tools.mcp_client import Connection, reason
from jiyi.tools.mcp_config import read_servers
from jiyi.tools.results import ToolError, dump, failure, in_shape, parsed, success

log = logging.getLogger("jiyi")

_RESERVED = ("search", "read_more", "find_tools")
"""DashScope refuses the first, and the others are the agent's own."""

_loop = BackgroundLoop()


class _ServerTool(BaseTool):
    """Not a `StructuredTool`, which would take an argument named `config` for its own."""

    send: Callable[[dict[str, Any]], str]

    def _run(self, /, **arguments: Any) -> str:
        return self.send(arguments)


@contextmanager
def mcp_tools(path: str, timeout: float, taken: Collection[str] = ()) -> Iterator[list[BaseTool]]:
    """A server that does not start is left out with a warning. A name that clashes gets its server's in front."""
    servers = [Connection(name, entry, timeout) for name, entry in read_servers(path).items()]
    try:
        listings = [asyncio.run_coroutine_threadsafe(server.tools(), _loop.get()) for server in servers]
        found: list[tuple[Connection, types.Tool]] = []
        for server, listing in zip(servers, listings, strict=True):
            try:
                found += ((server, tool) for tool in listing.result())
            except ToolError as error:
                log.warning("%s Its tools are left out. Check %s.", error, path)
            except Exception as error:
                log.warning("The MCP server %s listed no tools (%s).", server.name, reason(error))
        uses = Counter([*taken, *_RESERVED, *(_legal(tool.name) for _, tool in found)])
        tools: dict[str, BaseTool] = {}
        for server, tool in found:
            name = _legal(tool.name if uses[_legal(tool.name)] == 1 else f"{server.name}_{tool.name}")
            while name in tools or name in taken:
                name = f"{name[:58]}_{uses.total()}"
                uses[name] += 1
            tools[name] = _as_tool(name, server, tool)
        yield list(tools.values())
    finally:
        for closing in [asyncio.run_coroutine_threadsafe(server.close(), _loop.get()) for server in servers]:
            closing.result()


def _legal(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "_"


def _as_tool(name: str, server: Connection, tool: types.Tool) -> BaseTool:
    read_only = bool(tool.annotations and tool.annotations.read_only_hint)
    return _ServerTool(
        name=name,
        description=tool.description or tool.title or tool.name,
        args_schema={"properties": {}, **tool.input_schema},
        metadata={"confirm": not read_only},
        send=partial(_call, server, tool.name, read_only),
    )


def _call(server: Connection, name: str, read_only: bool, args: dict[str, Any]) -> str:
    result = asyncio.run_coroutine_threadsafe(server.call(name, args, read_only=read_only), _loop.get()).result()
    text = "\n".join(map(_text, result.content))
    if result.is_error:
        return failure("failed", text or "The tool reported an error.")
    data = result.structured_content
    if isinstance(data, dict) and list(data) == ["result"]:  # how servers wrap a value that is not an object
        data = data["result"]
    data = text if data is None else data
    data = parsed(data) if isinstance(data, str) else data
    shaped = in_shape(data)
    return success(data) if shaped is None else dump(shaped)


def _text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return str(block.uri)
    return f"[{block.type}: not shown]"
