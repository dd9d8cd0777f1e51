"""A user's traces."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from jiyi.records import Trace
from jiyi.store.messages import message_number
from jiyi.store.schema import sessions, traces
from jiyi.store.scope import UserTable, listed, owned
from jiyi.store.sessions import Session

_c = traces.c
_LATEST = (
    select(sessions.c.name, _c.at, _c.message_id, _c.details)
    .join(sessions, sessions.c.id == _c.session_id)
    .where(owned(traces))
    .order_by(_c.id.desc())
    .limit(bindparam("limit"))
)
_LATEST_IN_SESSION = _LATEST.where(_c.session_id == bindparam("session"))
_DETAILS = select(_c.id, _c.details).where(owned(traces))
_INSERT = insert(traces)
_UPDATE = update(traces).where(owned(traces), _c.id == bindparam("trace"))
_DELETE = delete(traces).where(owned(traces), listed(_c.message_id))


class Traces(UserTable):
    def add(self, session: Session, message_id: str, at: datetime, details: dict[str, Any]) -> None:
        self._insert(_INSERT, session_id=session.id, message_id=message_number(message_id), at=at, details=details)

    def latest(self, limit: int, session: Session | None = None) -> list[Trace]:
        """The newest first."""
        rows = self._run(_LATEST_IN_SESSION if session else _LATEST, limit=limit, session=session and session.id)
        return [Trace(name, at, f"m{message}", details) for name, at, message, details in rows]

    def reword(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        for number, details in self._run(_DETAILS).all():
            if (changed := change(details)) != details:
                self._run(_UPDATE, trace=number, details=changed)

    def delete_for(self, message_ids: Iterable[str]) -> None:
        self._run_for(_DELETE, map(message_number, message_ids))
