"""The model's HTTP clients."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from functools import lru_cache
from typing import Any

import httpx2
from openai import DefaultAsyncHttpxClient, DefaultHttpxClient

from jiyi.agent.dialects import StreamMender
from jiyi.forks import unshared


@lru_cache
def client_for(base_url: str | None) -> DefaultHttpxClient:
    """Agents share one, since loading certificates is slow. LangChain's may have crossed a fork before jiyi saw it."""
    return unshared(_Client())


class _Client(DefaultHttpxClient):
    def send(self, *args: Any, **kwargs: Any) -> Any:
        return _mended(super().send(*args, **kwargs))


class PerLoopClient(DefaultAsyncHttpxClient):
    """Keeps one pool of connections for each event loop.

    A connection works only in the loop that opened it, so with one pool the second `asyncio.run(agent.aask(...))`
    of a program fails with "Event loop is closed".
    """

    def __init__(self) -> None:
        super().__init__()
        self._pools: dict[asyncio.AbstractEventLoop, DefaultAsyncHttpxClient] = {}

    async def send(self, *args: Any, **kwargs: Any) -> Any:
        loop = asyncio.get_running_loop()
        pool = self._pools.get(loop)
        if pool is None:
            pool = unshared(DefaultAsyncHttpxClient())
            self._pools = {other: kept for other, kept in self._pools.items() if not other.is_closed()} | {loop: pool}
        return _mended(await pool.send(*args, **kwargs))


def _mended(response: httpx2.Response) -> httpx2.Response:
    """It is done here, since OpenAI's client does not tell a stream's `[DONE]` from its breaking off."""
    is_stream = response.is_success and "event-stream" in response.headers.get("content-type", "")
    if response.is_closed or not (is_stream and response.url.path.endswith("/chat/completions")):
        return response
    headers = [pair for pair in response.headers.raw if pair[0].lower() not in (b"content-encoding", b"content-length")]
    return httpx2.Response(response.status_code, headers=headers, stream=_Mended(response), request=response.request)


class _Mended(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response) -> None:
        self._response, self._mender = response, StreamMender()

    def __iter__(self) -> Iterator[bytes]:
        yield from map(self._mender.feed, self._response.iter_bytes())
        yield self._mender.end()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for data in self._response.aiter_bytes():
            yield self._mender.feed(data)
        yield self._mender.end()

    def close(self) -> None:
        self._response.close()

    async def aclose(self) -> None:
        await self._response.aclose()
