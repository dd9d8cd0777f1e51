"""Telling the owner of a memory from the others who speak in a group chat."""

import re
from dataclasses import replace

from jiyi.records import Fact, Statement
from jiyi.store import UserRows
from jiyi.text import fold

_PREFIX = "speaker:"
_GENERIC = ("", "user", "human", "me", "用户", "我")


def other_speaker(rows: UserRows, name: str | None) -> str | None:
    """A message's `name` in the form in which names are compared, or None if the message is the owner's.

    The owner goes by a generic name, their id, the name in their profile, and the `name` of the message that gave
    the profile its name or city.
    """
    speaker = speaker_of(name)
    if speaker is None or speaker == speaker_of(rows.owner.name):
        return None
    profile = [fact for key in ("name", "city") for fact in rows.facts.versions(key) if fact.until is None]
    names = [message.name for message in rows.messages.get(fact.source for fact in profile if fact.source).values()]
    names += (str(fact.value) for fact in profile if fact.key == "name")
    return None if speaker in map(speaker_of, names) else speaker


def speaker_of(name: str | None) -> str | None:
    """A name in the form in which names are compared, or None if it names no one. Providers allow no space in one."""
    speaker = re.sub(r"[\s_:]+", " ", fold(name or "")).strip()
    return None if speaker in _GENERIC else speaker


def split_key(fact: Fact | Statement) -> tuple[str | None, str]:
    """Whose a fact is, as `other_speaker` names them, and its key among that speaker's facts."""
    if not fact.key.startswith(_PREFIX):
        return None, fact.key
    speaker, _, key = fact.key.removeprefix(_PREFIX).partition(":")
    return speaker, key


def attributed(rows: UserRows, statement: Statement, name: str | None) -> Statement:
    """A statement as the fact of whoever sent a message under `name`."""
    speaker = other_speaker(rows, name)
    return about(speaker, statement, name) if speaker and name else statement


def about(speaker: str, statement: Statement, name: str) -> Statement:
    """A statement in another speaker's slot. Its text opens with their name, so that it says whose it is anywhere.

    Their standing instruction is only a note, since it binds the answers to no one else.
    """
    kind = "note" if statement.kind == "instruction" else statement.kind
    shown = " ".join(name.replace(":", " ").split())
    return replace(statement, kind=kind, key=f"{_PREFIX}{speaker}:{statement.key}", text=f"{shown}: {statement.text}")


def unattributed(fact: Fact) -> Fact:
    """A fact as its speaker's own memory would hold it, with their name in neither its key nor its text."""
    speaker, key = split_key(fact)
    return replace(fact, key=key, text=fact.text.partition(": ")[2] or fact.text) if speaker else fact


def without_name(text: str, name: str | None) -> str:
    """`text` less the speaker's name at its start, as in "Ann: Likes tea" or "Ann likes tea"."""
    if not (name and name.strip()):
        return text
    return re.sub(rf"(?i)\A{re.escape(name.strip())}(?:['’]s\b|的|(?![a-z0-9]))[:： ]*", "", text)
