"""A user's archive: their sessions, their messages, and the trace of each turn."""

import json
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime, timedelta, timezone
from functools import cache
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    ScalarSelect,
    Text,
    bindparam,
    delete,
    func,
    insert,
    select,
    type_coerce,
    update,
)

from jiyi.records import DISCARDED, Document, Message, ToolCall, Trace
from jiyi.store.columns import digest, digest_number, row_number
from jiyi.store.schema import analyses, facts, fingerprints, messages, sessions, traces
from jiyi.store.search_data import SEARCHABLE, SearchData
from jiyi.store.transaction import Row, Transaction, UserTable, listed, owned

# Sessions, with their summaries


@dataclass(frozen=True, slots=True)
class Session:
    id: int
    name: str | None
    """None once forgotten. The row stays, so that a stale file cannot bring the session back."""
    rounds: int = 0
    last_message: int = 0
    summary: str = ""
    summarised: int = 0
    title: str | None = None


_SESSIONS = select(*(sessions.c[field.name] for field in fields(Session))).where(owned(sessions))
_FIND_SESSION = _SESSIONS.where(sessions.c.key == bindparam("key"))
_ALL_SESSIONS = _SESSIONS.where(sessions.c.name.is_not(None)).order_by(sessions.c.last_message.desc())
_ADD_SESSION = insert(sessions)
_UPDATE_SESSION = update(sessions).where(owned(sessions), sessions.c.id == bindparam("session"))
_DELETE_SESSION = delete(sessions).where(owned(sessions), sessions.c.id == bindparam("session"))
_ITS_FINGERPRINTS = (owned(fingerprints), fingerprints.c.session_id == bindparam("session"))
_ANY_FINGERPRINT = select(fingerprints.c.digest).where(*_ITS_FINGERPRINTS).limit(1)


def of_session(column: ColumnElement[int]) -> ScalarSelect[int]:
    """A column of the session whose `key` is given. A statement with this need not wait for the session's row."""
    return select(column).where(owned(sessions), sessions.c.key == bindparam("key")).correlate(None).scalar_subquery()


class Sessions(UserTable):
    def find(self, name: str) -> Session | None:
        """The session, forgotten or not, or None if the store has never held it."""
        row = self._run(_FIND_SESSION, key=digest(name)).first()
        return Session(*row) if row else None

    def named(self, names: Iterable[str]) -> list[Session]:
        """Those that `find` would, in one round trip."""
        results = [self._run(_FIND_SESSION, key=digest(name)) for name in names]
        return [Session(*row) for result in results for row in result]

    def open(self, name: str) -> Session:
        """The session, which is made or revived if need be."""
        session = self.find(name)
        if session is None:
            empty = {"rounds": 0, "last_message": 0, "summary": "", "summarised": 0}
            return Session(self._insert(_ADD_SESSION, key=digest(name), name=name, **empty), name)
        if session.name is None:
            self.update(session, name=name)
            return Session(session.id, name)
        return session

    def all(self) -> list[Session]:
        """The most recently active first."""
        return [Session(*row) for row in self._run(_ALL_SESSIONS)]

    def update(self, session: Session, **columns: Any) -> None:
        self._run(_UPDATE_SESSION, session=session.id, **columns)

    def forget(self, session: Session) -> None:
        self.update(session, name=None, rounds=0, last_message=0, summary="", summarised=0, title=None)

    def delete_unheard(self, session: Session) -> None:
        """Leave no row of an empty session, unless it has to know something that it was once told."""
        if self._run(_ANY_FINGERPRINT, session=session.id).first() is None:
            self._run(_DELETE_SESSION, session=session.id)


# Messages

