"""Long lists, a page at a time. Each row comes with its place, after which the next page starts."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import BigInteger, bindparam, func, select, tuple_

from jiyi.records import Message, Trace
from jiyi.store.messages import Messages, Session
from jiyi.store.plans import PlanRow, Plans
from jiyi.store.schema import messages, plans, sessions, traces
from jiyi.store.search_data import SEARCHABLE
from jiyi.store.transaction import UserTable, owned

Position = tuple[int, int]
FIRST: Position = (0, 0)
LAST: Position = (2**62, 2**62)

_TITLE_CHARACTERS = 80
_m, _s, _t = messages.c, sessions.c, traces.c
_MAJOR, _MINOR, _LIMIT = (bindparam(name, type_=BigInteger) for name in ("major", "minor", "limit"))
_PLACE = tuple_(_MAJOR, _MINOR)

_LAST_SAID = (
    select(_m.at)
    .where(owned(messages), _m.session_id == _s.id)
    .order_by(_m.round.desc(), _m.id.desc())
    .limit(1)
    .scalar_subquery()
)
_SESSIONS = select(_s.id, _s.name, _s.title, _s.rounds, _LAST_SAID).where(owned(sessions), _s.name.is_not(None))
_IN_SESSION = (owned(messages), _m.session_id == bindparam("session"))
_OPENING = select(func.substr(_m.text, 1, _TITLE_CHARACTERS)).where(*_IN_SESSION).order_by(_m.round, _m.id).limit(1)
_SPOKEN = select(_m.id, _m.text).where(*_IN_SESSION, SEARCHABLE).order_by(_m.round, _m.id)
_PLACES = select(_m.round, _m.id).where(*_IN_SESSION).limit(_LIMIT)
_LATER = _PLACES.where(_m.round >= _MAJOR, tuple_(_m.round, _m.id) > _PLACE).order_by(_m.round, _m.id)
_EARLIER = _PLACES.where(_m.round <= _MAJOR, tuple_(_m.round, _m.id) < _PLACE).order_by(_m.round.desc(), _m.id.desc())
_TRACES = (
    select(_t.id, _s.name, _t.at, _t.message_id, _t.details)
    .join(sessions, _s.id == _t.session_id)
    .where(owned(traces), _t.id < _MAJOR)
    .order_by(_t.id.desc())
    .limit(_LIMIT)
)
_PLANS = select(plans.c.id).where(owned(plans), plans.c.id < _MAJOR).order_by(plans.c.id.desc()).limit(_LIMIT)
_SESSION_PLANS = _PLANS.where(plans.c.session_id == bindparam("session"))
_SESSION_TRACES = _TRACES.where(_t.session_id == bindparam("session"))


@dataclass(frozen=True, slots=True)
class SessionEntry:
    id: str
    title: str
    """The one that it was given, or else how its first message begins."""
    rounds: int
    at: datetime | None
    """The time of its last message."""


class Pages(UserTable):
    def sessions(self, after: Position) -> list[tuple[Position, SessionEntry]]:
        """By the time of the last message, the latest first. A place ends in the session's number.

        Each has only a title that it was given: `opening` costs a query.
        """
        placed = (
            ((max(round(at.timestamp() * 1e6), 0) if at else 0, number), SessionEntry(name, title or "", rounds, at))
            for number, name, title, rounds, at in self._run(_SESSIONS)
        )
        return sorted((pair for pair in placed if pair[0] < after), key=lambda pair: pair[0], reverse=True)

    def opening(self, session: int) -> str:
        return self._run(_OPENING, session=session).scalar() or ""

    def spoken(self, session: int) -> list[tuple[str, str]]:
        """The id and the text of each message that a search may find."""
        return [(f"m{number}", text) for number, text in self._run(_SPOKEN, session=session)]

    def messages(
        self, session: Session, after: Position, limit: int, *, newest: bool
    ) -> list[tuple[Position, Message]]:
        statement = _EARLIER if newest else _LATER
        places = self._run(statement, session=session.id, major=after[0], minor=after[1], limit=limit).all()
        found = Messages(self._connection, self._user_id).get(f"m{number}" for _, number in places)
        return [((round_number, number), found[f"m{number}"]) for round_number, number in places]

    def plans(self, session: Session | None, after: Position, limit: int) -> list[tuple[Position, PlanRow]]:
        """The newest first."""
        statement = _SESSION_PLANS if session else _PLANS
        numbers = self._run(statement, session=session and session.id, major=after[0], limit=limit).all()
        table = Plans(self._connection, self._user_id)
        return [((number, 0), row) for (number,) in numbers if (row := table.get(number))]

    def traces(self, session: Session | None, after: Position, limit: int) -> list[tuple[Position, Trace]]:
        """The newest first."""
        statement = _SESSION_TRACES if session else _TRACES
        rows = self._run(statement, session=session and session.id, major=after[0], limit=limit)
        return [((number, 0), Trace(name, at, f"m{message}", details)) for number, name, at, message, details in rows]
