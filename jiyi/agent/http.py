"""The model's HTTP clients."""

import asyncio
from functools import lru_cache
from typing import Any

from openai import DefaultAsyncHttpxClient, DefaultHttpxClient

from jiyi.forks import unshared


@lru_cache
def client_for(base_url: str | None) -> DefaultHttpxClient:
    """Agents share one, since loading certificates is slow. LangChain's may have crossed a fork before jiyi saw it."""
    return unshared(DefaultHttpxClient())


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
        return await pool.send(*args, **kwargs)