_c = messages.c
_SELECT = (
    select(
        _c.id,
        _c.role,
        _c.text,
        _c.at,
        _c.utc_offset,
        _c.name,
        _c.tool_calls,
        _c.tool_call_id,
        sessions.c.name,
        _c.round,
        _c.metadata,
    )
    .join(sessions, sessions.c.id == _c.session_id)
    .where(owned(messages))
)
_BY_ID = _SELECT.where(listed(_c.id))
_SOURCES = _SELECT.add_columns(facts.c.id).where(owned(facts), facts.c.source == _c.id, listed(facts.c.id))
_AFTER = _SELECT.where(_c.id > bindparam("after")).order_by(_c.id).limit(bindparam("limit"))
_ANALYSED = (
    _AFTER.add_columns(analyses.c.data)
    .outerjoin(analyses, (analyses.c.message_id == _c.id) & (analyses.c.stamp == bindparam("stamp")))
    .where(SEARCHABLE)
)
_SEARCHABLE_IDS = (
    select(_c.id)
    .where(owned(messages), _c.id > bindparam("after"), SEARCHABLE)
    .order_by(_c.id)
    .limit(bindparam("limit"))
)
_CONTAINING = (
    _SELECT.where(SEARCHABLE, _c.text.ilike(bindparam("pattern"), escape="/"))
    .where(_c.at >= bindparam("since"), _c.at < bindparam("until"))
    .order_by(_c.at.desc(), _c.id.desc())
    .limit(bindparam("limit"))
)
_UNANALYSED = _ANALYSED.where(analyses.c.message_id.is_(None))
_ROUNDS = _SELECT.where(
    _c.session_id == bindparam("session"), _c.round.between(bindparam("first"), bindparam("last"))
).order_by(_c.round, _c.id)
_IN_NAMED = _SELECT.where(_c.session_id == of_session(sessions.c.id)).order_by(_c.round, _c.id)
_LAST_ROUNDS = _IN_NAMED.where(_c.round > of_session(sessions.c.rounds) - bindparam("count"))
_NAMED_ROUNDS = _IN_NAMED.where(_c.round.between(bindparam("first"), bindparam("last")))
_LAST_SESSION = (
    select(sessions.c.name)
    .join_from(messages, sessions, sessions.c.id == _c.session_id)
    .where(owned(messages), _c.at <= bindparam("until"), _c.session_id != bindparam("session"))
    .order_by(_c.at.desc(), _c.id.desc())
    .limit(1)
)
_SAID_BETWEEN = (
    select(_c.id, _c.session_id)
    .where(owned(messages), _c.role == "user", _c.at.between(bindparam("since"), bindparam("until")))
    .order_by(_c.at.desc(), _c.id.desc())
    .limit(bindparam("limit"))
)
_IN_PERIOD = (
    select(_c.id, _c.session_id, type_coerce(_c.metadata, Text))
    .where(owned(messages), _c.at >= bindparam("since"), _c.at < bindparam("until"))
    .order_by(_c.id)
)
_IN_SESSION_AND_PERIOD = _IN_PERIOD.where(_c.session_id == bindparam("session"))
_DOCUMENTS = (
    select(func.min(_c.id), func.count())
    .where(owned(messages), _c.role == "document")
    .group_by(_c.session_id)
    .order_by(func.min(_c.id).desc())
)
_FIRST_MOMENT, _LAST_MOMENT = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_INSERT = insert(messages)
_UPDATE = update(messages).where(owned(messages), _c.id == bindparam("message"))
_DELETE = delete(messages).where(owned(messages), listed(_c.id))
_HEARD = select(fingerprints.c.digest).where(*_ITS_FINGERPRINTS, fingerprints.c.digest == bindparam("digest"))
_UNHEAR = delete(fingerprints).where(*_ITS_FINGERPRINTS, fingerprints.c.digest == bindparam("digest"))
_HEAR = insert(fingerprints).from_select(
    ["user_id", "session_id", "digest"],
    select(*(bindparam(name, type_=BigInteger) for name in ("owner", "session", "digest"))).where(~_HEARD.exists()),
)
_PAGE = 1000
_ROW_BYTES = 500  # beside its text


