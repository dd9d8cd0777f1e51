"""Putting messages into rounds. A round is a user's message and all that answers it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import groupby

from jiyi.errors import InputError
from jiyi.memory import facts
from jiyi.memory.facts import speakers
from jiyi.memory.notes import without_blocks
from jiyi.memory.secrets import Masker
from jiyi.records import Message, ToolCall
from jiyi.store import Session, UserRows
from jiyi.store.messages import message_number
from jiyi.text.additions import as_typed
from jiyi.text.catalogue import Phrase
from jiyi.text.redaction import mark_for

Round = tuple[Message, ...]

_RETRY_REACH = 8
"""How many unanswered rounds back a repeated question is taken for a retry."""
_CORRECTION_REACH = 8
"""How many rounds of a group chat may lie between a message and its speaker's correction."""
_IS_GROUP = "\0"
"""The fingerprint of a session that has heard a speaker's name. No message holds a NUL."""


def in_rounds(messages: Iterable[Message]) -> list[Round]:
    return [tuple(run) for _, run in groupby(messages, key=lambda message: message.round)]


def split_into_rounds(messages: Iterable[Message]) -> list[Round]:
    """Messages that are not stored yet, as rounds: a new one starts at each of the user's."""
    numbered, number = [], 0
    for message in messages:
        number += message.role == "user"
        numbered.append(replace(message, round=number))
    return in_rounds(numbered)


def is_answered(messages: Sequence[Message]) -> bool:
    return any(message.role == "assistant" for message in messages)


def is_spoken(message: Message) -> bool:
    """Whether it is neither a tool call nor a result."""
    return message.role != "tool" and not message.tool_calls


def calls_in(steps: Sequence[Message]) -> list[ToolCall]:
    """Some providers use the same call id in every step, so a result belongs to the nearest call before it."""
    made: list[ToolCall] = []
    results: dict[str | None, str] = {}
    for step in reversed(steps):
        if step.role == "tool":
            results[step.tool_call_id] = step.text
        else:
            made[:0] = [replace(call, result=results.get(call.id)) for call in step.tool_calls]
            results = {}
    return made


def gist(text: str, name: str | None) -> str:
    """What a user's message is known by when it comes again: its speaker, and its words less a client's additions."""
    said = as_typed(text.strip()) or text
    return f"{name}\0{said}" if name else said


def standing(messages: Iterable[Message]) -> list[Message]:
    """Stored messages less the discarded answers and their tool results. A round left with no answer goes whole."""
    kept = []
    for whole in in_rounds(messages):
        left, is_discarded = [], False
        for message in whole:
            is_discarded = is_discarded if message.role == "tool" else message.is_discarded
            left += [] if is_discarded else [message]
        kept += left if is_answered(left) or not is_answered(whole) else []
    return kept


def append(
    rows: UserRows, session_name: str, messages: Sequence[Message], now: datetime, masker: Masker, learn: bool = True
) -> list[Message]:
    """Add messages to the end of a session, and `learn` the facts that the user states in them."""
    session = rows.sessions.open(session_name)
    last = rows.messages.rounds(session, session.rounds, session.rounds)
    return _append(rows, session, masker.messages(messages, last_answer(last)), last, now, learn)


def open_round(
    rows: UserRows, session_name: str, question: Message, masker: Masker, learn: bool, confirms: bool
) -> Message:
    """Store what the user just said, unless they are asking again what has had no answer yet.

    One that `confirms` the last round's calls gets that round's metadata, so that a filter finds their results too.
    """
    last = rows.messages.last_rounds(session_name, 1)
    session = rows.sessions.open(session_name)
    question = masker.message(question, last_answer(last))
    if confirms and last and not question.metadata:
        question = replace(question, metadata=last[0].metadata)
    if last and not is_answered(last):
        recent = in_rounds(rows.messages.rounds(session, session.rounds - _RETRY_REACH + 1, session.rounds))
        for earlier in reversed(recent):
            if is_answered(earlier):
                break
            is_same = (earlier[0].role, earlier[0].name, earlier[0].text) == ("user", question.name, question.text)
            if is_same and question.metadata in ({}, earlier[0].metadata):
                return earlier[0]
    if (words := gist(question.text, None)) != question.text and not question.name:
        rows.messages.add_fingerprint(session, words)  # The client may send it again without what it added.
    return _append(rows, session, [question], last, question.at, learn)[0]


