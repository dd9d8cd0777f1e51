"""A user's sessions, with their summaries."""

from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import bindparam, insert, select, update

from jiyi.store.columns import digest
from jiyi.store.schema import sessions
from jiyi.store.scope import UserTable, owned


@dataclass(frozen=True, slots=True)
class Session:
    id: int
    name: str | None
    """None once forgotten. The row stays, so that a stale file cannot bring the session back."""
    rounds: int = 0
    last_message: int = 0
    summary: str = ""
    summarised: int = 0


_SELECT = select(*(sessions.c[field.name] for field in fields(Session))).where(owned(sessions))
_FIND = _SELECT.where(sessions.c.key == bindparam("key"))
_ALL = _SELECT.where(sessions.c.name.is_not(None)).order_by(sessions.c.last_message.desc())
_INSERT = insert(sessions)
_UPDATE = update(sessions).where(owned(sessions), sessions.c.id == bindparam("session"))


class Sessions(UserTable):
    def find(self, name: str) -> Session | None:
        """The session, forgotten or not, or None if the store has never held it."""
        row = self._run(_FIND, key=digest(name)).first()
        return Session(*row) if row else None

    def open(self, name: str) -> Session:
        """The session, which is made or revived if need be."""
        session = self.find(name)
        if session is None:
            empty = {"rounds": 0, "last_message": 0, "summary": "", "summarised": 0}
            return Session(self._insert(_INSERT, key=digest(name), name=name, **empty), name)
        if session.name is None:
            self.update(session, name=name)
            return Session(session.id, name)
        return session

    def all(self) -> list[Session]:
        """The most recently active first."""
        return [Session(*row) for row in self._run(_ALL)]

    def update(self, session: Session, **columns: Any) -> None:
        self._run(_UPDATE, session=session.id, **columns)

    def forget(self, session: Session) -> None:
        self.update(session, name=None, rounds=0, last_message=0, summary="", summarised=0)
