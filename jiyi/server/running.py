"""Listening on a port, in one process or several."""

import errno
import socket
from collections.abc import Callable
from contextlib import suppress

from fastapi import FastAPI
from uvicorn import Config, Server
from uvicorn.supervisors import Multiprocess

from jiyi.errors import InputError
from jiyi.server.state import CLOSING_SECONDS
from jiyi.text.catalogue import Phrase, system_reason

_BACKLOG = 2048
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def listening(host: str, port: int) -> socket.socket:
    """The port is taken before the link is printed, so that the link never carries the key to another program."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        made = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(
                Phrase("Port {port} is in use. Stop what uses it, or choose another with --port.", port=port)
            ) from None
        reason = system_reason(error)
        raise InputError(
            Phrase(
                "Cannot listen on {host!r:.60}, port {port}: {reason}. Check --host and --port.",
                host=host,
                port=port,
                reason=reason,
            )
        ) from None
    # asyncio turns Nagle's delay off only on a socket that names its protocol.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, made.detach())


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = _EVERYWHERE.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def configured(application: Callable[[], FastAPI], workers: int = 1) -> Config:
    return Config(
        application,
        factory=True,
        workers=workers,
        lifespan="on",
        ws="none",
        backlog=_BACKLOG,
        log_config=None,
        access_log=False,  # It would keep users' ids where forgetting cannot reach.
        server_header=False,
        timeout_keep_alive=75,  # Longer than clients and proxies keep a connection, so that they close it first.
        timeout_graceful_shutdown=CLOSING_SECONDS,
        timeout_worker_healthcheck=60,
    )


def run(application: Callable[[], FastAPI], listener: socket.socket, workers: int) -> None:
    """With several workers, each imports `application` by its name and calls it."""
    config = configured(application, workers)
    with suppress(KeyboardInterrupt):
        if workers == 1:
            Server(config).run([listener])
        else:
            Multiprocess(config, sockets=[listener]).run()
