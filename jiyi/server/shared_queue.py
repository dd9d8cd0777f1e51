"""The session queue in Redis, with the store's own behind it for the times when some server cannot reach Redis.

A turn first waits for its place in Redis. Usually that is all. But a server that loses Redis cannot tell the others
through it, so it raises an alarm in the store, which all of them watch. While there is one, each turn waits in the
store's queue too, and those that are running already are entered there. The server that raised it gives the others
time for that before it starts a turn. No turn in the store's queue waits for Redis, so the two cannot deadlock.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from jiyi.errors import StoreError
from jiyi.server.session_queue import LEASE, POLL_SECONDS, SessionQueue
from jiyi.store import Owner
from jiyi.store.redis import Redis
from jiyi.store.redis.places import Place, Places
from jiyi.store.session_queue import Entry, QueueTable

T = TypeVar("T")

TICK = 0.5
"""Seconds between a server's looks for an alarm, and between its claims of its places."""

_GRACE_TICKS = 3
_IDLE_SECONDS = 60
"""After so long without a turn, a server stops looking, so that it keeps no database awake."""


@dataclass
class _Queue:
    """This process's part of a session's queue. Locks wake in order."""

    joining: asyncio.Lock = field(default_factory=asyncio.Lock)
    head: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass(eq=False, slots=True)
class _Turn:
    place: Place
    head: AsyncExitStack = field(default_factory=AsyncExitStack)
    """It holds the head of this process's queue, until the turn enters the store's queue or ends."""
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class SharedQueue:
    def __init__(self, table: QueueTable, redis: Redis, tick: float = TICK) -> None:
        self._table, self._in_store, self._tick = table, SessionQueue(table), tick
        self._places = Places(redis, _GRACE_TICKS * tick)
        # The others rely on this server's pace, which must not suffer when turns fill the usual threads.
        self._threads = ThreadPoolExecutor(8, "jiyi-redis")
        self._queues: WeakValueDictionary[tuple[Owner, str], _Queue] = WeakValueDictionary()
        self._held: set[Place] = set()
        self._stranded: set[Place] = set()
        """Of turns that have ended. Until they expire, they would hold up their sessions."""
        self._only_in_redis: set[_Turn] = set()
        """The running turns that the store's queue does not know of."""
        self._only_in_store: set[_Turn] = set()
        """The turns that have had to do without Redis. The alarm lasts until they have ended."""
        self._entering: set[asyncio.Task[None]] = set()
        self._is_down = False
        self._alarm: Entry | None = None
        self._raising = asyncio.Lock()
        self._heard_at = self._renewed_at = self._calm_until = 0.0
        self._last_turn = time.monotonic()

    @asynccontextmanager
    async def turn(self, owner: Owner, session: str) -> AsyncIterator[None]:
        """Without Redis it costs the store's round trips, and without the store too, the order between processes."""
        queue, turn = self._queues.setdefault((owner, session), _Queue()), _Turn(Place(owner, session))
        self._last_turn = time.monotonic()
        try:
            async with queue.joining:
                has_place = await self._claim(turn.place)
            await turn.head.enter_async_context(queue.head)
            while has_place and not turn.place.is_first:
                await asyncio.sleep(POLL_SECONDS)
                has_place = await self._claim(turn.place)
            if not has_place:
                self._only_in_store.add(turn)
                await self._raise_alarm()
                await asyncio.sleep(self._heard_at - time.monotonic())
            elif not self._alarm and not self._only_in_store and time.monotonic() < self._calm_until:
                self._only_in_redis.add(turn)
                yield
                return
            await turn.head.aclose()
            async with self._in_store.turn(owner, session):
                yield
        finally:
            self._only_in_redis.discard(turn)
            self._only_in_store.discard(turn)
            turn.ended.set()
            try:
                if turn.place in self._held:
                    self._held.remove(turn.place)
                    await self._leave({turn.place})
            finally:
                await turn.head.aclose()

    def is_busy(self, owner: Owner, session: str) -> bool:
        """Whether any process has a turn of the session under way. It blocks."""
        with suppress(StoreError):
            if self._places.are_taken(owner, session):
                return True
        return self._in_store.is_busy(owner, session)

    async def keep(self) -> None:
        """Keep this process's places and watch for alarms, for as long as it runs."""
        await asyncio.gather(self._in_store.keep(), self._keep_places(), self._watch())

    # Places in Redis.

    async def _claim(self, place: Place) -> bool:
        """Return whether Redis answered."""
        if not self._is_down:
            self._held.add(place)
            try:
                await self._run(partial(self._places.claim, [place]))
                return True
            except StoreError:
                self._is_down = True
        return False

    async def _leave(self, places: set[Place]) -> None:
        self._stranded |= places
        with suppress(StoreError):
            await self._run(partial(self._places.leave, places))
            self._stranded -= places

    async def _keep_places(self) -> None:
        while True:
            places = {place for place in self._held if place.has_rank}  # The others are joining, in their order.
            try:
                await self._run(partial(self._places.claim, places, insist=True))
                self._is_down = False
            except StoreError:
                self._is_down = True
            self._stranded |= places - self._held  # The claim may have brought back those that left meanwhile.
            if self._is_down:
                await self._raise_alarm()
            else:
                if self._stranded:
                    await self._leave(set(self._stranded))
                await self._end_alarm()
            await asyncio.sleep(self._tick)

    # The alarm in the store.

    async def _raise_alarm(self) -> None:
        self._enter_running_turns()
        async with self._raising:
            with suppress(StoreError):
                if not self._alarm:
                    self._alarm = await self._run(partial(self._table.raise_alarm, datetime.now(UTC) + LEASE))
                    self._renewed_at = time.monotonic()
                    self._heard_at = self._renewed_at + _GRACE_TICKS * self._tick

    async def _end_alarm(self) -> None:
        if (alarm := self._alarm) and not (self._only_in_store or self._is_down):
            self._alarm, self._calm_until = None, 0.0
            with suppress(StoreError):  # It then expires.
                await self._run(partial(self._table.leave, alarm))

    async def _watch(self) -> None:
        while True:
            now = time.monotonic()
            with suppress(StoreError):
                if self._alarm:
                    self._enter_running_turns()
                    if now > self._renewed_at + LEASE.total_seconds() / 5:
                        await self._run(partial(self._table.renew, [self._alarm], datetime.now(UTC) + LEASE))
                        self._renewed_at = now
                elif self._only_in_redis or now < self._last_turn + _IDLE_SECONDS:
                    if await self._run(partial(self._table.has_alarm, datetime.now(UTC))):
                        self._calm_until = 0.0
                        self._enter_running_turns()
                    else:
                        self._calm_until = now + (_GRACE_TICKS - 1) * self._tick
            await asyncio.sleep(self._tick)

    def _enter_running_turns(self) -> None:
        async def enter(turn: _Turn) -> None:
            await turn.head.aclose()
            async with self._in_store.turn(turn.place.owner, turn.place.session):
                await turn.ended.wait()

        while self._only_in_redis:
            self._entering.add(task := asyncio.create_task(enter(self._only_in_redis.pop())))
            task.add_done_callback(self._entering.discard)

    async def _run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)
