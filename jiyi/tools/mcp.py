"""MCP servers' tools as LangChain tools."""

import asyncio
import logging
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self, TextIO

import httpx2
from langchain_core.tools import BaseTool
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator

from jiyi.errors import InputError
from jiyi.forks import leave_to_parent, renewed_in_child
from jiyi.text.catalogue import Phrase, joined, placed_reason
from jiyi.text.decoding import read_json
from jiyi.tools.daemons import BackgroundLoop
from jiyi.tools.results import ToolError, dump, failure, in_shape, parsed, success

# The `mcpServers` file that other MCP clients read too.

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


def _expanded(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        known: str | None = os.environ.get(found[1], found[2])
        if known is None:
            raise ValueError(Phrase("the environment variable {name} is not set", name=found[1]))
        return known

    return _VARIABLE.sub(value, text)


def _sendable(text: str) -> str:
    """A pasted header often has a no-break space. The error does not quote it, since it may be a key."""
    text = " ".join(text.split())
    if not (text.isascii() and text.isprintable()):
        raise ValueError(Phrase("a header may hold only printable ASCII"))
    return text


Text = Annotated[str, AfterValidator(_expanded)]
Trimmed = Annotated[Text, AfterValidator(str.strip)]
Header = Annotated[Text, AfterValidator(_sendable)]


class ServerEntry(BaseModel):
    """Other programs' keys are ignored."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True)

    command: Trimmed = ""
    args: list[Text] = []
    env: dict[str, Text] = {}
    cwd: Text | None = None
    url: Trimmed = Field(default="", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, Header] = {}
    type: Annotated[str, AfterValidator(lambda given: given.strip().lower())] = ""

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if not (self.command or self.url.startswith(("http://", "https://"))):
            raise ValueError(Phrase('it needs a "command", or a "url" that starts with http:// or https://'))
        return self


def read_servers(path: str) -> dict[str, ServerEntry]:
    data = read_json(Path(path).expanduser())
    entries = data.get("mcpServers") if isinstance(data, dict) else None
    if not isinstance(entries, dict):
        raise InputError(
            Phrase('{path} names no servers. It must hold {{"mcpServers": {{"name": {{"command": ...}}}}}}.', path=path)
        )
    servers = {}
    for name, entry in entries.items():
        if not isinstance(entry, dict):
            raise InputError(
                Phrase("The server {name} in {path} is not valid: it must be a JSON object.", name=name, path=path)
            )
        try:
            if str(entry.get("disabled")).strip().lower() not in ("true", "1"):
                servers[name] = ServerEntry.model_validate(entry)
        except ValidationError as error:
            fault = error.errors()[0]
            reason = placed_reason(fault, fault["loc"][:1])
            raise InputError(
                Phrase("The server {name} in {path} is not valid: {reason}.", name=name, path=path, reason=reason)
            ) from None
    return servers


# One MCP server's connection. Everything here runs in one event loop.

START_SECONDS = 60
"""`npx` and `uvx` download a server the first time."""

_MOST_PAGES = 100


class Connection:
    """Made at first use, again after the server has died or restarted, and again in a forked child."""

    def __init__(self, name: str, entry: ServerEntry, timeout: float) -> None:
        self.name, self._entry, self._timeout = name, entry, timeout
        self._ready: asyncio.Future[Client] | None = None
        self._holders: list[asyncio.Task[None]] = []
        self._closed = False
        renewed_in_child(self, Connection._renew)

    def _renew(self) -> None:
        leave_to_parent(self._ready, self._holders)
        self._ready, self._holders = None, []

    async def tools(self) -> list[types.Tool]:
        client, cursor, found = await self._client(), None, []
        for _ in range(_MOST_PAGES):
            page = await asyncio.wait_for(client.list_tools(cursor=cursor), START_SECONDS)
            found += page.tools
            if not (cursor := page.next_cursor):
                break
        return found

    async def call(self, name: str, args: dict[str, Any], *, read_only: bool) -> types.CallToolResult:
        client = await self._answering()
        ready = self._ready
        try:
            # The guard gives up first. This frees the thread that it leaves behind.
            return await client.call_tool(name, args, read_timeout_seconds=2 * self._timeout)
        except Exception as error:
            if isinstance(error, MCPError) and error.code not in (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT):
                raise ToolError("failed", str(error)) from None
            if getattr(error, "code", None) != types.REQUEST_TIMEOUT:
                self._drop(ready)
            lost = f"The MCP server {self.name} gave no usable answer ({reason(error)})."
            if read_only:
                raise ToolError("unavailable", lost) from None
            raise ToolError("outcome_unknown", f"{lost} The call may or may not have taken effect.") from None

    async def close(self) -> None:
        self._closed = True
        for holder in self._holders:
            if not holder.cancelling():
                holder.cancel()
        await asyncio.gather(*self._holders, return_exceptions=True)

    async def _answering(self) -> Client:
        """A server may have restarted and lost the session. Found out by the call, its effect would be in doubt."""
        client = await self._client()
        ready = self._ready
        try:
            # The client's own time-out has the code with which TypeScript servers say "Session not found".
            await asyncio.wait_for(client.session.send_request(types.PingRequest(), types.EmptyResult), self._timeout)
        except TimeoutError:  # It may be busy.
            return client
        except Exception as error:
            # Newer servers have no ping, and a process that answers at all has not restarted.
            code = error.code if isinstance(error, MCPError) else types.CONNECTION_CLOSED
            is_refused = code != types.METHOD_NOT_FOUND and not self._entry.command
            if is_refused or code == types.CONNECTION_CLOSED:
                self._drop(ready)
                return await self._client()
        return client

    def _drop(self, ready: "asyncio.Future[Client] | None") -> None:
        if self._ready is ready:  # Else another call has done so.
            self._ready = None
            self._holders[-1].cancel()

    async def _client(self) -> Client:
        if self._closed:
            raise ToolError("unavailable", f"The MCP server {self.name} has been closed.")
        if self._ready is None or self._holders[-1].done():
            self._ready = asyncio.get_running_loop().create_future()
            self._holders = [*(h for h in self._holders if not h.done()), asyncio.create_task(self._hold(self._ready))]
        return await asyncio.shield(self._ready)

    async def _hold(self, ready: "asyncio.Future[Client]") -> None:
        """A client must be left by the task that entered it, so one task holds it until it is cancelled."""
        # A server's log would otherwise go to the terminal, escape codes and all.
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            try:
                async with asyncio.timeout(START_SECONDS) as limit, AsyncExitStack() as stack:
                    ready.set_result(await stack.enter_async_context(Client(await self._transport(stack, log))))
                    limit.reschedule(None)
                    await asyncio.Future()
            except Exception as error:
                if not ready.done():
                    log.seek(0)
                    said = [line.strip()[:200] for line in log if line.strip()][-1:]
                    why = "; ".join([reason(error), *said])
                    ready.set_exception(
                        ToolError(
                            "unavailable",
                            Phrase("The MCP server {name} did not start ({why}).", name=self.name, why=why),
                        )
                    )
            finally:
                ready.cancel()

    async def _transport(self, stack: AsyncExitStack, log: TextIO) -> Any:
        entry = self._entry
        if entry.command:
            process = StdioServerParameters(command=entry.command, args=entry.args, env=entry.env, cwd=entry.cwd)
            return stdio_client(process, log)
        if entry.type == "sse":
            return sse_client(entry.url, entry.headers)
        http = httpx2.AsyncClient(headers=entry.headers, timeout=httpx2.Timeout(START_SECONDS, read=None))
        return streamable_http_client(entry.url, http_client=await stack.enter_async_context(http))


def reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, httpx2.HTTPStatusError):  # Its text quotes the URL, which may hold a key.
        return f"HTTP {error.response.status_code}"
    return " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__


# The tools. `langchain.mcp` does the same, but needs FastMCP and an async caller.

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
                log.warning(joined(error, Phrase("Its tools are left out. Check {path}.", path=path)))
            except Exception as error:
                log.warning(
                    Phrase("The MCP server {name} listed no tools ({why}).", name=server.name, why=reason(error))
                )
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
