"""Chat with the agent, whole or as server-sent events."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import TypeAdapter

from jiyi.agent.run import Reply
from jiyi.errors import InputError, StoreError
from jiyi.memory import UserMemory, browsing
from jiyi.memory.browsing import SourcedHit
from jiyi.memory.intake import checked_text
from jiyi.records import ToolCall
from jiyi.server import bodies
from jiyi.server.state import Shared, State, User
from jiyi.server.wire import STREAMED, Events, event, explained

router = APIRouter(tags=["chat"])


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    session: str
    recalled: list[SourcedHit]
    tool_calls: list[ToolCall]
    plan: None
    warnings: list[str]


_ANSWER = TypeAdapter(Answer)


@router.post("/chat", response_model=Answer, responses=STREAMED)
async def chat(state: Shared, user: User, body: bodies.Chat) -> Answer | Events:
    """One turn. With `stream`, `text` events come as it is written, and the last event is `reply` or `error`."""
    checked_text(body.text)
    if user.is_guest and body.session != user.id:
        raise InputError("A guest has one session, whose id is the guest's own.")
    if not body.stream:
        return await state.detached.run(_turn(state, user, body, None))

    async def streamed(emit: Callable[[bytes], None]) -> None:
        try:
            emit(event(_ANSWER.dump_python(await _turn(state, user, body, emit), mode="json"), "reply"))
        except Exception as error:
            emit(event(explained(error)[1], "error"))

    return Events(state.detached.stream(streamed))


async def _turn(state: State, user: UserMemory, body: bodies.Chat, emit: Callable[[bytes], None] | None) -> Answer:
    name = None if user.is_guest else user.id
    async with nullcontext() if body.incognito else state.order.turn(user._store.owner, body.session):
        if emit is None:
            reply = await state.agent.aask(body.text, name, body.session, incognito=body.incognito)
        else:
            stream = state.agent.astream(body.text, name, body.session, incognito=body.incognito)
            async for piece in stream:
                emit(event({"text": piece}, "text"))
            assert stream.reply is not None
            reply = stream.reply
    recalled = await asyncio.to_thread(_recalled, user, reply) if reply.recalled else []
    return Answer(reply.text, body.session, recalled, reply.tool_calls, reply.plan, reply.warnings)


def _recalled(user: UserMemory, reply: Reply) -> list[SourcedHit]:
    try:
        return browsing.sourced(user, reply.recalled)
    except StoreError:  # The answer matters more than its sources.
        return [browsing.unsourced(hit) for hit in reply.recalled]