class Copies:
    """Rows of one user's messages, which hold for one epoch. Threads may share them."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes, self.nbytes = most_bytes, 0
        self._rows: dict[int, Row] = {}

    def get(self, number: int) -> Row | None:
        return _unshared(row) if (row := self._rows.get(number)) else None

    def keep(self, rows: Iterable[Row]) -> None:
        """Once it is full, it starts afresh."""
        for row in rows:
            size = _ROW_BYTES + sys.getsizeof(row[2]) + (sys.getsizeof(str(row[6:])) if row[6] or row[10] else 0)
            if row[0] not in self._rows and size < self._most_bytes:
                if self.nbytes + size > self._most_bytes:
                    self._rows, self.nbytes = {}, 0
                self._rows[row[0]] = _unshared(row)
                self.nbytes += size


def _unshared(row: Row) -> Row:
    """A caller may change the arguments of tool calls, or the metadata."""
    return deepcopy(row) if row[6] or row[10] else row


class Messages(UserTable):
    def __init__(self, connection: Transaction, user_id: int) -> None:
        super().__init__(connection, user_id)
        self.added: list[tuple[Session, Message]] = []
        """What this transaction has stored, each with its session as it was before."""
        self._copies: Copies | None = None

    def use_copies(self, copies: Copies) -> None:
        """Only for a read. `get` then asks a server for no message that it, or the search index, has read before."""
        self._copies = copies if self._connection.is_remote else None

    def add(self, session: Session, round_number: int, message: Message) -> Message:
        """Store a message, and return it with its id."""
        number = self._insert(
            _INSERT,
            session_id=session.id,
            round=round_number,
            role=message.role,
            at=message.at,
            utc_offset=int((message.at.utcoffset() or timedelta()).total_seconds()),
            tool_call_id=message.tool_call_id,
            **_wording(message),
        )
        if message.role == "user":
            self.add_fingerprint(session, message.text)
        stored = replace(message, id=f"m{number}", session=session.name or "", round=round_number)
        self.added.append((session, stored))
        return stored

    def reserve(self, count: int) -> None:
        """So many are about to be added."""
        self._connection.reserve(messages, count)

    def add_fingerprint(self, session: Session, text: str) -> None:
        self._run(_HEAR, session=session.id, digest=digest_number(text))

    def delete_fingerprint(self, session: Session, text: str) -> None:
        self._run(_UNHEAR, session=session.id, digest=digest_number(text))

    def has_fingerprint(self, session: Session, text: str) -> bool:
        """Whether the user ever said this in the session, even if it has been forgotten since."""
        return self._run(_HEARD, session=session.id, digest=digest_number(text)).first() is not None

    def get(self, ids: Iterable[str]) -> dict[str, Message]:
        """Those of the messages that exist and are this user's."""
        numbers, copies = dict.fromkeys(filter(None, map(message_number, ids))), self._copies
        copied = {number: row for number in numbers if (row := copies.get(number))} if copies else {}
        rows = self._run_for(_BY_ID, (number for number in numbers if number not in copied))
        if copies:
            copies.keep(rows)
        return {message.id: message for message in map(_message, (*copied.values(), *rows))}

    def sources_of(self, ids: Iterable[str]) -> dict[str, Message]:
        """By its id, the message that each of these facts was taken from."""
        rows = self._run_for(_SOURCES, filter(None, (row_number(id, "f") for id in ids)))
        return {f"f{row[-1]}": _message(row[:-1]) for row in rows}

    def in_order(self, ids: Collection[str]) -> list[Message]:
        """The same as a list, in the order of the ids."""
        found = self.get(ids)
        return [found[id] for id in ids if id in found]

    def rounds(self, session: Session, first: int, last: int) -> list[Message]:
        """The messages of the rounds from `first` to `last`, both included. Rounds count from 1."""
        return [_message(row) for row in self._run(_ROUNDS, session=session.id, first=first, last=last).all()]

    def last_rounds(self, session_name: str, count: int) -> list[Message]:
        return [_message(row) for row in self._run(_LAST_ROUNDS, key=digest(session_name), count=count)]

    def round_of(self, message: Message) -> list[Message]:
        """The round that a stored message was put in, as it is now."""
        return self.rounds_in(message.session, message.round, message.round)

    def rounds_in(self, session_name: str, first: int, last: int) -> list[Message]:
        """As `rounds`, for a caller that has not read the session's row."""
        return [_message(row) for row in self._run(_NAMED_ROUNDS, key=digest(session_name), first=first, last=last)]

    def leading_to(self, stored: Iterable[Message]) -> list[list[Message]]:
        """For each message, its round and the one before."""
        results = [
            self._run(_NAMED_ROUNDS, key=digest(one.session), first=one.round - 1, last=one.round) for one in stored
        ]
        return [[_message(row) for row in result] for result in results]

    def after(self, message_id: str = "") -> Iterator[Message]:
        """Every message stored after that one, oldest first. They are read a page at a time."""
        after = message_number(message_id)
        while True:
            rows = self._run(_AFTER, after=after, limit=_PAGE).all()
            yield from map(_message, rows)
            if len(rows) < _PAGE:
                return
            after = rows[-1][0]

    def matching(
        self,
        session: Session | None,
        since: datetime | None,
        until: datetime | None,
        accepts: Callable[[dict[str, Any]], bool] | None,
    ) -> dict[str, int]:
        """By id, the session's number for each message of that time whose metadata is accepted. No text is read."""
        period = {"since": since or _FIRST_MOMENT, "until": until or _LAST_MOMENT}
        statement = _IN_SESSION_AND_PERIOD if session else _IN_PERIOD
        rows = self._run(statement, session=session and session.id, **period).all()
        if accepts:  # Many messages have the same metadata, so each is read once.
            accepted = {written for written in {row[2] for row in rows} if written and accepts(json.loads(written))}
            rows = [row for row in rows if row[2] in accepted]
        return {f"m{number}": session_number for number, session_number, _ in rows}

    def documents(self) -> list[Document]:
        """The newest first."""
        sizes = {f"m{first}": count for first, count in self._run(_DOCUMENTS)}
        return [Document(first.session, sizes[first.id], first.at, first.metadata) for first in self.in_order(sizes)]

    def containing(self, text: str, since: datetime | None, until: datetime | None, limit: int) -> list[Message]:
        """The latest searchable messages of that time that hold the text, whatever the case of its ASCII letters."""
        since, until = since or _FIRST_MOMENT, until or _LAST_MOMENT
        escaped = text.replace("/", "//").replace("%", "/%").replace("_", "/_")
        rows = self._run(_CONTAINING, pattern=f"%{escaped}%", since=since, until=until, limit=limit)
        return [_message(row) for row in rows]

    def analysed(self, stamp: int, after: str, limit: int) -> list[tuple[Message, bytes | None]]:
        """The next searchable messages after that one, each with its stored analysis."""
        rows = self._run(_ANALYSED, stamp=stamp, after=message_number(after), limit=limit)
        if self._copies:
            self._copies.keep(row[:-1] for row in rows)
        return [(_message(row[:-1]), row[-1]) for row in rows]

    def last_session(self, before: datetime, other_than: Session | None) -> str | None:
        """The name of the session that holds the last message up to that time."""
        return self._run(_LAST_SESSION, until=before, session=other_than.id if other_than else 0).scalar()

    def said_between(self, since: datetime, until: datetime, limit: int) -> dict[str, int]:
        """By id, the session's number for each of the user's own last messages of that time, in the order said."""
        rows = self._run(_SAID_BETWEEN, since=since, until=until, limit=limit).all()
        return {f"m{number}": session_number for number, session_number in reversed(rows)}

    def searchable_ids(self, after: str, limit: int) -> list[str]:
        return [f"m{row[0]}" for row in self._run(_SEARCHABLE_IDS, after=message_number(after), limit=limit)]

    def unanalysed(self, stamp: int, after: str, limit: int) -> list[Message]:
        rows = self._run(_UNANALYSED, stamp=stamp, after=message_number(after), limit=limit)
        return [_message(row[:-1]) for row in rows]

    def reword(self, message: Message) -> None:
        SearchData(self._connection, self._user_id).delete([message.id])
        self._run(_UPDATE, message=message_number(message.id), **_wording(message))

    def set_discarded(self, id: str, is_discarded: bool) -> None:
        self._run(_UPDATE, message=message_number(id), tool_call_id=DISCARDED if is_discarded else None)

    def delete(self, ids: Iterable[str]) -> None:
        ids = list(ids)
        SearchData(self._connection, self._user_id).delete(ids)
        self._run_for(_DELETE, map(message_number, ids))


