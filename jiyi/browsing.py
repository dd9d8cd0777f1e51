"""Looking through a memory: long lists by the page, and where a recalled line came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import islice
from typing import Generic, TypeVar

from jiyi.errors import InputError
from jiyi.formats.history import ImportEntry, entry_of
from jiyi.memory import confirmations
from jiyi.memory.checks import checked_id
from jiyi.memory.filters import NO_FILTER, Filter
from jiyi.memory.memory import Memory, services_of
from jiyi.memory.traces import with_texts
from jiyi.memory.user import UserMemory, handle_of
from jiyi.plans.records import Plan
from jiyi.plans.storage import as_it_stands
from jiyi.records import Fact, Hit, HitKind, Message, ToolCall, Trace
from jiyi.store import Owner, UserRows
from jiyi.store.columns import row_number
from jiyi.store.messages import message_number
from jiyi.store.pages import FIRST, LAST, Position, SessionEntry
from jiyi.store.users import user_page
from jiyi.text import Language
from jiyi.text.catalogue import Phrase
from jiyi.text.redaction import view_of

T = TypeVar("T")

CURSOR = r"^[0-9]{1,18}-[0-9]{1,18}$"

_MOST_WORDS = 20
_LEAD, _PASSAGE = 12, 120
"""The characters of a passage that come before its match, and in all."""


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None
    """The cursor of the next page, or null after the last."""


@dataclass(frozen=True, slots=True)
class SourcedHit(Hit):
    source: str | None = None
    """The message that a fact was taken from. `session` is that message's."""


@dataclass(frozen=True, slots=True)
class FoundSession(SessionEntry):
    message: str | None
    """The id of the message that matches best, or null if the title alone does."""
    passage: str


@dataclass(frozen=True, slots=True)
class SourcedTrace(Trace):
    recalled: tuple[SourcedHit, ...] = ()


def users(memory: Memory, cursor: str | None, limit: int) -> Page[Owner]:
    """The oldest first."""
    services_of(memory).files.import_edits()
    return _page(user_page(services_of(memory).database, _place(cursor, FIRST), limit + 1), limit)


def spaces(memory: Memory, cursor: str | None, limit: int) -> Page[Owner]:
    """The oldest first."""
    return _page(user_page(services_of(memory).database, _place(cursor, FIRST), limit + 1, spaces=True), limit)


def page_of(items: Sequence[T], cursor: str | None, limit: int) -> Page[T]:
    """For a list that is read whole."""
    start = _place(cursor, FIRST)[0]
    return _page([((number, 0), item) for number, item in enumerate(items[start:], start + 1)], limit)


def sessions(
    user: UserMemory, cursor: str | None, limit: int, only: Filter = NO_FILTER, *, name: str | None = None
) -> Page[SessionEntry]:
    """By the time of the last message, the latest first. `name` keeps to the session with that id."""
    with handle_of(user).read() as rows:
        placed = [pair for pair in rows.pages.sessions(_place(cursor, LAST)) if name in (None, pair[1].id)]
        if only:
            names = set(only.sessions(rows))
            placed = [pair for pair in placed if pair[1].id in names]
        return _page([(place, _titled(rows, place, entry)) for place, entry in placed[: limit + 1]], limit)


def find_sessions(user: UserMemory, query: str, cursor: str | None, limit: int) -> Page[FoundSession]:
    """Those that hold every word of the query, in their title or their messages, in the order of `sessions`.

    People look for a conversation by words that they remember, and type them letter by letter, so this is no recall.
    """
    wanted = set(view_of(query).split())
    if len(wanted) > _MOST_WORDS:
        raise InputError(Phrase("A search of conversations takes at most {most} words.", most=_MOST_WORDS))
    with handle_of(user).read() as rows:
        placed = rows.pages.sessions(_place(cursor, LAST))
        found = ((place, one) for place, entry in placed if (one := _found(rows, place, entry, wanted)))
        return _page(list(islice(found, limit + 1)), limit)


def _titled(rows: UserRows, place: Position, entry: SessionEntry) -> SessionEntry:
    return entry if entry.title else replace(entry, title=rows.pages.opening(place[1]))


def _found(rows: UserRows, place: Position, entry: SessionEntry, wanted: set[str]) -> FoundSession | None:
    missing = {word for word in wanted if word not in view_of(entry.title)}
    most, best, passage = 0, None, ""
    for id, text in rows.pages.spoken(place[1]) if missing else ():
        view = view_of(text)
        held = [word for word in wanted if word in view]
        missing.difference_update(held)
        if len(held) > most:
            start = max(min(map(view.index, held)) - _LEAD, 0)
            most, best, passage = len(held), id, "…" * bool(start) + text[start : start + _PASSAGE]
        if most == len(wanted):
            break
    if missing:
        return None
    return FoundSession(entry.id, _titled(rows, place, entry).title, entry.rounds, entry.at, best, passage)


def imports(user: UserMemory, cursor: str | None, limit: int, language: Language) -> Page[ImportEntry]:
    """The newest first."""
    now = handle_of(user).now()
    with handle_of(user).read() as rows:
        found = rows.imports.latest(_place(cursor, LAST)[0], limit + 1)
    return _page([((row.id, 0), entry_of(row, now, language)) for row in found], limit)


