"""Tool calls and erasures that wait for a user's yes, and calls that have had it and are not yet reported."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from jiyi.store.columns import digest
from jiyi.store.messages import of_session
from jiyi.store.schema import pending_calls, sessions
from jiyi.store.transaction import UserTable, listed, owned
from jiyi.text import Language

ERASURE = "forget_from_memory"
"""The `name` of an erasure. It is that of memory's own tool, which no other tool may have."""


@dataclass(frozen=True, slots=True)
class Pending:
    id: int
    session_id: int
    message_id: int
    round: int
    language: Language
    name: str
    args: dict[str, Any]
    exact: bool
    until: datetime
    started: bool = False
    result: str | None = None
    asked: bool = False


_c = pending_calls.c
_ALL = select(*(_c[field.name] for field in fields(Pending))).where(owned(pending_calls)).order_by(_c.id)
_IN_SESSION = _ALL.where(_c.session_id == of_session(sessions.c.id))
_INSERT = insert(pending_calls)
_UPDATE = update(pending_calls).where(owned(pending_calls), _c.id == bindparam("call"))
_CLAIM = _UPDATE.where(_c.started == bindparam("was_started"))
_DELETE = delete(pending_calls).where(owned(pending_calls), listed(_c.id))


class PendingCalls(UserTable):
    def add(self, **columns: Any) -> Pending:
        return Pending(self._insert(_INSERT, started=False, asked=False, **columns), **columns)

    def mark_asked(self, calls: list[Pending], asked: bool = True) -> None:
        for call in calls:
            self._run(_UPDATE, call=call.id, asked=asked)

    def all(self) -> list[Pending]:
        return [Pending(*row) for row in self._run(_ALL)]

    def in_session(self, name: str) -> list[Pending]:
        return [Pending(*row) for row in self._run(_IN_SESSION, key=digest(name))]

    def claim(self, call: Pending) -> bool:
        """Mark it as started. Of all who try, one is told that it may run the call."""
        return self._run(_CLAIM, call=call.id, was_started=False, started=True).rowcount == 1

    def record(self, call: Pending, result: str) -> None:
        self._run(_UPDATE, call=call.id, result=result)

    def delete(self, calls: list[Pending]) -> None:
        self._run_for(_DELETE, (call.id for call in calls))
