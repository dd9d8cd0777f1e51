"""The places of turns in their sessions' queues. A queue is a hash of its turns, each with a rank and a time."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field

from jiyi.store.redis import NOW, Redis
from jiyi.store.users import Owner

LEASE = 5.0
"""Seconds for which a place that is not claimed again holds up its session."""

_FIRST, _NEW = 0, -1

# The first key says since when Redis has been in use without a break. If that is lately, it may have lost places, so
# no turn comes first until the running ones have had the time to claim theirs again.
_CLAIM = f"""{NOW}
local lease, grace, ranks = tonumber(ARGV[1]), tonumber(ARGV[2]), {{}}
local since = math.min(redis.call('GET', KEYS[1]) or now, now)
redis.call('SET', KEYS[1], string.format('%d', since), 'PX', lease)
for n = 2, #KEYS do
  local token, rank, least, most = ARGV[2 * n - 1], tonumber(ARGV[2 * n]), math.huge, 0
  local places = redis.call('HGETALL', KEYS[n])
  for at = 1, #places, 2 do
    local its_rank, claimed = string.match(places[at + 1], '(%d+) (%d+)')
    if places[at] == token then rank = tonumber(its_rank)
    elseif math.abs(now - claimed) > lease then redis.call('HDEL', KEYS[n], places[at])
    else least, most = math.min(least, its_rank), math.max(most, its_rank) end
  end
  if rank == {_NEW} then rank = math.max(time[1] * 1000000 + time[2], most + 1) end
  if rank <= least and now - since >= grace then rank = {_FIRST} end
  redis.call('HSET', KEYS[n], token, string.format('%d %d', rank, now))
  redis.call('PEXPIRE', KEYS[n], lease)
  ranks[n - 1] = rank
end
return ranks
"""
_LEAVE = "for n, token in ipairs(ARGV) do redis.call('HDEL', KEYS[n], token) end"


@dataclass(eq=False, slots=True)
class Place:
    owner: Owner
    session: str
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    rank: int = _NEW
    """When it joined, by Redis's clock. It keeps that rank even if Redis loses it."""

    @property
    def has_rank(self) -> bool:
        return self.rank != _NEW

    @property
    def is_first(self) -> bool:
        return self.rank == _FIRST


class Places:
    def __init__(self, redis: Redis, grace: float) -> None:
        """After Redis has been emptied, running turns have `grace` seconds in which to claim their places again."""
        self._redis, self._times = redis, (int(LEASE * 1000), int(grace * 1000))

    def claim(self, places: Collection[Place], *, insist: bool = False) -> None:
        """Take these places or keep them, and note which have come first."""
        keys = [self._redis.key("since"), *map(self._key, places)]
        values: list[str | float] = [value for place in places for value in (place.token, place.rank)]
        for place, rank in zip(
            places, self._redis.run(_CLAIM, keys, *self._times, *values, insist=insist), strict=True
        ):
            if not place.is_first:
                place.rank = rank

    def leave(self, places: Collection[Place]) -> None:
        self._redis.run(_LEAVE, list(map(self._key, places)), *(place.token for place in places))

    def are_taken(self, owner: Owner, session: str) -> bool:
        return bool(self._redis.run("return redis.call('EXISTS', KEYS[1])", [self._key(Place(owner, session))]))

    def _key(self, place: Place) -> str:
        return self._redis.key("queue", place.owner.key, place.session)