def matching(user: UserMemory, only: Filter, cursor: str | None, limit: int, *, newest: bool) -> Page[Message]:
    """The messages that meet a filter, in the order stored."""
    after = _place(cursor, LAST if newest else FIRST)[0]
    with handle_of(user).read() as rows:
        numbers = sorted(map(message_number, only.messages(rows)), reverse=newest)
        left = [number for number in numbers if (number < after if newest else number > after)]
        found = rows.messages.in_order([f"m{number}" for number in left[: limit + 1]])
    return _page([((message_number(one.id), 0), one) for one in found], limit)


def messages(user: UserMemory, session: str, cursor: str | None, limit: int, *, newest: bool) -> Page[Message]:
    place = _place(cursor, LAST if newest else FIRST)
    with handle_of(user).read() as rows:
        found = rows.sessions.find(checked_id(session, "session"))
        return _page(rows.pages.messages(found, place, limit + 1, newest=newest) if found else [], limit)


def message(user: UserMemory, message_id: str) -> Message | None:
    with handle_of(user).read() as rows:
        return rows.messages.get([message_id]).get(message_id)


def facts(user: UserMemory, cursor: str | None, limit: int, only: Filter, *, history: bool) -> Page[Fact]:
    """The oldest first. Which have lapsed is worked out from them all, so they are cut into pages here."""
    after = _place(cursor, FIRST)
    placed = (((row_number(fact.id, "f"), 0), fact) for fact in handle_of(user).facts(only, history=history))
    return _page(sorted((pair for pair in placed if pair[0] > after), key=lambda pair: pair[0]), limit)


def traces(user: UserMemory, session: str | None, cursor: str | None, limit: int) -> Page[SourcedTrace]:
    """The newest first."""
    place = _place(cursor, LAST)
    with handle_of(user).read() as rows:
        found = None if session is None else rows.sessions.find(checked_id(session, "session"))
        page = _page([] if session and not found else rows.pages.traces(found, place, limit + 1), limit)
        known = {fact.id: fact for fact in rows.facts.all(history=True)}
        return Page([_sourced_trace(rows, known, trace) for trace in with_texts(rows, page.items)], page.next)


def plans(user: UserMemory, session: str | None, cursor: str | None, limit: int) -> Page[Plan]:
    """The newest first."""
    place = _place(cursor, LAST)
    with handle_of(user).read() as rows:
        found = None if session is None else rows.sessions.find(checked_id(session, "session"))
        page = _page([] if session and not found else rows.pages.plans(found, place, limit + 1), limit)
    return Page([as_it_stands(handle_of(user), row) for row in page.items], page.next)


def pending(user: UserMemory, session: str) -> list[ToolCall]:
    """The calls that a yes would run now, or the erasure that it would carry out."""
    now = handle_of(user).now()
    with handle_of(user).read() as rows:
        calls = confirmations.waiting(rows, checked_id(session, "session"))
    return [confirmations.as_call(call) for call in calls if now < call.until]


def started(user: UserMemory, session: str) -> list[ToolCall]:
    """The calls that have had their yes, and that no answer has told of yet."""
    with handle_of(user).read() as rows:
        calls = confirmations.in_session(rows, checked_id(session, "session"))
    return [replace(confirmations.as_call(call), result=call.result) for call in calls if call.started]


def sourced(user: UserMemory, hits: Sequence[Hit]) -> list[SourcedHit]:
    plain = [unsourced(hit) for hit in hits]
    if all(hit.kind == "message" for hit in hits):
        return plain
    read = partial(_with_sources, hits=plain)
    return handle_of(user).store.read_retrying(read, ahead=read)


def unsourced(hit: Hit) -> SourcedHit:
    return SourcedHit(**{field.name: getattr(hit, field.name) for field in fields(Hit)})


def _sourced_trace(rows: UserRows, known: dict[str, Fact], trace: Trace) -> SourcedTrace:
    details = dict(trace.details)
    lines = details.pop("recalled")
    said = rows.messages.get(line["id"] for line in lines)
    hits = []
    for line in lines:
        score = line.get("score", 0.0)
        if space := line.get("space"):
            kind: HitKind = "fact" if line.get("from") == "fact" else "message"
            hits.append(SourcedHit(line["id"], kind, "", trace.at, score, space=str(space)))
        elif fact := known.get(line["id"]):
            hits.append(SourcedHit(fact.id, "fact", fact.text, fact.said_at or fact.since, score))
        elif one := said.get(line["id"]):
            whose = one.role, one.name, one.session
            hits.append(SourcedHit(one.id, "message", one.text, one.at, score, *whose, metadata=one.metadata))
    recalled = tuple(_with_sources(rows, hits))
    return SourcedTrace(trace.session, trace.at, trace.message, details, trace.question, trace.answer, recalled)


def _with_sources(rows: UserRows, hits: list[SourcedHit]) -> list[SourcedHit]:
    said = rows.messages.sources_of(hit.id for hit in hits)
    return [
        replace(hit, source=origin.id, session=origin.session, metadata=origin.metadata)
        if (origin := said.get(hit.id))
        else hit
        for hit in hits
    ]


def _place(cursor: str | None, start: Position) -> Position:
    if cursor is None:
        return start
    if not re.fullmatch(CURSOR, cursor):
        raise InputError(Phrase("The cursor must be the `next` of an earlier page."))
    major, minor = cursor.split("-")
    return int(major), int(minor)


def _page(placed: Sequence[tuple[Position, T]], limit: int) -> Page[T]:
    """`placed` goes past the limit if there is another page."""
    following = "{}-{}".format(*placed[limit - 1][0]) if len(placed) > limit else None
    return Page([item for _, item in placed[:limit]], following)
