"""Facts that lapse when they are neither said nor used."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from jiyi.memory.facts.values import values_of
from jiyi.records import Fact, FactKind, Hit, Message
from jiyi.store import UserRows
from jiyi.text import fold
from jiyi.text.mentions import is_question

Lifetimes = Mapping[FactKind, timedelta | None]

_STALE_SHARE = 100
"""A use is written down once this share of a lifetime has passed, so that most turns write none."""


def with_ends(facts: Iterable[Fact], lifetimes: Lifetimes, now: datetime) -> list[Fact]:
    """The facts, with an end given to each that has lapsed, whether or not the store knows yet."""
    return [
        replace(fact, until=_last_touch(fact) + lifetime)
        if fact.until is None and (lifetime := lifetimes.get(fact.kind)) and now - _last_touch(fact) > lifetime
        else fact
        for fact in facts
    ]


def in_force(facts: Iterable[Fact], lifetimes: Lifetimes, now: datetime) -> list[Fact]:
    return [fact for fact in with_ends(facts, lifetimes, now) if fact.until is None]


def retire_lapsed(rows: UserRows, lifetimes: Lifetimes, now: datetime) -> int:
    """Move the lapsed facts into history, and count them."""
    lapsed = [fact for fact in with_ends(rows.facts.all(), lifetimes, now) if fact.until]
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
    """The facts whose life a turn prolongs: it spoke of them, or recalled them for a question. Never a working note."""
    ageing = [
        fact
        for fact in facts
        if fact.kind != "working"
        and (lifetime := lifetimes.get(fact.kind))
        and now - _last_touch(fact) > lifetime / _STALE_SHARE
    ]
    if not ageing:
        return []
    ids = {hit.id for hit in recalled} if is_question(question.text) else set()
    said = fold(f"{question.text}\n{answer.text}")
    return [f for f in ageing if ids & {f.id, f.source} or any(fold(value) in said for value in values_of(f))]


def _last_touch(fact: Fact) -> datetime:
    return max(filter(None, (fact.since, fact.said_at, fact.used_at)))
