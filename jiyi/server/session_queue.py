"""One turn at a time in a session, in the order of arrival, across all the processes on a store."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from jiyi.errors import StoreError
from jiyi.store import Owner
from jiyi.store.session_queue import Entry, QueueTable

LEASE = timedelta(seconds=20)
"""How long a killed process holds up a session."""

POLL_SECONDS = 0.03


@dataclass(slots=True)
class _Queue:
    """This process's part of a session's queue. Locks wake in order, and only the head has to ask the store."""

    joining: asyncio.Lock = field(default_factory=asyncio.Lock)
    head: asyncio.Lock = field(default_factory=asyncio.Lock)
    length: int = 0


class SessionQueue:
    def __init__(self, table: QueueTable, lease: timedelta = LEASE) -> None:
        self._table, self._lease = table, lease
        self._queues: dict[tuple[Owner, str], _Queue] = {}
        self._held: set[Entry] = set()
        self._stranded: set[Entry] = set()
        """Of turns that ended while the store was down. Until they expire, they would hold up their sessions."""

    @asynccontextmanager
    async def turn(self, owner: Owner, session: str) -> AsyncIterator[None]:
        """A store that is down costs the order between processes, never the answer."""
        queue = self._queues.setdefault((owner, session), _Queue())
        queue.length += 1
        entry, first = None, True
        try:
            async with queue.joining:
                with suppress(StoreError):
                    entry, first = await asyncio.to_thread(self._join, owner, session)
                    self._held.add(entry)
            async with queue.head:
                try:
                    if entry and not first:
                        await self._wait(entry)
                    yield
                finally:
                    await self._leave(entry)
        finally:
            if entry:
                self._held.discard(entry)
            queue.length -= 1
            if not queue.length:
                del self._queues[owner, session]

    def is_busy(self, owner: Owner, session: str) -> bool:
        """Whether any process has a turn of the session under way. It blocks."""
        return self._table.is_busy(owner, session, datetime.now(UTC))

    async def keep(self) -> None:
        """Renew this process's entries for as long as it runs."""
        with suppress(StoreError):
            await asyncio.to_thread(self._table.sweep, datetime.now(UTC) - timedelta(hours=1))
        while True:
            before = set(self._held)
            await asyncio.sleep(self._lease.total_seconds() / 5)
            if old := before & self._held:
                with suppress(StoreError):
                    await asyncio.to_thread(self._table.renew, old, datetime.now(UTC) + self._lease)

    def _join(self, owner: Owner, session: str) -> tuple[Entry, bool]:
        now = datetime.now(UTC)
        return self._table.join(owner, session, now, now + self._lease)

    async def _wait(self, entry: Entry) -> None:
        with suppress(StoreError):
            while self._stranded:
                await asyncio.to_thread(self._table.leave, self._stranded.pop())
            while not await asyncio.to_thread(self._table.is_first, entry, datetime.now(UTC)):
                await asyncio.sleep(POLL_SECONDS)

    async def _leave(self, entry: Entry | None) -> None:
        if entry:
            try:
                await asyncio.to_thread(self._table.leave, entry)
            except StoreError:
                self._stranded.add(entry)
