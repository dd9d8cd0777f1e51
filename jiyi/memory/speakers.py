"""Telling the owner of a memory from the others who speak in a group chat."""

from jiyi.language.text import fold
from jiyi.records import Fact, Statement
from jiyi.store import UserRows

_PREFIX = "speaker:"


def other_speaker(rows: UserRows, name: str | None) -> str | None:
    """A message's `name` in the form in which names are compared, or None if the message is the owner's."""
    speaker = fold(name or "").strip().replace(":", " ")
    return None if speaker in ("", "user", "human", fold(rows.owner.name)) else speaker


def split_key(fact: Fact | Statement) -> tuple[str | None, str]:
    """Whose a fact is, as `other_speaker` names them, and its key among that speaker's facts."""
    if not fact.key.startswith(_PREFIX):
        return None, fact.key
    speaker, _, key = fact.key.removeprefix(_PREFIX).partition(":")
    return speaker, key
