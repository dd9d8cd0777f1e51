"""How a statement changes the facts: a repeat merges, and a new value retires the old one."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from jiyi.errors import InputError
from jiyi.memory.facts import speakers
from jiyi.memory.facts.statements import read_statements
from jiyi.memory.facts.wording import names_activity, other_keys
from jiyi.records import Fact, Message, Statement
from jiyi.store import UserRows
from jiyi.text import fold, words
from jiyi.text.catalogue import Phrase
from jiyi.text.dates.holding import days_of
from jiyi.text.requests.quantities import numbers_in


def learn_from(rows: UserRows, message: Message, previous: str, *, backdated: bool) -> None:
    """Keep what the rules find in a stored message, as its speaker's. `previous` is that speaker's message before."""
    found, has_moved = read_statements(message.text, previous), False
    rows.facts.expect([stated.key for stated in found])
    for stated in found:
        if stated.key == "address" and stated.retracts and not stated.value and not has_moved:
            continue  # To name the same city again ends no address.
        statement = speakers.attributed(rows, dated(stated, message.at.astimezone(rows.zone)), message.name)
        fact = learn(rows, statement, message.at, source=message.id, backdated=backdated)
        has_moved |= stated.key == "city" and fact is not None and (stated.retracts or fact.source == message.id)


def dated(statement: Statement, said_at: datetime) -> Statement:
    """With the days that its words plainly give. `said_at` is in the user's time zone."""
    starts, ends = days_of(statement.kind, statement.key, statement.text, said_at.date())
    return replace(statement, starts=starts, ends=ends)


def learn(
    rows: UserRows, statement: Statement, at: datetime, *, source: str | None = None, backdated: bool = False
) -> Fact | None:
    """Apply a statement, and return the fact that it made, repeated or ended.

    What is said now always counts as newest, whatever the clock says. A `backdated` statement takes its place in
    history by its time, so it never replaces something said later, nor brings back something forgotten later.
    """
    if backdated and has_tombstone(rows, statement, at):
        return None
    if statement.kind == "note" and not statement.ends and words.FOR_TODAY.search(fold(statement.text)):
        statement = replace(statement, kind="working")
    versions = rows.facts.versions(statement.key) or _in_other_form(rows, statement)
    if versions:
        statement = replace(statement, key=versions[0].key)
    current = next((fact for fact in versions if fact.until is None), None)
    if statement.guessed and current and not _same(statement.value, current.value):
        return None
    if backdated and any(_last_word(fact) > at for fact in versions):
        return _file_in_history(rows, statement, at, source, versions)
    if statement.retracts:
        if current and (not statement.value or _same(statement.value, current.value)):
            return retire(rows, current, at)
        return None
    if current and _same(statement.value, current.value) and _says_no_more(statement, current, at):
        rows.facts.update(current, said_at=at)
        return replace(current, said_at=at)
    fact = rows.facts.add(statement, at, source)
    if current:
        retire(rows, current, at, fact)
    return fact


def retire(rows: UserRows, fact: Fact, at: datetime, successor: Fact | None = None) -> Fact:
    """Move a fact into history. One that is there already keeps its time."""
    retired = replace(fact, until=fact.until or max(at, fact.since), replaced_by=successor.id if successor else None)
    rows.facts.update(fact, until=retired.until, replaced_by=retired.replaced_by)
    return retired


def find(rows: UserRows, id: str) -> Fact:
    if isinstance(id, str) and (fact := rows.facts.get([id]).get(id)):
        return fact
    raise InputError(Phrase("This user has no fact with the id {id!r:.40}.", id=id))


def with_versions(held: Sequence[Fact], ids: Collection[str], *, later: bool = True) -> list[Fact]:
    """Of the facts held, those named, the others in their slots, and their versions in other slots.

    Without `later`, a successor in another slot is left out, unless it only tells how the fact ended.
    """
    by_id, found = {fact.id: fact for fact in held}, set[str]()
    replaced = Counter(fact.replaced_by for fact in held)

    def next_version(fact: Fact) -> Fact | None:
        """A new job also ends "Manager is Priya", which is no version of it."""
        new = by_id.get(fact.replaced_by or "")
        is_alike = new and (replaced[new.id] == 1 or new.key == fact.key or words.overlap(new.text, fact.text))
        return new if is_alike else None

    for fact in map(by_id.get, ids):
        while fact and fact.id not in found:
            found.add(fact.id)
            fact = new if (new := next_version(fact)) and (later or new.until == new.since) else None
    keys = {by_id[id].key for id in found}
    found |= {fact.id for fact in held if fact.key in keys}
    while earlier := {one.id for one in held if one.replaced_by in found and next_version(one)} - found:
        found |= earlier
    return [fact for fact in held if fact.id in found]


def has_tombstone(rows: UserRows, statement: Statement, said_at: datetime | None = None) -> bool:
    return bool(rows.epoch) and rows.tombstones.holds(tombstone_of(statement), said_at)


def tombstone_of(fact: Fact | Statement) -> str:
    """What a forgotten fact is known by."""
    return f"{fact.key}\0{fold(str(fact.value))}"


def _in_other_form(rows: UserRows, statement: Statement) -> list[Fact]:
    """The versions of "Likes hiking", for "Loves to hike"."""
    for key in other_keys(statement.key) if names_activity(statement.key, statement.text) else ():
        if (versions := rows.facts.versions(key)) and any(names_activity(key, fact.text) for fact in versions):
            return versions
    return []


def _file_in_history(
    rows: UserRows, statement: Statement, at: datetime, source: str | None, versions: list[Fact]
) -> Fact | None:
    if statement.retracts:
        return None
    if repeated := next((fact for fact in versions if _same(statement.value, fact.value)), None):
        return repeated
    until = min(moment for fact in versions for moment in (fact.since, _last_word(fact)) if moment > at)
    return rows.facts.add(statement, at, source, until)


def _says_no_more(statement: Statement, fact: Fact, at: datetime) -> bool:
    """For one of the same value. A new dose says more, and so does "next Tuesday", a month later."""
    if statement.text != fact.text and not numbers_in(statement.text) <= numbers_in(fact.text):
        return False
    if statement.starts or statement.ends:
        return (statement.starts, statement.ends) == (fact.starts, fact.ends)
    return not (fact.ends and fact.ends < at.date())


def _last_word(fact: Fact) -> datetime:
    return fact.until or fact.said_at or fact.since


def _same(new: Any, old: Any) -> bool:
    return bool(fold(new) == fold(old) if isinstance(new, str) and isinstance(old, str) else new == old)
