"""Facts that end by themselves: when their last day is over, or when they have long been neither said nor used."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta, tzinfo

from jiyi.memory.facts.values import values_of
from jiyi.records import Fact, FactKind, Hit, Message
from jiyi.store import Owner, UserRows
from jiyi.text import fold
from jiyi.text.mentions import is_question
from jiyi.text.words import is_diet

Lifetimes = Mapping[FactKind, timedelta | None]

_USED_HITS = 10  # A wide question recalls much that its answer does not use.
_STALE_SHARE = 100
"""A use is written down once this share of a lifetime has passed, so that most turns write none."""


def lifetimes_of(owner: Owner, lifetimes: Lifetimes) -> Lifetimes:
    """Reading a space writes nothing, so its facts' use is not known, and only its working notes lapse."""
    return {"working": lifetimes.get("working")} if owner.space else lifetimes


def end_of(fact: Fact, lifetimes: Lifetimes, zone: tzinfo | None) -> datetime | None:
    """The last moment at which a fact holds, if nothing more is said of it."""
    if fact.ends:
        return max(datetime.combine(fact.ends, time.max, zone), fact.since) if fact.ends.year < 9999 else None
    lifetime = _lifetime(fact, lifetimes)
    return _last_touch(fact) + lifetime if lifetime else None


def with_ends(facts: Iterable[Fact], lifetimes: Lifetimes, now: datetime) -> list[Fact]:
    """The facts, with an end given to each that has lapsed, whether or not the store knows yet."""
    return [
        replace(fact, until=end)
        if fact.until is None and (end := end_of(fact, lifetimes, now.tzinfo)) and now > end
        else fact
        for fact in facts
    ]


def fell_silent(fact: Fact, lifetimes: Lifetimes) -> bool:
    """Whether it is in history only since it was not spoken of. For all that is known it is still true."""
    return fact.kind != "working" and not fact.ends and bool(fact.until) and fact.until == end_of(fact, lifetimes, None)


def in_force(facts: Iterable[Fact], lifetimes: Lifetimes, now: datetime) -> list[Fact]:
    return [fact for fact in with_ends(facts, lifetimes, now) if fact.until is None]


def retire_lapsed(rows: UserRows, lifetimes: Lifetimes, now: datetime, ids: Iterable[str] | None = None) -> int:
    """Move the lapsed facts into history, or those of `ids` that are, and count them."""
    held = rows.facts.all() if ids is None else [fact for fact in rows.facts.get(ids).values() if not fact.until]
    lapsed = [fact for fact in with_ends(held, lifetimes, now) if fact.until]
    for fact in lapsed:
        rows.facts.update(fact, until=fact.until)
    return len(lapsed)


def used(
    facts: Iterable[Fact],
    recalled: Sequence[Hit],
    question: Message,
    answer: Message,
    lifetimes: Lifetimes,
    now: datetime,
) -> list[Fact]:
    """Those of a prompt's facts whose life the turn prolongs: it spoke of them, or recalled them for a question."""
    ageing = [
        fact
        for fact in facts
        if fact.kind != "working"
        and (lifetime := _lifetime(fact, lifetimes))
        and now - _last_touch(fact) > lifetime / _STALE_SHARE
    ]
    if not ageing:
        return []
    ids = {hit.id for hit in recalled[:_USED_HITS] if hit.score} if is_question(question.text) else set()
    said = fold(f"{question.text}\n{answer.text}")
    return [f for f in ageing if ids & {f.id, f.source} or any(fold(value) in said for value in values_of(f))]


def _lifetime(fact: Fact, lifetimes: Lifetimes) -> timedelta | None:
    is_kept = fact.ends or (fact.kind == "preference" and is_diet(fact.key, fact.text))
    return None if is_kept else lifetimes.get(fact.kind)


def _last_touch(fact: Fact) -> datetime:
    return max(filter(None, (fact.since, fact.said_at, fact.used_at)))
