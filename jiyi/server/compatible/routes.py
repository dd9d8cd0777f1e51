"""The routes under `/v1`."""

import asyncio
import json
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, Depends, Header, HTTPException, Response

from jiyi.agent.models import name_of
from jiyi.errors import InputError
from jiyi.memory import UserMemory
from jiyi.memory.checks import checked_metadata, checked_text
from jiyi.memory.user import handle_of
from jiyi.server.compatible.messages import Asking, Completion
from jiyi.server.compatible.relay import Api, Chosen, Relay
from jiyi.server.compatible.responses import ResponseRequest, Responses
from jiyi.server.gate import Caller
from jiyi.server.state import Shared, State, Who
from jiyi.server.wire import STREAMED
from jiyi.text.catalogue import Phrase

router = APIRouter(prefix="/v1", tags=["OpenAI-compatible"])


async def _chosen(
    caller: Who,
    session: Annotated[
        str,
        Header(alias="X-Jiyi-Session", description="Percent-encoded. By default it is worked out from the history."),
    ] = "",
    spaces: Annotated[
        str, Header(alias="X-Jiyi-Spaces", description="The spaces to recall from too: percent-encoded, with commas.")
    ] = "",
    metadata: Annotated[
        str, Header(alias="X-Jiyi-Metadata", description="A percent-encoded JSON object, to store with the turn.")
    ] = "",
) -> Chosen:
    shared = [name for part in spaces.split(",") if (name := _decoded(part.strip(" \t"), "X-Jiyi-Spaces"))]
    caller.must_reach(shared, "read")
    try:
        given = json.loads(_decoded(metadata, "X-Jiyi-Metadata") or "{}")
    except (ValueError, RecursionError):
        raise InputError(Phrase("X-Jiyi-Metadata must be a percent-encoded JSON object.")) from None
    return Chosen(_decoded(session, "X-Jiyi-Session"), shared, checked_metadata(given))


Headers = Annotated[Chosen, Depends(_chosen)]


@router.post("/chat/completions", response_model=dict[str, Any], responses=STREAMED)
async def chat_completions(state: Shared, caller: Who, body: Completion, chosen: Headers) -> Response:
    """The configured endpoint's own reply, to these messages with the user's memory added."""
    return await _relayed(state, await _user(state, caller, body), body, Api(), chosen)


@router.post("/responses", response_model=dict[str, Any], responses=STREAMED)
async def responses(state: Shared, caller: Who, body: ResponseRequest, chosen: Headers) -> Response:
    """The same for the Responses API. An endpoint that lacks it is asked for a chat completion."""
    user, chosen = await _user(state, caller, body), replace(chosen, session=chosen.session or body.session)
    api = Responses(body, is_native=bool(state.upstream and state.upstream.has_responses_api))
    completion = await asyncio.to_thread(api.completion, handle_of(user), chosen.session)
    return await _relayed(state, user, completion, api, chosen)


@router.post("/embeddings", response_model=dict[str, Any])
async def embeddings(state: Shared, body: dict[str, Any]) -> Response:
    """The configured endpoint's own reply. Nothing is added, masked or stored."""
    if state.upstream is None:
        raise HTTPException(404, Phrase("Embeddings need an endpoint. Set OPENAI_API_KEY or MODEL_BASE_URL."))
    async with state.upstream.post("embeddings", body) as reply:
        return Response(b"".join([part async for part in reply.parts]), reply.status, reply.headers, "application/json")


@router.get("/models")
async def list_models(state: Shared) -> dict[str, Any]:
    """The configured model first, then any others that its endpoint lists."""
    name = name_of(state.agent.model)
    listed = {name: {"id": name, "object": "model", "created": 0, "owned_by": "jiyi"}}
    listed |= {model["id"]: model for model in (await state.upstream.models() if state.upstream else ())}
    return {"object": "list", "data": list(listed.values())}


@router.get("/models/{model:path}")
async def get_model(state: Shared, model: str) -> dict[str, Any]:
    """One of those. `jiyi` stands for the first."""
    for listed in (await list_models(state))["data"]:
        if model in (listed["id"], "jiyi"):
            return dict(listed)
    raise HTTPException(404, Phrase("No such model is listed."))


async def _user(state: State, caller: Caller, body: Asking) -> UserMemory:
    # Clients fill these in as they please, so with a user's key they are passed on and mean nothing here.
    user = state.memory.user(caller.acting_for(None if caller.user else body.user or body.safety_identifier or None))
    if caller.user is None:
        await state.rates.charge(user.id)
    return user


async def _relayed(state: State, user: UserMemory, body: Completion, api: Api, chosen: Chosen) -> Response:
    if (at := body.question_at) is not None:
        checked_text(body.said[at].text, empty=bool(body.said[at].attachments))
    relay = Relay(state, user, body, chosen, api)
    state.detached.start(relay.run())
    return await asyncio.shield(relay.response)


def _decoded(header: str, name: str) -> str | None:
    try:
        return unquote_to_bytes(header.encode("latin-1")).decode() or None
    except UnicodeError:
        raise InputError(Phrase("{name} must be percent-encoded UTF-8.", name=name)) from None
