"""Plans: looking at them, going on with one, and cancelling one. They are made by chat."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query

from jiyi import browsing, plans
from jiyi.browsing import Page
from jiyi.errors import InputError
from jiyi.memory.user import handle_of
from jiyi.plans import Plan
from jiyi.server import bodies
from jiyi.server.routes.chat import Answer, ChatTurn
from jiyi.server.state import PAGE, Cursor, Limit, Shared, User
from jiyi.server.wire import STREAMED, Events
from jiyi.text.catalogue import Phrase

router = APIRouter(prefix="/plans", tags=["plans"])


@router.get("")
def list_plans(
    user: User, session: Annotated[str | None, Query(min_length=1)] = None, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Plan]:
    """The newest first; with `session`, those that were made in it."""
    return browsing.plans(user, session, cursor, limit)


@router.get("/{id}")
def get_plan(user: User, id: str) -> Plan:
    """Its goal, and each step as far as it has come."""
    try:
        return plans.get_plan(user, id)
    except InputError:
        raise HTTPException(404, Phrase("This user has no plan with that id.")) from None


@router.post("/{id}/resume", response_model=Answer, responses=STREAMED)
async def resume_plan(
    state: Shared, user: User, id: str, body: Annotated[bodies.Resumption, Body(default_factory=bodies.Resumption)]
) -> Answer | Events:
    """Go on with it. It is a turn, and is answered as one."""
    plan = await asyncio.to_thread(get_plan, user, id)
    turn = bodies.TurnBody.model_construct(session=body.session or plan.session, stream=body.stream)
    start = partial(state.responder.resumption, handle_of(user), plan, turn.session)
    left = asyncio.get_running_loop().create_future() if body.stoppable else None
    return await ChatTurn(state, user, turn, start, left=left).respond()


@router.post("/{id}/cancel")
def cancel_plan(user: User, id: str) -> Plan:
    """No further step starts. It does not wait for the session's turn, so it can stop a plan that is running."""
    return plans.cancel_plan(user, get_plan(user, id).id)
