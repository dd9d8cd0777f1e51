"""What every request passes before its body is read: the key, the rate and the size."""

import asyncio
import hmac
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jiyi.agent.agent import DEFAULT_USER
from jiyi.errors import StoreError
from jiyi.server.wire import client_language, error_response
from jiyi.store.columns import digest
from jiyi.store.keys import PREFIX, Access, Keys
from jiyi.store.redis import Redis, buckets
from jiyi.text import Language
from jiyi.text.catalogue import Phrase

# How much a caller may send, and how often.

BODY_BYTES = 8 * 2**20
UPLOAD_BYTES = 512 * 2**20


class Rates:
    """A token bucket for each user, which holds a minute's requests. It is used from the event loop alone.

    With Redis all servers share one. Each also keeps its own count, which holds when Redis is lost or emptied.
    """

    def __init__(
        self, per_minute: int, clock: Callable[[], float] = time.monotonic, redis: Redis | None = None
    ) -> None:
        self._per_minute, self._clock, self._redis = per_minute, clock, redis
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    async def charge(self, user: str) -> None:
        if not self._per_minute:
            return
        who = digest(user)
        left = self._left(who)
        if self._redis and left >= 1:
            shared: float = self._per_minute
            with suppress(StoreError):
                shared = await asyncio.to_thread(buckets.take, self._redis, who, self._per_minute)
            left = min(shared, self._left(who))
        if left < 1:
            wait = math.ceil((1 - left) * 60 / self._per_minute)
            message = Phrase(
                "A user may make {per_minute:,} requests a minute. Try again in {wait} s.",
                per_minute=self._per_minute,
                wait=wait,
            )
            raise HTTPException(429, message, {"Retry-After": str(wait)})
        self._buckets[who] = (self._left(who) - 1, self._clock())
        self._buckets.move_to_end(who)

    def _left(self, who: str) -> float:
        now = self._clock()
        while self._buckets and next(iter(self._buckets.values()))[1] < now - 60:  # It is full again.
            self._buckets.popitem(last=False)
        left, then = self._buckets.get(who, (self._per_minute, now))
        return min(left + (now - then) * self._per_minute / 60, self._per_minute)


def bounded(receive: Receive, declared: str, limit: int) -> Receive:
    """Refuse a body that is declared too large before any of it is read, and any other as it passes the limit."""
    refusal = HTTPException(
        413, Phrase("The body is larger than {most} MB, the limit of this route.", most=limit // 2**20)
    )
    if declared.isdecimal() and int(declared[:20]) > limit:
        raise refusal
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise refusal
        return message

    return counting


# The gate.

_OPEN = ("/", "/docs", "/health")
_BODY_NAMES_USER = ("/v1/chat/completions", "/v1/responses")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self';"
    " connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]


@dataclass(frozen=True, slots=True)
class Caller:
    user: str | None
    """Whose key it is, or None for the admin's."""
    spaces: Mapping[str, Access] = field(default_factory=dict)

    def acting_for(self, named: str | None) -> str:
        if self.user is None:
            return DEFAULT_USER if named is None else named
        if named not in (None, self.user):
            raise HTTPException(403, Phrase("This key reaches only its own user's memory. Leave `user` out."))
        return self.user

    def must_reach(self, spaces: Iterable[str], access: Access) -> None:
        """The refusal is the same whether or not the space exists."""
        for space in () if self.user is None else spaces:
            if space not in self.spaces:
                raise HTTPException(403, Phrase("This key is not granted the space {space!r:.60}.", space=space))
            if access == "write" != self.spaces[space]:
                raise HTTPException(403, Phrase("This key may only read the space {space!r:.60}.", space=space))

    def must_be_admin(self) -> None:
        if self.user is not None:
            raise HTTPException(403, Phrase("This needs the admin key."))


class Gate:
    """Closed unless a path is listed as open, so that a new route cannot be left unguarded."""

    def __init__(self, app: ASGIApp, admin_key: str, keys: Keys, rates: Rates) -> None:
        self._app, self._admin_key, self._keys, self._rates = app, admin_key.encode(), keys, rates

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        client_language.set(_preferred(Headers(scope=scope).get("accept-language", "")))
        is_open = scope["path"] in _OPEN or scope["path"].startswith("/static/")
        started = False

        async def sending(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                caching = (b"cache-control", b"no-cache" if is_open else b"no-store")
                message = {**message, "headers": [*message.get("headers", ()), *_HEADERS, caching]}
            await send(message)

        try:
            await self._app(scope, receive if is_open else await self._admit(scope, receive), sending)
        except Exception as error:
            response = error_response(error)
            if not started:
                await response(scope, receive, sending)

    async def _admit(self, scope: Scope, receive: Receive) -> Receive:
        headers = Headers(scope=scope)
        caller = scope["jiyi.caller"] = await self._caller(headers.get("authorization", ""))
        if caller.user is None and scope["path"] == "/metrics":  # A busy user `default` must not cost a scrape.
            return receive
        named = _named_user(scope["query_string"])
        if caller.user is not None or scope["path"] not in _BODY_NAMES_USER:
            await self._rates.charge(caller.user or caller.acting_for(named))
        limit = UPLOAD_BYTES if scope["path"] == "/api/import" else BODY_BYTES
        return bounded(receive, headers.get("content-length", ""), limit)

    async def _caller(self, authorization: str) -> Caller:
        scheme, _, key = authorization.strip().partition(" ")
        key = key.strip() if scheme.lower() == "bearer" else ""
        if key and hmac.compare_digest(key.encode(), self._admin_key):
            return Caller(None)
        # It is looked up each time, so that a revoked key stops at once in every process.
        if key.startswith(PREFIX) and (found := await asyncio.to_thread(self._keys.find, key)):
            return Caller(found.user, found.spaces)
        problem = (
            Phrase("The key is not known, or was revoked.")
            if key
            else Phrase("Send a key, as `Authorization: Bearer KEY`.")
        )
        raise HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})


def _preferred(accept_language: str) -> Language:
    """Chinese if the header ranks it above English. Of two that weigh the same, the earlier wins."""
    best, wanted = 0.0, "en"
    for entry in accept_language.lower().replace(" ", "").split(","):
        tag, _, weight = entry.partition(";q=")
        with suppress(ValueError):
            if (language := tag.partition("-")[0]) in ("en", "zh") and float(weight or 1) > best:
                best, wanted = float(weight or 1), language
    return "zh" if wanted == "zh" else "en"


def _named_user(query: bytes) -> str | None:
    """Bytes that are not UTF-8 are refused: read leniently, two different ids would become one."""
    try:
        named = [value for name, value in parse_qsl(query.decode("ascii"), True, errors="strict") if name == "user"]
    except ValueError:
        raise HTTPException(400, Phrase("The query string must be percent-encoded UTF-8.")) from None
    if len(named) > 1:
        raise HTTPException(400, Phrase("The query string names `user` more than once."))
    return named[0] if named else None
