"""A token bucket for each user, which all servers draw on."""

from jiyi.store.redis import NOW, Redis

_TAKE = f"""{NOW}
local most = tonumber(ARGV[1])
local left, at = unpack(redis.call('HMGET', KEYS[1], 'left', 'at'))
left = math.min((left or most) + math.max(now - (at or now), 0) * most / 60000, most)
if left >= 1 then
  redis.call('HSET', KEYS[1], 'left', left - 1, 'at', now)
  redis.call('PEXPIRE', KEYS[1], 60000)
end
return tostring(left)
"""


def take(redis: Redis, user: str, per_minute: int) -> float:
    """Take a token if there is a whole one. Return how many there were."""
    return float(redis.run(_TAKE, [redis.key("rate", user)], per_minute))
