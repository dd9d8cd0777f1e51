"""What the processes on a store share through Redis: windows, session queues and rates. None of it is the truth."""

import hmac
import logging
import time
from collections.abc import Sequence
from typing import Any

from jiyi.errors import InputError, StoreError
from jiyi.forks import cached_property, renewed_in_child
from jiyi.store.database import Database
from jiyi.store.identity import identity_of
from jiyi.text.catalogue import Phrase, system_reason

log = logging.getLogger("jiyi")

TIMEOUT = 0.5
"""Seconds for which a reply is awaited, unless the URL says otherwise."""
REST = 5.0
"""Seconds after a failure in which Redis is left alone, so that one caller waits for it and not each."""

NOW = "local time = redis.call('TIME') local now = time[1] * 1000 + math.floor(time[2] / 1000)"
"""Lua for the milliseconds on Redis's own clock, which is the one that all servers agree on."""

_FORMAT = 1
"""It is part of each key, so that a later version never reads what this one wrote."""
_CHECK = "return redis.call('SET', KEYS[1], '', 'PX', 1)"


class Redis:
    def __init__(self, url: str, database: Database) -> None:
        """Nothing is touched yet."""
        self._url, self._database = url, database
        self._rests_until: float | None = None
        """None while it answers."""
        self._renew()
        renewed_in_child(self, Redis._renew)
        given = self._pool.connection_kwargs
        self._password = given.get("password")
        place = given.get("path") or f"{given['host']}:{given.get('port', 6379)}"
        self.name = f"{place}/{given['db']}" if given.get("db") else place
        """Where it is, fit to be shown: it holds no password."""

    def _renew(self) -> None:
        try:
            import redis
        except ImportError:
            raise InputError(Phrase('JIYI_REDIS_URL needs the redis extra: pip install "jiyi[redis]"')) from None
        waits = {"socket_timeout": TIMEOUT, "socket_connect_timeout": TIMEOUT}
        try:
            self._pool = redis.ConnectionPool.from_url(self._url, protocol=2, max_connections=10_000, **waits)
            self._pool.make_connection()  # It only reads the parameters.
        except (TypeError, ValueError, redis.RedisError):
            raise InputError(Phrase("JIYI_REDIS_URL has a parameter that Redis's client does not take.")) from None
        self._client = redis.Redis(connection_pool=self._pool)

    def key(self, kind: str, *names: object) -> str:
        """Without the store, nobody can tell whose it is, even by guessing. Ask first outside any transaction."""
        return f"jiyi:{kind}:{hmac.digest(self._secret, ascii((_FORMAT, names)).encode(), 'sha256')[:16].hex()}"

    @cached_property
    def _secret(self) -> bytes:
        return identity_of(self._database).encode()

    @property
    def knows_store(self) -> bool:
        """Whether `key` can do without a transaction of its own."""
        return "_secret" in vars(self)

    def run(self, script: str, keys: Sequence[str], *values: str | float, insist: bool = False) -> Any:
        """Run Lua in one round trip, or raise `StoreError`. Soon after a failure it is tried only if you `insist`."""
        from redis import RedisError

        if self._rests_until and not insist:
            if time.monotonic() < self._rests_until:
                raise self._error(Phrase("it has just failed"))
            self._rests_until = time.monotonic() + REST
        try:
            reply = self._client.eval(script, len(keys), *keys, *values)
        except (RedisError, OSError) as error:
            failure = self._error(self._reason(error))
            was_up, self._rests_until = self._rests_until is None, time.monotonic() + REST
            if was_up and script is not _CHECK:
                log.warning(Phrase("{failure} Turns go on without it until it is back.", failure=failure))
            raise failure from None
        self._rests_until = None
        return reply

    def check(self) -> None:
        """Raise unless it runs a script that writes."""
        self.run(_CHECK, ["jiyi:check"], insist=True)

    def close(self) -> None:
        self._pool.disconnect(inuse_connections=False)

    def _reason(self, error: Exception) -> str:
        import redis

        if isinstance(error, redis.AuthenticationError):
            return Phrase("it refuses the name or the password in JIYI_REDIS_URL")
        if isinstance(error, redis.TimeoutError):
            return Phrase("it does not answer in time")
        if isinstance(error, redis.ConnectionError) and isinstance(error.__context__, OSError):
            error = error.__context__
        said = system_reason(error)  # A server that does not know a command quotes it, arguments and all.
        said = said.partition(", with args")[0].replace(self._password or "\0", "***")[:200].rstrip(". ")
        return Phrase("{said}. Check the URL, and that the server is running", said=said)

    def _error(self, reason: str) -> StoreError:
        return StoreError(Phrase("Redis at {redis} cannot be used: {reason}.", redis=self.name, reason=reason))
