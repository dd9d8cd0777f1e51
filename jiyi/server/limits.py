"""How much a caller may send, and how often."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from jiyi.store.columns import digest

BODY_BYTES = 8 * 2**20
UPLOAD_BYTES = 512 * 2**20


class Rates:
    """A token bucket for each user, which holds a minute's requests. It is used from the event loop alone."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute, self._clock = per_minute, clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def charge(self, user: str) -> None:
        if not self._per_minute:
            return
        who, now, rate = digest(user), self._clock(), self._per_minute / 60
        while self._buckets and next(iter(self._buckets.values()))[1] < now - 60:  # It is full again.
            self._buckets.popitem(last=False)
        left, then = self._buckets.get(who, (self._per_minute, now))
        left = min(left + (now - then) * rate, self._per_minute)
        if left < 1:
            wait = math.ceil((1 - left) / rate)
            message = f"A user may make {self._per_minute:,} requests a minute. Try again in {wait} s."
            raise HTTPException(429, message, {"Retry-After": str(wait)})
        self._buckets[who] = (left - 1, now)
        self._buckets.move_to_end(who)


def bounded(receive: Receive, declared: str, limit: int) -> Receive:
    """Refuse a body that is declared too large before any of it is read, and any other as it passes the limit."""
    refusal = HTTPException(413, f"The body is larger than {limit // 2**20} MB, the limit of this route.")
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
