"""How a statement changes the facts: a repeat merges, and a new value retires the old one."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from jiyi.errors import InputError
from jiyi.memory.facts import speakers
from jiyi.memory.facts.statements import as_statement, read_statements
from jiyi.memory.facts.wording import names_activity, other_keys
from jiyi.records import Fact, Message, Statement
from jiyi.store import UserRows
from jiyi.text import fold, words
from jiyi.text.catalogue import Phrase
from jiyi.text.words import terms


def learn_from(rows: UserRows, message: Message, previous: str, *, backdated: bool) -> None:
    """Keep what the rules find in a stored message, as its speaker's. `previous` is that speaker's message before."""
    has_moved = False
    for stated in read_statements(message.text, previous):
        if stated.key == "address" and stated.retracts and not stated.value and not has_moved:
            continue  # To name the same city again ends no address.
        statement = speakers.attributed(rows, stated, message.name)
        fact = learn(rows, statement, message.at, source=message.id, backdated=backdated)
        has_moved |= stated.key == "city" and fact is not None and (stated.retracts or fact.source == message.id)


def learn(
    rows: UserRows, statement: Statement, at: datetime, *, source: str | None = None, backdated: bool = False
) -> Fact | None:
    """Apply a statement, and return the fact that it made, repeated or ended.

    What is said now always counts as newest, whatever the clock says. A `backdated` statement takes its place in
    history by its time, so it never replaces something said later, nor brings back something forgotten later.
    """
    if backdated and has_tombstone(rows, statement, at):
        return None
    if statement.kind == "note" and words.FOR_TODAY.search(fold(statement.text)):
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
            return _retire(rows, current, at)
        return None
    if current and _same(statement.value, current.value):
        rows.facts.update(current, said_at=at)
        return replace(current, said_at=at)
    if current:
        _retire(rows, current, at)
    return rows.facts.add(statement, at, source)


def find(rows: UserRows, id: str) -> Fact:
    if fact := next((fact for fact in rows.facts.all(history=True) if fact.id == id), None):
        return fact
    raise InputError(Phrase("This user has no fact with the id {id!r:.40}.", id=id))


def correct(rows: UserRows, old: Fact, statement: Statement, at: datetime) -> Fact:
    """Put a statement in a fact's place. Another speaker's fact stays theirs."""
    if speaker := speakers.split_key(old)[0]:
        name = old.text.partition(": ")[0]
        own = as_statement(speakers.without_name(statement.text, name))
        statement = speakers.about(speaker, _in_place_of(speakers.unattributed(old), own), name)
    else:
        statement = _in_place_of(old, statement)
    if old.until is None:
        _retire(rows, old, at)
    fact = learn(rows, statement, at)
    assert fact is not None
    return fact


def _in_place_of(old: Fact, statement: Statement) -> Statement:
    """Words that the rules cannot place take the old fact's slot. "Cork" for "Lives in Leeds" is the new city."""
    if not statement.key.startswith("note:") or old.key.startswith("preference:"):
        return statement
    if old.kind not in ("identity", "person"):
        return replace(statement, kind=old.kind, key=old.key)
    is_bare = len(terms(statement.text)) <= 5 and str(old.value) in old.text and old.value != old.text
    if is_bare and not set(terms(old.text)).difference(terms(str(old.value))) & set(terms(statement.text)):
        return Statement(old.kind, old.key, statement.text, old.text.replace(str(old.value), statement.text))
    return statement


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


def _retire(rows: UserRows, fact: Fact, at: datetime) -> Fact:
    until = max(at, fact.since)
    rows.facts.update(fact, until=until)
    return replace(fact, until=until)


def _last_word(fact: Fact) -> datetime:
    return fact.until or fact.said_at or fact.since


def _same(new: Any, old: Any) -> bool:
    return bool(fold(new) == fold(old) if isinstance(new, str) and isinstance(old, str) else new == old)
