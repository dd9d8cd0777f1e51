"""What the routes share, and how they are handed it."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Annotated, Any, TypeVar, cast
from weakref import WeakValueDictionary

from fastapi import Depends, Query, Request

from jiyi.agent.agent import Agent, responder_of
from jiyi.browsing import CURSOR
from jiyi.errors import InputError
from jiyi.memory import UserMemory
from jiyi.memory.filters import Filter, read_filter
from jiyi.memory.memory import services_of
from jiyi.server.bodies import SINCE, UNTIL, WHERE
from jiyi.server.gate import Caller, Rates
from jiyi.server.session_queue import SessionQueue
from jiyi.server.shared_queue import SharedQueue
from jiyi.server.upstream import Upstream
from jiyi.server.watching import Metrics
from jiyi.store.keys import Access
from jiyi.store.session_queue import QueueTable
from jiyi.text.catalogue import Phrase

# Turns that run to their end whether or not the client is still there.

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


# The state itself.

_TRANSFERS = 4


class State:
    def __init__(self, agent: Agent) -> None:
        self.agent, self.memory, self.settings = agent, agent.memory, agent.memory.settings
        self.responder = responder_of(agent)
        self.database = services_of(self.memory).database
        redis, table = services_of(self.memory).redis, QueueTable(self.database)
        self.rates = Rates(self.settings.rate_limit, redis=redis)
        self.session_queue = SharedQueue(table, redis) if redis else SessionQueue(table)
        self.upstream = None if self.settings.offline else Upstream(self.settings)
        self.metrics = Metrics(services_of(self.memory))
        self.detached = Detached()
        self.transfers = asyncio.Semaphore(_TRANSFERS)  # They can take minutes, and must leave threads for turns.
        self._transferring: WeakValueDictionary[str | None, asyncio.Lock] = WeakValueDictionary()

    def one_transfer(self, user: str | None) -> asyncio.Lock:
        """A user's imports and exports take turns, so that no one can fill the disk or take every place."""
        return self._transferring.setdefault(user, asyncio.Lock())


# These are async only so that FastAPI spends no thread on them.


async def _state(request: Request) -> State:
    return cast(State, request.app.state.jiyi)


async def _caller(request: Request) -> Caller:
    return cast(Caller, request.scope["jiyi.caller"])


Shared = Annotated[State, Depends(_state)]
Who = Annotated[Caller, Depends(_caller)]


async def _named_user(
    request: Request,
    user: Annotated[
        str | None, Query(min_length=1, description="Whose memory: by default the key's user, or `default`.")
    ] = None,
    guest: Annotated[bool, Query(description="`user` is a session that is its own user. Admin only.")] = False,
) -> UserMemory:
    memory, caller = (await _state(request)).memory, await _caller(request)
    if guest:
        caller.must_be_admin()
    return (memory.guest if guest else memory.user)(caller.acting_for(user))


_Named = Annotated[UserMemory, Depends(_named_user)]
_Space = Annotated[str | None, Query(min_length=1, description="A space's memory, in the place of a user's.")]


async def _user(request: Request, user: _Named) -> UserMemory:
    """Passed over in silence, `space` would send a write to the wrong memory."""
    if "space" in request.query_params:
        raise InputError(Phrase("This route is a user's, and takes no `space`. A turn names `spaces` in its body."))
    return user


async def _user_or_space(request: Request, user: UserMemory, space: str | None, access: Access) -> UserMemory:
    if space is None:
        return user
    if "user" in request.query_params or user.is_guest:
        raise InputError(Phrase("Give `user` or `space`, not both."))
    (await _caller(request)).must_reach([space], access)
    return (await _state(request)).memory.space(space)


async def _readable(request: Request, user: _Named, space: _Space = None) -> UserMemory:
    return await _user_or_space(request, user, space, "read")


async def _writable(request: Request, user: _Named, space: _Space = None) -> UserMemory:
    return await _user_or_space(request, user, space, "write")


async def _filter(
    since: Annotated[str | None, Query(description=SINCE)] = None,
    until: Annotated[str | None, Query(description=UNTIL)] = None,
    where: Annotated[str | None, Query(description=f"{WHERE} As JSON.", examples=['{"app": "support"}'])] = None,
) -> Filter:
    try:
        wanted = None if where is None else json.loads(where)
    except (ValueError, RecursionError):
        wanted = where  # It is refused below, as anything is that is not an object.
    return read_filter(since, until, None, wanted)


User = Annotated[UserMemory, Depends(_user)]
Readable = Annotated[UserMemory, Depends(_readable)]
"""The user's memory, or with `?space=` that of a space which the key may read."""
Writable = Annotated[UserMemory, Depends(_writable)]
Only = Annotated[Filter, Depends(_filter)]
Cursor = Annotated[str | None, Query(pattern=CURSOR, description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=500)]
PAGE = 50
