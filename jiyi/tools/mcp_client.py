"""One MCP server's connection. Everything here runs in one event loop."""

import asyncio
import tempfile
from contextlib import AsyncExitStack
from typing import Any, TextIO

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from jiyi.forks import leave_to_parent, renewed_in_child
from jiyi.tools.mcp_config import ServerEntry
from jiyi.tools.results import ToolError

START_SECONDS = 60
"""`npx` and `uvx` download a server the first time."""

_MOST_PAGES = 100


class Connection:
    """Made at first use, again after the server has died, and again in a forked child."""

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
        client = await self._client()
        ready = self._ready
        try:
            # The guard gives up first. This frees the thread that it leaves behind.
            return await client.call_tool(name, args, read_timeout_seconds=2 * self._timeout)
        except Exception as error:
            if isinstance(error, MCPError) and error.code not in (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT):
                raise ToolError("failed", str(error)) from None
            if self._ready is ready and getattr(error, "code", None) != types.REQUEST_TIMEOUT:
                self._ready = None
                self._holders[-1].cancel()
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
                    ready.set_exception(ToolError("unavailable", f"The MCP server {self.name} did not start ({why})."))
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
