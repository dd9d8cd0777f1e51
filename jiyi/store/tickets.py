"""The line in which a session's turns wait, whichever process takes them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import bindparam, delete, insert, select, update

from jiyi.store.columns import digest
from jiyi.store.database import Database, retried
from jiyi.store.schema import tickets
from jiyi.store.transaction import Transaction
from jiyi.store.users import Owner, rows_to_change

_c = tickets.c
_FURTHEST = timedelta(minutes=1)
"""A ticket that expires further ahead than this was taken before the clock went back, and has not been renewed."""
_IS_LIVE = (_c.expires > bindparam("now")) & (_c.expires < bindparam("furthest"))
_AHEAD = select(_c.id).where(_c.line == bindparam("line"), _c.id < bindparam("ticket"), _IS_LIVE).limit(1)
_INSERT = insert(tickets)
_RENEW = update(tickets).where(_c.id == bindparam("ticket"))
_DELETE = delete(tickets).where(_c.id == bindparam("ticket"))
_SWEEP = delete(tickets).where(_c.expires < bindparam("before"))


@dataclass(frozen=True, slots=True)
class Ticket:
    line: str
    number: int


class Tickets:
    def __init__(self, database: Database) -> None:
        self._database = database

    @retried
    def take(self, owner: Owner, session: str, now: datetime, expires: datetime) -> tuple[Ticket, bool]:
        """Join the line. Return the ticket, and whether it is first."""
        line = digest(owner.key + session)
        # Writes to one user take turns, so a lower number is never committed after a higher one.
        with self._database.write(durable=False) as connection:
            rows_to_change(connection, owner, create=True)
            number = connection.execute(_INSERT, {"line": line, "expires": expires}).inserted_id or 0
            ticket = Ticket(line, number)
            return ticket, _is_first(connection, ticket, now)

    @retried
    def is_first(self, ticket: Ticket, now: datetime) -> bool:
        with self._database.read() as connection:
            return _is_first(connection, ticket, now)

    @retried
    def give_back(self, ticket: Ticket) -> None:
        with self._database.write(durable=False) as connection:
            connection.execute(_DELETE, {"ticket": ticket.number})

    def renew(self, held: Iterable[Ticket], expires: datetime) -> None:
        with self._database.write(durable=False) as connection:
            for ticket in held:
                connection.execute(_RENEW, {"ticket": ticket.number, "expires": expires})

    def sweep(self, before: datetime) -> None:
        """Drop what killed processes left."""
        with self._database.write(durable=False) as connection:
            connection.execute(_SWEEP, {"before": before})


def _is_first(connection: Transaction, ticket: Ticket, now: datetime) -> bool:
    values = {"line": ticket.line, "ticket": ticket.number, "now": now, "furthest": now + _FURTHEST}
    return not connection.execute(_AHEAD, values).first()