def message_number(message_id: str) -> int:
    """Numbers rise in the order in which messages were stored."""
    return row_number(message_id, "m")


def _wording(message: Message) -> dict[str, Any]:
    calls = [{"id": call.id, "name": call.name, "args": call.args} for call in message.tool_calls]
    return {
        "text": message.text,
        "name": message.name,
        "tool_calls": calls or None,
        "metadata": message.metadata or None,
    }


@cache
def _zone(seconds: int) -> timezone:
    return timezone(timedelta(seconds=seconds))


def _message(row: Row) -> Message:
    number, role, text, at, offset, name, calls, call_id, session, round_number, metadata = row
    tool_calls = tuple(ToolCall(**call) for call in calls) if calls else ()
    at = at.astimezone(_zone(offset))
    return Message(role, text, at, name, tool_calls, call_id, f"m{number}", session, round_number, metadata or {})


# Traces

_t = traces.c
_LATEST = (
    select(sessions.c.name, _t.at, _t.message_id, _t.details)
    .join(sessions, sessions.c.id == _t.session_id)
    .where(owned(traces))
    .order_by(_t.id.desc())
    .limit(bindparam("limit"))
)
_LATEST_IN_SESSION = _LATEST.where(_t.session_id == bindparam("session"))
_DETAILS = select(_t.id, _t.details).where(owned(traces))
_DETAILS_OF = _DETAILS.where(_t.message_id == bindparam("message")).order_by(_t.id.desc()).limit(1)
_ADD_TRACE = insert(traces)
_UPDATE_TRACE = update(traces).where(owned(traces), _t.id == bindparam("trace"))
_DELETE_TRACES = delete(traces).where(owned(traces), listed(_t.message_id))


