"""`/v1/chat/completions` and `/v1/models`."""

import asyncio
from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, Header, HTTPException, Response

from jiyi.agent.models import name_of
from jiyi.errors import InputError
from jiyi.memory.checks import checked_text
from jiyi.server.compatible.messages import Completion
from jiyi.server.compatible.relay import Relay
from jiyi.server.state import Shared, Who
from jiyi.server.wire import STREAMED
from jiyi.text.catalogue import Phrase

router = APIRouter(prefix="/v1", tags=["OpenAI-compatible"])


@router.post("/chat/completions", response_model=dict[str, Any], responses=STREAMED)
async def chat_completions(
    state: Shared,
    caller: Who,
    body: Completion,
    session: Annotated[
        str,
        Header(alias="X-Jiyi-Session", description="Percent-encoded. By default it is worked out from the history."),
    ] = "",
    spaces: Annotated[
        str, Header(alias="X-Jiyi-Spaces", description="The spaces to recall from too: percent-encoded, with commas.")
    ] = "",
) -> Response:
    """The configured endpoint's own reply, to these messages with the user's memory added."""
    # Clients fill `user` in as they please, so with a user's key it is passed on and means nothing here.
    user = state.memory.user(caller.acting_for(None if caller.user else body.user or None))
    if caller.user is None:
        state.rates.charge(user.id)
    if (at := body.question_at) is not None:
        checked_text(body.said[at].text, empty=bool(body.said[at].attachments))
    named = _decoded(session, "X-Jiyi-Session")
    shared = [name for part in spaces.split(",") if (name := _decoded(part.strip(" \t"), "X-Jiyi-Spaces"))]
    caller.must_reach(shared, "read")
    relay = Relay(state, user, body, shared)
    state.detached.start(relay.run(named))
    return await asyncio.shield(relay.response)


@router.get("/models")
async def list_models(state: Shared) -> dict[str, Any]:
    """The configured model first, then any others that its endpoint lists."""
    name = name_of(state.agent.model)
    listed = {name: {"id": name, "object": "model", "created": 0, "owned_by": "jiyi"}}
    listed |= {model["id"]: model for model in (await state.upstream.models() if state.upstream else ())}
    return {"object": "list", "data": list(listed.values())}


@router.get("/models/{model:path}")
async def get_model(state: Shared, model: str) -> dict[str, Any]:
    """One of those."""
    for listed in (await list_models(state))["data"]:
        if listed["id"] == model:
            return dict(listed)
    raise HTTPException(404, Phrase("No such model is listed."))


def _decoded(header: str, name: str) -> str | None:
    try:
        return unquote_to_bytes(header.encode("latin-1")).decode() or None
    except UnicodeError:
        raise InputError(Phrase("{name} must be percent-encoded UTF-8.", name=name)) from None
