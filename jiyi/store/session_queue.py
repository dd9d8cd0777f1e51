"""The queue in which a session's turns wait, whichever process takes them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import bindparam, delete, insert, select, update

from jiyi.store.columns import digest
from jiyi.store.database import Database
from jiyi.store.schema import session_queue
from jiyi.store.transaction import Result, Transaction
from jiyi.store.users import Owner

_c = session_queue.c
_FURTHEST = timedelta(minutes=1)
"""An entry that expires further ahead than this was taken before the clock went back, and has not been renewed."""
_LAST = 2**62
_IS_LIVE = (_c.expires > bindparam("now")) & (_c.expires < bindparam("furthest"))
_AHEAD = select(_c.id).where(_c.line == bindparam("line"), _c.id < bindparam("entry"), _IS_LIVE).limit(1)
_INSERT = insert(session_queue)
_RENEW = update(session_queue).where(_c.id == bindparam("entry"))
_DELETE = delete(session_queue).where(_c.id == bindparam("entry"))
_SWEEP = delete(session_queue).where(_c.expires < bindparam("before"))
_ALARMS = "alarms"
"""The queue in which a server that has lost Redis keeps an entry. A session's is a digest."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A turn's place in its session's queue."""

    queue: str
    number: int


class QueueTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def join(self, owner: Owner, session: str, now: datetime, expires: datetime) -> tuple[Entry, bool]:
        """Join the session's queue. Return the entry, and whether it is first.

        If the reply is lost it joins twice, and waits for the first entry to expire, as for a killed process's.
        """
        queue = digest(owner.key + session)
        with self._database.write(durable=False, brief=True) as connection:
            connection.lock(queue)  # So a lower number is never committed after a higher one.
            ahead = _ahead(connection, Entry(queue, _LAST), now)
            joined = connection.execute(_INSERT, {"line": queue, "expires": expires})
        return Entry(queue, joined.inserted_id or 0), not ahead.rows

    def is_first(self, entry: Entry, now: datetime) -> bool:
        with self._database.read(brief=True) as connection:
            return not _ahead(connection, entry, now).rows

    def is_busy(self, owner: Owner, session: str, now: datetime) -> bool:
        """Whether a turn that joined now would have to wait."""
        return not self.is_first(Entry(digest(owner.key + session), _LAST), now)

    def leave(self, entry: Entry) -> None:
        with self._database.write(durable=False, brief=True) as connection:
            connection.execute(_DELETE, {"entry": entry.number})

    def renew(self, held: Iterable[Entry], expires: datetime) -> None:
        with self._database.write(durable=False) as connection:
            for entry in held:
                connection.execute(_RENEW, {"entry": entry.number, "expires": expires})

    def raise_alarm(self, expires: datetime) -> Entry:
        """Tell the servers that use Redis to use this table too, until the entry leaves."""
        with self._database.write(durable=False, brief=True) as connection:
            raised = connection.execute(_INSERT, {"line": _ALARMS, "expires": expires})
        return Entry(_ALARMS, raised.inserted_id or 0)

    def has_alarm(self, now: datetime) -> bool:
        return not self.is_first(Entry(_ALARMS, _LAST), now)

    def sweep(self, before: datetime) -> None:
        """Drop what killed processes left."""
        with self._database.write(durable=False) as connection:
            connection.execute(_SWEEP, {"before": before})


def _ahead(connection: Transaction, entry: Entry, now: datetime) -> Result:
    values = {"line": entry.queue, "entry": entry.number, "now": now, "furthest": now + _FURTHEST}
    return connection.execute(_AHEAD, values)
