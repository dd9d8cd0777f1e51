"""What imports and exports need of the store: receipts, and a user's rows in bulk."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, func, insert, select, update

from jiyi.records import Trace
from jiyi.store.columns import digest_number
from jiyi.store.schema import facts, messages, receipts, sessions, traces
from jiyi.store.transaction import Row, Statement, UserTable, owned

_PAGE = 200
_HAS = select(receipts.c.digest).where(owned(receipts), receipts.c.digest == bindparam("digest"))
_NOTE = insert(receipts)
_FACT_COUNT = select(func.count()).select_from(facts).where(owned(facts))
_EARLIEST = (
    select(func.min(messages.c.at)).where(owned(messages)),
    select(func.min(facts.c.since)).where(owned(facts)),
)
_EARLIEST_SAID = _EARLIEST[0].where(messages.c.role != "document")
_MESSAGE_NUMBERS = (
    select(messages.c.id)
    .where(owned(messages), messages.c.id > bindparam("after"))
    .order_by(messages.c.id)
    .limit(_PAGE)
)
_TRACES = (
    select(traces.c.id, sessions.c.name, traces.c.at, traces.c.message_id, traces.c.details)
    .join(sessions, sessions.c.id == traces.c.session_id)
    .where(owned(traces), traces.c.id > bindparam("after"))
    .order_by(traces.c.id)
    .limit(_PAGE)
)
_THIS_TRACE = (owned(traces), traces.c.id == bindparam("trace"))
_DETAILS = select(traces.c.details).where(*_THIS_TRACE)
_SET_DETAILS = update(traces).where(*_THIS_TRACE)


def receipt(*parts: Any) -> int:
    """A one-way digest of whatever identifies something that is imported."""
    return digest_number(json.dumps(parts, default=str))


class Transfers(UserTable):
    import_id: int | None = None
    """The import to which this transaction's receipts belong."""

    def has(self, number: int) -> bool:
        return self._run(_HAS, digest=number).first() is not None

    def note(self, number: int) -> bool:
        """Keep a receipt. Return whether it is new."""
        if self.has(number):
            return False
        self._add(_NOTE, digest=number, import_id=self.import_id)
        return True

    def fact_count(self) -> int:
        return self._run(_FACT_COUNT).scalar() or 0

    def earliest(self) -> datetime | None:
        """The time of the oldest message or fact."""
        return min(filter(None, (self._run(statement).scalar() for statement in _EARLIEST)), default=None)

    def earliest_message(self) -> datetime | None:
        """The time of the oldest message of any conversation."""
        return self._run(_EARLIEST_SAID).scalar()

    def message_numbers(self) -> Iterator[int]:
        return (row[0] for row in self._pages(_MESSAGE_NUMBERS))

    def traces(self) -> Iterator[Trace]:
        """The oldest first."""
        return (Trace(name, at, f"m{message}", details) for _, name, at, message, details in self._pages(_TRACES))

    def trace_numbers(self) -> Iterator[tuple[int, str, datetime]]:
        """Each trace's number, its question's id and its time, the oldest first."""
        return ((number, f"m{message}", at) for number, _, at, message, _ in self._pages(_TRACES))

    def details(self, trace: int) -> dict[str, Any] | None:
        found: dict[str, Any] | None = self._run(_DETAILS, trace=trace).scalar()
        return found

    def set_details(self, trace: int, details: dict[str, Any]) -> None:
        self._run(_SET_DETAILS, trace=trace, details=details)

    def _pages(self, statement: Statement) -> Iterator[Row]:
        after = 0
        while page := self._run(statement, after=after).all():
            yield from page
            after = page[-1][0]
