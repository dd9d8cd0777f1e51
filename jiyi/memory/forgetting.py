"""Erasing rows, and taking a value out of the rows that stay."""

from collections.abc import Sequence
from dataclasses import replace

from jiyi.errors import InputError
from jiyi.language.redaction import Redactor
from jiyi.memory.profile import PREFERENCE
from jiyi.records import Fact, Message
from jiyi.store import UserRows


def forget_id(rows: UserRows, target: str) -> None:
    """A fact goes with its older versions and every mention. A user's message goes with its answer and its facts."""
    if fact := next((fact for fact in rows.facts.all(history=True) if fact.id == target), None):
        versions = rows.facts.versions(fact.key)
        rows.facts.delete(version.id for version in versions)
        forget_values(rows, [_value(version) for version in versions])
    elif (message := rows.messages.get([target]).get(target)) and (session := rows.sessions.find(message.session)):
        whole = rows.messages.rounds(session, message.round, message.round)
        _erase(rows, whole if message.role == "user" else [other for other in whole if other.role != "user"])
        rows.traces.delete_for([whole[0].id])
        rows.sessions.update(session, summary="", summarised=0)
    else:
        raise InputError(f"This user has no fact or message with the id {target!r:.40}; nothing was forgotten.")


def forget_session(rows: UserRows, name: str) -> None:
    if session := rows.sessions.find(name):
        _erase(rows, rows.messages.rounds(session, 0, session.rounds))
        rows.sessions.forget(session)


def forget_everything(rows: UserRows) -> None:
    rows.facts.delete(fact.id for fact in rows.facts.all(history=True))
    for session in rows.sessions.all():
        forget_session(rows, session.name or "")
    rows.forget_name()


def forget_values(rows: UserRows, values: Sequence[str]) -> None:
    """Erase the facts that hold a value, and blank it wherever else it stands."""
    redact = Redactor(values)
    rows.facts.delete(
        fact.id
        for fact in rows.facts.all(history=True)
        if redact.finds([fact.key.partition(":")[2], fact.text, fact.value])
    )
    for message in rows.messages.after():
        calls = tuple(replace(call, args=redact.within(call.args)) for call in message.tool_calls)
        changed = replace(
            message, text=redact(message.text), name=message.name and redact(message.name), tool_calls=calls
        )
        if changed != message:
            rows.messages.reword(changed)
    for session in rows.sessions.all():
        rows.sessions.update(session, summary=redact(session.summary))
    rows.traces.reword(redact.within)


def _erase(rows: UserRows, messages: Sequence[Message]) -> None:
    ids = {message.id for message in messages}
    rows.facts.delete(fact.id for fact in rows.facts.all(history=True) if fact.source in ids)
    rows.traces.delete_for(ids)
    rows.messages.delete(ids)


def _value(fact: Fact) -> str:
    if fact.key.startswith(PREFERENCE):
        return fact.key.removeprefix(PREFERENCE)
    return fact.value if isinstance(fact.value, str) and fact.value in fact.text else fact.text