def stored_round(rows: UserRows, question: Message) -> list[Message]:
    """The round that a saved question opened. It is empty if the question has been forgotten meanwhile."""
    stored = rows.messages.round_of(question)
    return stored if stored and stored[0].id == question.id else []


def close_round(
    rows: UserRows, session: Session, stored: Sequence[Message], replies: Sequence[Message], resumed: bool = False
) -> Message:
    """Store the answer in its question's round, whatever was said meanwhile. Return the question as it is stored."""
    question, rounds = stored[0], session.rounds
    if not replies:
        return question
    if is_answered(stored) and not resumed:  # The same words came twice at once, and the other turn was quicker.
        rounds += 1
        question = rows.messages.add(session, rounds, question)
    if question.metadata:
        replies = [replace(reply, metadata=question.metadata) for reply in replies]
    saved = [rows.messages.add(session, question.round, _as_kept(reply)) for reply in replies]
    rows.sessions.update(session, rounds=rounds, last_message=message_number(saved[-1].id))
    return question


def has_heard(rows: UserRows, session: Session, message: Message) -> bool:
    """Whether the session ever had this message of the user's, even if it has been forgotten since."""
    heard = partial(rows.messages.has_fingerprint, session)
    if message.name and heard(_IS_GROUP):
        return heard(gist(message.text, message.name))
    return heard(message.text) or heard(gist(message.text, None))


def unhear(rows: UserRows, session: Session, messages: Iterable[Message]) -> None:
    """Drop the fingerprints of these erased messages of the user's, but for those that the session still has."""
    staying = [message for message in rows.messages.rounds(session, 1, session.rounds) if message.role == "user"]
    for text in _fingerprints(messages) - _fingerprints(staying):
        rows.messages.delete_fingerprint(session, text)


def _fingerprints(messages: Iterable[Message]) -> set[str]:
    each = ((one.text, _IS_GROUP, gist(one.text, one.name)) if one.name else (one.text,) for one in messages)
    return set().union(*each)


def last_answer(messages: Sequence[Message]) -> str:
    return messages[-1].text if messages and messages[-1].role == "assistant" else ""


def _as_kept(message: Message) -> Message:
    return replace(message, text=without_blocks(message.text)) if message.role == "assistant" else message


def _last_said(
    rows: UserRows, session: Session, new: Sequence[Message], last_round: Sequence[Message]
) -> dict[str | None, str]:
    """Each speaker's latest message, which is the one that they may correct."""
    earlier = last_round
    if any(message.name for message in (*new, *last_round) if message.role == "user"):
        earlier = rows.messages.rounds(session, session.rounds - _CORRECTION_REACH + 1, session.rounds)
    said = [message for message in earlier if message.role == "user"]
    speaker = {name: speakers.other_speaker(rows, name) for name in {message.name for message in said}}
    return {speaker[message.name]: message.text for message in said}


def _append(
    rows: UserRows,
    session: Session,
    messages: Sequence[Message],
    last_round: Sequence[Message],
    now: datetime,
    learn: bool,
) -> list[Message]:
    if last_round and last_round[0].role == "document":
        raise InputError(Phrase("{name!r:.60} names a document. Give the session another name.", name=session.name))
    previous = _last_said(rows, session, messages, last_round) if learn else {}
    rounds, saved = session.rounds, []
    for message in map(_as_kept, messages):
        rounds += message.role == "user" or rounds == 0
        if not (is_backdated := message.at != now):
            message = replace(message, at=now.astimezone(rows.zone))  # It was timed before the user's zone was read.
        if is_backdated and rows.epoch and rows.tombstones.holds(message.text, message.at):
            message = replace(message, text=mark_for(message.text))  # an old copy of what has been forgotten
        saved.append(rows.messages.add(session, rounds, message))
        if message.role == "user" and message.name:
            rows.messages.add_fingerprint(session, _IS_GROUP)
            rows.messages.add_fingerprint(session, gist(message.text, message.name))
        if message.role == "user" and learn:
            speaker = speakers.other_speaker(rows, message.name)
            facts.learn_from(rows, saved[-1], previous.get(speaker, ""), backdated=is_backdated)
            previous[speaker] = message.text
    rows.sessions.update(session, rounds=rounds, last_message=message_number(saved[-1].id))
    return saved
