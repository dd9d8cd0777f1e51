"""Letting a chat client that runs in a browser call /v1."""

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send


def open_to_browsers(app: ASGIApp) -> ASGIApp:
    """Any origin may, since a page needs a key as any client does, and no browser sends one on its own.

    It goes outside the gate: a preflight bears no key, and a page must be able to read a refusal.
    """
    allowing = CORSMiddleware(
        app,
        allow_origins=["*"],
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["*"],
        allow_private_network=True,
    )

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        await (allowing if scope.get("path", "").startswith("/v1/") else app)(scope, receive, send)

    return route
