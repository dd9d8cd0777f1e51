"""Chat with the agent, whole or as server-sent events."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import TypeAdapter

from jiyi import browsing
from jiyi.agent.run import Reply, Stopped
from jiyi.agent.streaming import AsyncStream, Listener
from jiyi.browsing import SourcedHit
from jiyi.errors import InputError, StoreError
from jiyi.memory import UserMemory, confirmations
from jiyi.memory.checks import checked_metadata, checked_text
from jiyi.memory.confirmations import checked_calls
from jiyi.memory.question import Question
from jiyi.memory.user import DEFAULT_SESSION, handle_of
from jiyi.plans import Plan
from jiyi.records import ToolCall
from jiyi.server import bodies
from jiyi.server.state import Shared, State, User, Who
from jiyi.server.wire import STREAMED, Events, client_language, event, explained
from jiyi.text.catalogue import Phrase
from jiyi.text.consent import read_yes_no

router = APIRouter(tags=["chat"])

Emit = Callable[[bytes], None]


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    session: str
    recalled: list[SourcedHit]
    tool_calls: list[ToolCall]
    pending: list[ToolCall]
    plan: Plan | None
    warnings: list[str]


@dataclass(frozen=True, slots=True)
class Waiting:
    items: list[ToolCall]
    started: list[ToolCall]
    """The calls that have had their yes, and that no answer has told of yet. `result` is null until one has ended."""
    answering: bool
    """Whether a turn is under way. If none is, the outcome of a started call that has no result is unknown."""


_ANSWER = TypeAdapter(Answer)


@router.post("/chat", response_model=Answer, responses=STREAMED)
async def chat(request: Request, state: Shared, user: User, caller: Who, body: bodies.Chat) -> Answer | Events:
    """One turn. With `stream`, `text` and `tool` events come as it goes, and the last event is `reply` or `error`."""
    checked_text(body.text)
    caller.must_reach(body.spaces, "read")
    checked_metadata(body.metadata)
    calls = checked_calls(body.calls)
    bare_yes = request if calls is None and read_yes_no(body.text) else None
    if bare_yes is not None:
        calls = await _waiting_now(user, body.session)

    start = partial(
        state.responder.question,
        handle_of(user),
        body.session,
        body.text,
        incognito=body.incognito,
        approves=calls,
        spaces=body.spaces,
        metadata=body.metadata,
    )
    left = asyncio.get_running_loop().create_future() if body.stoppable else None
    return await ChatTurn(state, user, body, start, body.incognito, left, bare_yes).respond()


@router.post("/confirm", response_model=Answer, responses=STREAMED)
async def confirm(request: Request, state: Shared, user: User, body: bodies.Confirmation) -> Answer | Events:
    """Say yes or no to the session's pending calls. It is a turn, and is answered as one."""
    calls = await _waiting_now(user, body.session) if body.calls is None else body.calls
    start = partial(state.responder.confirmation, handle_of(user), body.session, body.approve, calls)
    return await ChatTurn(state, user, body, start, bare_yes=request if body.calls is None else None).respond()


async def _waiting_now(user: UserMemory, session: str) -> frozenset[str]:
    """A yes that names no calls is for those that wait as it arrives, not for what a turn ahead of it will ask."""
    try:
        calls = await asyncio.to_thread(
            handle_of(user).store.read_retrying, lambda rows: confirmations.waiting(rows, session)
        )
    except StoreError:  # The turn says so itself.
        calls = []
    return frozenset(str(call.id) for call in calls)


@router.get("/pending")
def list_pending(state: Shared, user: User, session: Annotated[str, Query(min_length=1)] = DEFAULT_SESSION) -> Waiting:
    """The calls that a yes in this session would run now, and what is running there."""
    answering = state.session_queue.is_busy(handle_of(user).owner, session)  # First, since the turn may end meanwhile.
    return Waiting(browsing.pending(user, session), browsing.started(user, session), answering)


@dataclass(frozen=True, slots=True)
class ChatTurn:
    state: State
    user: UserMemory
    body: bodies.TurnBody
    start: Callable[[], Question]
    """It is called once the turns ahead of this one have ended."""
    incognito: bool = False
    left: asyncio.Future[None] | None = None
    """For a turn that stops with its stream: done when the client has left."""
    bare_yes: Request | None = None
    """The request, if it answers a question and names no calls."""

    async def respond(self) -> Answer | Events:
        if self.user.is_guest and self.body.session != self.user.id:
            raise InputError(Phrase("A guest has one session, whose id is the guest's own."))
        if not self.body.stream:
            return await self.state.detached.run(self._answer(None))
        return Events(self._watched(self.state.detached.stream(self._streamed)))

    async def _watched(self, events: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        try:
            async for item in events:
                yield item
        finally:
            if self.left:
                self.left.set_result(None)

    async def _streamed(self, emit: Emit) -> None:
        try:
            emit(event(_ANSWER.dump_python(await self._answer(emit), mode="json"), "reply"))
        except Stopped:
            pass
        except Exception as error:
            emit(event(explained(error)[1], "error"))

    async def _answer(self, emit: Emit | None) -> Answer:
        session = self.body.session
        async with (
            nullcontext() if self.incognito else self.state.session_queue.turn(handle_of(self.user).owner, session)
        ):
            question = await asyncio.to_thread(self.start)
            if client_language.get() == "zh":  # English is only what a client gets that names no language.
                question = replace(question, told_in="zh")
            reply = await self._reply(question, emit)
            if reply.pending and self.bare_yes is not None and await self.bare_yes.is_disconnected():
                # A client that gave up may send its yes again, and nothing would tell that from a yes to these.
                with suppress(StoreError):
                    await asyncio.to_thread(confirmations.withdraw, question.handle, session, reply.pending)
        needs_store = any(hit.kind == "fact" for hit in reply.recalled)
        recalled = await asyncio.to_thread(self._recalled, reply) if needs_store else self._recalled(reply)
        return Answer(reply.text, session, recalled, reply.tool_calls, reply.pending, reply.plan, reply.warnings)

    async def _reply(self, question: Question, emit: Emit | None) -> Reply:
        reply = partial(self.state.responder.areply, question, self.state.agent.planning)
        if emit is None:
            return await reply()

        async def stoppably(listener: Listener) -> Reply:
            listener.stop = self.left
            return await reply(listener=listener)

        stream = AsyncStream(stoppably)
        async for piece in stream.events():
            if isinstance(piece, Plan):
                emit(event(piece.as_json(), "plan"))
            else:
                emit(event({"text": piece}, "text") if isinstance(piece, str) else event(asdict(piece), "tool"))
        assert stream.reply is not None
        return stream.reply

    def _recalled(self, reply: Reply) -> list[SourcedHit]:
        try:
            return browsing.sourced(self.user, reply.recalled)
        except StoreError:  # The answer matters more than its sources.
            return [browsing.unsourced(hit) for hit in reply.recalled]
