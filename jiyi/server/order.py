"""One turn at a time in a session, in the order of arrival, across all the processes on a store."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from jiyi.errors import StoreError
from jiyi.store import Owner
from jiyi.store.tickets import Ticket, Tickets

LEASE = timedelta(seconds=20)
"""How long a killed process holds up a session."""

_POLL_SECONDS = 0.03


@dataclass(slots=True)
class _Line:
    """This process's part of a session's line. Locks wake in order, and only the head has to ask the store."""

    joining: asyncio.Lock = field(default_factory=asyncio.Lock)
    head: asyncio.Lock = field(default_factory=asyncio.Lock)
    length: int = 0


class Order:
    def __init__(self, tickets: Tickets, lease: timedelta = LEASE) -> None:
        self._tickets, self._lease = tickets, lease
        self._lines: dict[tuple[Owner, str], _Line] = {}
        self._held: set[Ticket] = set()

    @asynccontextmanager
    async def turn(self, owner: Owner, session: str) -> AsyncIterator[None]:
        """A store that is down costs the order between processes, never the answer."""
        line = self._lines.setdefault((owner, session), _Line())
        line.length += 1
        ticket, first = None, True
        try:
            async with line.joining:
                with suppress(StoreError):
                    ticket, first = await asyncio.to_thread(self._take, owner, session)
                    self._held.add(ticket)
            async with line.head:
                try:
                    if ticket and not first:
                        await self._wait(ticket)
                    yield
                finally:
                    await self._give_back(ticket)
        finally:
            if ticket:
                self._held.discard(ticket)
            line.length -= 1
            if not line.length:
                del self._lines[owner, session]

    async def keep(self) -> None:
        """Renew this process's tickets for as long as it runs."""
        with suppress(StoreError):
            await asyncio.to_thread(self._tickets.sweep, datetime.now(UTC) - timedelta(hours=1))
        while True:
            before = set(self._held)
            await asyncio.sleep(self._lease.total_seconds() / 5)
            if old := before & self._held:
                with suppress(StoreError):
                    await asyncio.to_thread(self._tickets.renew, old, datetime.now(UTC) + self._lease)

    def _take(self, owner: Owner, session: str) -> tuple[Ticket, bool]:
        now = datetime.now(UTC)
        return self._tickets.take(owner, session, now, now + self._lease)

    async def _wait(self, ticket: Ticket) -> None:
        with suppress(StoreError):
            while not await asyncio.to_thread(self._tickets.is_first, ticket, datetime.now(UTC)):
                await asyncio.sleep(_POLL_SECONDS)

    async def _give_back(self, ticket: Ticket | None) -> None:
        if ticket:
            with suppress(StoreError):  # It then expires.
                await asyncio.to_thread(self._tickets.give_back, ticket)