class Traces(UserTable):
    def add(self, session: Session, message_id: str, at: datetime, details: dict[str, Any]) -> None:
        self._add(_ADD_TRACE, session_id=session.id, message_id=message_number(message_id), at=at, details=details)

    def latest(self, limit: int, session: Session | None = None) -> list[Trace]:
        """The newest first."""
        rows = self._run(_LATEST_IN_SESSION if session else _LATEST, limit=limit, session=session and session.id)
        return [Trace(name, at, f"m{message}", details) for name, at, message, details in rows]

    def last(self, message_id: str) -> Row | None:
        """The number and the details of the last trace of a message's turn."""
        return self._run(_DETAILS_OF, message=message_number(message_id)).first()

    def extend(self, message_id: str, change: Callable[[dict[str, Any]], dict[str, Any]]) -> bool:
        """Change the last trace of a message's turn. Return whether it has one."""
        if found := self.last(message_id):
            self._run(_UPDATE_TRACE, trace=found[0], details=change(found[1]))
        return found is not None

    def reword(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        for number, details in self._run(_DETAILS).all():
            if (changed := change(details)) != details:
                self._run(_UPDATE_TRACE, trace=number, details=changed)

    def delete_for(self, message_ids: Iterable[str]) -> None:
        self._run_for(_DELETE_TRACES, map(message_number, message_ids))
