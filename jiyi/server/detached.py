"""Turns that run to their end whether or not the client is still there."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

CLOSING_SECONDS = 30

_QUIET_SECONDS = 15.0


class Detached:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        return await asyncio.shield(self.start(work))

    def start(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    def stream(self, work: Callable[[Callable[[bytes], None]], Coroutine[Any, Any, None]]) -> AsyncIterator[bytes]:
        """Start `work` now, and give the events that it emits."""
        events: asyncio.Queue[bytes | None] = asyncio.Queue()
        self.start(work(events.put_nowait)).add_done_callback(lambda _: events.put_nowait(None))
        return drained(events)

    async def finish(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=CLOSING_SECONDS)

    def _ended(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # A client that has left will not ask for it, and asyncio would print it.


async def drained(events: "asyncio.Queue[bytes | None]") -> AsyncIterator[bytes]:
    """The events up to None, with a comment in each long silence, so that no proxy takes the line for dead."""
    while True:
        try:
            async with asyncio.timeout(_QUIET_SECONDS):
                item = await events.get()
        except TimeoutError:
            item = b": waiting\n\n"
        if item is None:
            return
        yield item
