"""Copies of the last rounds of live sessions.

A copy is stamped with its user's epoch and its session's last message, and is used only while the database has the
same two. So a Redis that has missed a write or an erasure costs a read of the database, and never shows old text.
"""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from jiyi.errors import StoreError
from jiyi.forks import Lock
from jiyi.records import Message, ToolCall
from jiyi.store.messages import Session, message_number
from jiyi.store.redis import NOW, Redis
from jiyi.store.transaction import batches
from jiyi.store.users import Owner, UserRows
from jiyi.text import clean

MINUTES = 15
"""How long a copy outlives its session's last message."""

_MOST_BYTES = 256 * 1024

# Each user has an index of their copies, and the epoch of their last erasure, which keeps out a copy that was read
# before it. The index expires no sooner than any copy in it.
_COMMON = f"""{NOW}
local life = {MINUTES * 60_000}
local function keep(copy, index, stamp, first, lines)
  if #lines > {_MOST_BYTES} then return redis.call('DEL', copy) end
  redis.call('ZADD', index, now + life, copy)
  redis.call('ZREMRANGEBYSCORE', index, 0, now - 1000)
  redis.call('HSET', copy, 'stamp', stamp, 'first', first, 'lines', lines)
  redis.call('PEXPIRE', copy, life)
  redis.call('PEXPIRE', index, life)
end
"""
_READ = """
if redis.call('HGET', KEYS[1], 'stamp') == ARGV[1] then return redis.call('HMGET', KEYS[1], 'first', 'lines') end
"""
_FILL = f"""{_COMMON}
if tonumber(ARGV[1]) >= tonumber(redis.call('GET', KEYS[3]) or 0) then keep(KEYS[1], KEYS[2], unpack(ARGV, 2)) end
"""
_EXTEND = f"""{_COMMON}
local stamp, first, lines = unpack(redis.call('HMGET', KEYS[1], 'stamp', 'first', 'lines'))
if stamp == ARGV[1] then keep(KEYS[1], KEYS[2], ARGV[2], first, lines .. ARGV[3]) else redis.call('DEL', KEYS[1]) end
"""
_DROP = f"""{_COMMON}
for n, epoch in ipairs(ARGV) do
  local index, erased = KEYS[2 * n - 1], KEYS[2 * n]
  for _, copy in ipairs(redis.call('ZRANGE', index, 0, -1)) do redis.call('DEL', copy) end
  redis.call('DEL', index)
  redis.call('SET', erased, math.max(epoch, redis.call('GET', erased) or 0), 'PX', life)
end
"""


class Windows:
    def __init__(self, redis: Redis) -> None:
        self._redis, self._lock = redis, Lock()
        self._owed: dict[str, tuple[int, float]] = {}
        """By an owner's key, the epoch of an erasure that has not reached Redis, and when its copies expire anyway."""

    def rounds(self, rows: UserRows, session: Session, first: int, last: int) -> list[Message]:
        """As `rows.messages.rounds`, where `last` is the session's. What is read from the database is copied."""
        if not self._redis.knows_store:
            return rows.messages.rounds(session, first, last)
        keys, stamp = self._keys(rows.owner, session), _stamp(rows, session.last_message)
        with suppress(StoreError, ValueError, TypeError):  # What cannot be read is not there.
            start, lines = self._redis.run(_READ, keys[:1], stamp)
            if 2 * first - last <= int(start) <= first:  # One that has grown to twice the size is made anew.
                return _messages(lines, session, first)
        messages = rows.messages.rounds(session, first, last)
        with suppress(StoreError):
            self._redis.run(_FILL, keys, rows.epoch, stamp, first, _lines(messages))
        return messages

    def extend(self, rows: UserRows) -> None:
        """After a commit, add its messages to their session's copy, if that was current. An import's are left out."""
        added = rows.messages.added
        if len({session.id for session, _ in added}) == 1:
            session, last = added[0][0], message_number(added[-1][1].id)
            stamps, lines = (_stamp(rows, session.last_message), _stamp(rows, last)), _lines(one for _, one in added)
            with suppress(StoreError):
                self._redis.run(_EXTEND, self._keys(rows.owner, session), *stamps, lines)

    def owe(self, owner: Owner, epoch: int) -> None:
        """Note that the user's copies must go."""
        with self._lock:
            epoch = max(epoch, self._owed.get(owner.key, (0, 0))[0])
            self._owed[owner.key] = epoch, time.monotonic() + MINUTES * 60

    @property
    def are_owed(self) -> bool:
        return bool(self._owed)

    def drop_owed(self, *, insist: bool = True) -> None:
        """Drop those copies, or raise and leave them owed."""
        with self._lock:
            owed = self._owed = {user: debt for user, debt in self._owed.items() if debt[1] > time.monotonic()}
            debts = list(owed.items())
        for batch in batches(debts):
            keys = [self._redis.key(kind, user) for user, _ in batch for kind in ("windows", "erased")]
            self._redis.run(_DROP, keys, *(epoch for _, (epoch, _) in batch), insist=insist)
            with self._lock:
                for user, debt in batch:
                    if self._owed.get(user) is debt:
                        del self._owed[user]

    def try_again(self) -> None:
        """The same without a word, for an erasure whose failure has been told."""
        with suppress(StoreError):
            self.drop_owed(insist=False)

    def _keys(self, owner: Owner, session: Session) -> list[str]:
        key, user = self._redis.key, owner.key
        return [key("window", user, session.id), key("windows", user), key("erased", user)]


def _stamp(rows: UserRows, last_message: int) -> str:
    return f"{rows.epoch} {last_message}"


def _lines(messages: Iterable[Message]) -> str:
    """A line of JSON for each, which holds what the database would give back."""
    lines = []
    for one in messages:
        texts = [text and clean(text) for text in (one.text, one.name, one.tool_call_id)]
        calls = [(call.id, call.name, call.args) for call in one.tool_calls]
        fields = [one.round, one.id, one.role, one.at.isoformat(), *texts, calls, one.metadata or {}]
        lines.append(clean(json.dumps(fields, ensure_ascii=False, default=str)) + "\n")
    return "".join(lines)


def _messages(lines: bytes, session: Session, first: int) -> list[Message]:
    """In the database's order: an answer that came late follows its own question."""
    each = json.loads(b"[%s]" % lines.rstrip().replace(b"\n", b","))
    messages = []
    for number, id, role, at, text, name, call_id, calls, metadata in sorted(each, key=lambda fields: fields[0]):
        if first <= number <= session.rounds:
            made, when = tuple(ToolCall(*call) for call in calls), datetime.fromisoformat(at)
            messages.append(Message(role, text, when, name, made, call_id, id, session.name or "", number, metadata))
    return messages
