"""How a statement changes the facts: a repeat merges, and a new value retires the old one."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from jiyi.language.text import fold
from jiyi.records import Fact, Statement
from jiyi.store import UserRows


def learn(
    rows: UserRows, statement: Statement, at: datetime, *, source: str | None = None, backdated: bool = False
) -> Fact | None:
    """Apply a statement, and return the fact that it made, repeated or ended.

    What is said now always counts as newest, whatever the clock says. A `backdated` statement takes its place in
    history by its time, so it never replaces something said later.
    """
    versions = rows.facts.versions(statement.key)
    current = next((fact for fact in versions if fact.until is None), None)
    if backdated and any(_last_word(fact) > at for fact in versions):
        return _file_in_history(rows, statement, at, source, versions)
    if statement.retracts:
        if current and (not statement.value or _same(statement.value, current.value)):
            return _retire(rows, current, at)
        return None
    if current and _same(statement.value, current.value):
        rows.facts.update(current, said_at=at)
        return replace(current, said_at=at)
    if current:
        _retire(rows, current, at)
    return rows.facts.add(statement, at, source)


def _file_in_history(
    rows: UserRows, statement: Statement, at: datetime, source: str | None, versions: list[Fact]
) -> Fact | None:
    if statement.retracts:
        return None
    if repeated := next((fact for fact in versions if _same(statement.value, fact.value)), None):
        return repeated
    until = min(moment for fact in versions for moment in (fact.since, _last_word(fact)) if moment > at)
    return rows.facts.add(statement, at, source, until)


def _retire(rows: UserRows, fact: Fact, at: datetime) -> Fact:
    until = max(at, fact.since)
    rows.facts.update(fact, until=until)
    return replace(fact, until=until)


def _last_word(fact: Fact) -> datetime:
    return fact.until or fact.said_at or fact.since


def _same(new: Any, old: Any) -> bool:
    return bool(fold(new) == fold(old) if isinstance(new, str) and isinstance(old, str) else new == old)
