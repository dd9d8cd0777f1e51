"""What the routes share, and how they are handed it."""

import asyncio
from typing import Annotated, cast
from weakref import WeakValueDictionary

from fastapi import Depends, Query, Request

from jiyi.agent.agent import Agent, responder_of
from jiyi.browsing import CURSOR
from jiyi.memory import UserMemory
from jiyi.memory.memory import services_of
from jiyi.server.detached import Detached
from jiyi.server.gate import Caller, Rates
from jiyi.server.session_queue import SessionQueue
from jiyi.server.upstream import Upstream
from jiyi.store.session_queue import QueueTable

_TRANSFERS = 4


class State:
    def __init__(self, agent: Agent) -> None:
        self.agent, self.memory, self.settings = agent, agent.memory, agent.memory.settings
        self.responder = responder_of(agent)
        self.database = services_of(self.memory).database
        self.rates = Rates(self.settings.rate_limit)
        self.session_queue = SessionQueue(QueueTable(self.database))
        self.upstream = None if self.settings.offline else Upstream(self.settings)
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


async def _user(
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


User = Annotated[UserMemory, Depends(_user)]
Cursor = Annotated[str | None, Query(pattern=CURSOR, description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=500)]
PAGE = 50
