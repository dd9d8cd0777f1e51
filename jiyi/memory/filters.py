"""Narrowing a search, a list or an erasure by date, session and metadata.

A filter picks messages. A fact is picked with the message that it came from.
"""

from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from jiyi.errors import InputError
from jiyi.memory.checks import checked_id, checked_metadata
from jiyi.records import Fact
from jiyi.store import UserRows
from jiyi.text.catalogue import Phrase

When = datetime | date | str
Where = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Filter:
    """All that it names must hold. One that names nothing is false."""

    since: datetime | None = None
    until: datetime | None = None
    """The first moment that is left out. Either time may lack a zone, and is then in the user's."""
    session: str | None = None
    where: Where | None = None

    def __bool__(self) -> bool:
        return any((self.since, self.until, self.session, self.where))

    def messages(self, rows: UserRows) -> dict[str, int]:
        """The ids of the messages that it picks, in the order stored, each with its session's number."""
        own = self.in_zone(rows.zone)
        session = rows.sessions.find(self.session) if self.session else None
        if self.session and not session:
            return {}
        return rows.messages.matching(session, own.since, own.until, self._accepts if self.where else None)

    def sessions(self, rows: UserRows) -> list[str]:
        """The sessions in which it picks a message, or all if it names nothing. The most recently active first."""
        picked = set(self.messages(rows).values()) if self else None
        return [one.name for one in rows.sessions.all() if one.name and (picked is None or one.id in picked)]

    def facts(self, facts: Iterable[Fact], messages: Container[str], zone: tzinfo) -> list[Fact]:
        """Those that came from the picked `messages`. One that came from no message has only its own date."""
        own = self.in_zone(zone)

        def is_picked(fact: Fact) -> bool:
            if fact.source or self.session or self.where:
                return bool(fact.source and fact.source in messages)
            return (own.since is None or own.since <= fact.since) and (own.until is None or fact.since < own.until)

        return [fact for fact in facts if is_picked(fact)]

    def ids(self, rows: UserRows, facts: Iterable[Fact]) -> list[str]:
        """Those of the messages that it picks, and of the given facts that it does."""
        messages = self.messages(rows)
        return [*messages, *(fact.id for fact in self.facts(facts, messages, rows.zone))]

    def in_zone(self, zone: tzinfo) -> "Filter":
        """The same, with that zone for a time that has none."""
        since, until = (at and at.replace(tzinfo=at.tzinfo or zone) for at in (self.since, self.until))
        if since and until and since > until:
            raise InputError(Phrase("since is later than until, so nothing can lie between them."))
        return replace(self, since=since, until=until)

    def _accepts(self, metadata: Mapping[str, Any]) -> bool:
        return all(name in metadata and _meets(metadata[name], value) for name, value in (self.where or {}).items())


NO_FILTER = Filter()


def read_filter(since: object = None, until: object = None, session: object = None, where: object = None) -> Filter:
    """Check a caller's arguments. A day counts whole, as `since` and as `until`."""
    wanted = None if where is None else checked_metadata(where, "where")
    if any(isinstance(one, dict | list) for value in (wanted or {}).values() for one in _listed(value)):
        raise InputError(Phrase("where takes, for each name, a plain value or a list of them. It has no operators."))
    return Filter(
        None if since is None else _moment(since, "since", days=0),
        None if until is None else _moment(until, "until", days=1),
        None if session is None else checked_id(session, "session"),
        wanted,
    )


def _moment(value: object, what: str, days: int) -> datetime:
    """A day stands for the midnight that comes so many `days` after its start."""
    at = value
    if isinstance(value, str):
        with suppress(ValueError):
            at = datetime.fromisoformat(value)
            at = date.fromisoformat(value)
    if isinstance(at, datetime):
        return at
    if isinstance(at, date):
        return datetime.combine(min(at, date.max - timedelta(days)), time()) + timedelta(days)
    raise InputError(
        Phrase(
            "{what} must be a day or a time, such as 2025-03-01 or 2025-03-01T09:00+08:00, not {value!r:.60}.",
            what=what,
            value=value,
        )
    )


def _meets(held: object, wanted: object) -> bool:
    """A list on either side stands for any one of its values. True is not 1, as it is to Python."""
    return any(a == b and isinstance(a, bool) == isinstance(b, bool) for a in _listed(held) for b in _listed(wanted))


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
