"""The server, put together."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from jiyi import browsing
from jiyi.agent.agent import Agent
from jiyi.errors import JiyiError, StoreError
from jiyi.server import files
from jiyi.server.compatible import routes as compatible
from jiyi.server.compatible.cors import open_to_browsers
from jiyi.server.gate import Gate
from jiyi.server.routes import chat, for_page, memory, people, plans, spaces, transfer
from jiyi.server.state import Shared, State, User, Who
from jiyi.server.watching import Watch
from jiyi.server.wire import Error, Json, error_response
from jiyi.store.keys import Keys
from jiyi.text.catalogue import Phrase

_THREADS = 32
"""For work on the store. asyncio's own pool has six on two cores, which imports or a wait for a lock would fill."""
_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Error, "description": "Refused"},
    "5XX": {"model": Error, "description": "The model or the store failed"},
}


def create_app(agent: Agent, admin_key: str, *, page: Path = files.PAGE, opened: ExitStack | None = None) -> FastAPI:
    """The memory, and whatever else was `opened` for the agent, is closed when the app stops."""
    state = State(agent)
    app = FastAPI(
        title="jiyi",
        summary="Memory for any app and any number of users.",
        version="1",
        lifespan=partial(_running, state, opened or ExitStack()),
        default_response_class=Json,
        docs_url=None,  # FastAPI's two pages load their scripts from a CDN.
        redoc_url=None,
        redirect_slashes=False,
        strict_content_type=False,  # It guards cookies, and a key is never sent by a browser on its own.
        generate_unique_id_function=lambda route: route.name,
        telemetry={
            "tracing": False,
            "metrics": False,
            "logs": False,
            "operation_spans": False,
            "auto_configure": False,
        },
        exception_handlers=dict.fromkeys((JiyiError, HTTPException, RequestValidationError), _refused),
    )
    app.state.jiyi = state
    app.add_middleware(Gate, admin_key=admin_key, keys=Keys(state.database), rates=state.rates)
    app.add_middleware(open_to_browsers)
    app.add_middleware(Watch, metrics=state.metrics, log=state.settings.access_log)
    # The gate checks the key. This only tells the OpenAPI document so.
    guarded = [Depends(HTTPBearer(auto_error=False))]
    for part in (chat, memory, spaces, plans, transfer, people, for_page):
        app.include_router(part.router, prefix="/api", dependencies=guarded, responses=_ERRORS)
    app.include_router(compatible.router, dependencies=guarded, responses=_ERRORS)
    app.api_route("/mcp", methods=["GET", "POST", "DELETE"], include_in_schema=False)(mcp)
    as_text: dict[int | str, dict[str, Any]] = {200: {"content": {"text/plain": {}}}}
    app.get("/metrics", tags=["health"], dependencies=guarded, responses=_ERRORS | as_text)(metrics)
    app.get("/health", tags=["health"], responses={503: _ERRORS["5XX"]})(health)
    app.head("/health", include_in_schema=False)(health)
    app.include_router(files.page_router(page))
    return app


def health(state: Shared) -> dict[str, str]:
    """Whether the store answers. It needs no key."""
    try:
        browsing.users(state.memory, None, 1)
    except StoreError:
        raise HTTPException(503, Phrase("The store cannot be used.")) from None
    return {"status": "ok"}


def metrics(state: Shared, caller: Who) -> Response:
    """Turns, their stages' times, tokens, requests and the background's backlog, for Prometheus. Admin only."""
    caller.must_be_admin()
    return state.metrics.response()


def mcp(user: User, caller: Who, request: Request) -> Response:
    from jiyi.server.mcp import McpResponse  # Its library is slow to load, and most servers never need it.

    caller.must_reach(shared := request.query_params.getlist("spaces"), "read")
    return McpResponse(user, shared)


async def _refused(_: Request, error: Exception) -> Json:
    return error_response(error)


@asynccontextmanager
async def _running(state: State, opened: ExitStack, _: FastAPI) -> AsyncIterator[None]:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS, "jiyi-server"))
    keeping = asyncio.create_task(state.session_queue.keep())
    sampling = asyncio.create_task(state.metrics.keep())
    try:
        yield
    finally:
        await state.detached.finish()
        keeping.cancel()
        sampling.cancel()
        if state.upstream:
            await state.upstream.close()
        await asyncio.to_thread(state.memory.close)
        await asyncio.to_thread(opened.close)
