"""Profiles as the tutorial's code expects them: with all three keys."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from jiyi.errors import InputError
from jiyi.memory.checks import checked_text
from jiyi.memory.facts.profile import PREFERENCE
from jiyi.memory.facts.statements import read_statements
from jiyi.records import Statement
from jiyi.text import fold
from jiyi.text.catalogue import Phrase


def completed(profile: Mapping[str, Any]) -> dict[str, Any]:
    return {"name": None, "city": None, **profile, "preferences": profile.get("preferences") or {}}


def update_user_profile_from_conversation(
    profile: Mapping[str, Any], last_human: str, last_ai: str = ""
) -> dict[str, Any]:
    """A new profile, with what the user stated in `last_human`. The assistant's words are never taken for facts."""
    if not isinstance(profile, Mapping):
        raise InputError(
            Phrase("A profile must be a dict such as {{'name': 'Ming'}}, not {kind}.", kind=type(profile).__name__)
        )
    updated = completed(deepcopy(dict(profile)))
    for statement in read_statements(checked_text(last_human, "last_human", empty=True)):
        if statement.key in ("name", "city"):
            if not statement.retracts:
                updated[statement.key] = (statement.guessed and updated[statement.key]) or statement.value
            elif _ends(statement, updated[statement.key]):
                updated[statement.key] = None
        elif statement.key.startswith(PREFERENCE):
            _note_preference(updated["preferences"], statement)
    return updated


def _note_preference(preferences: Any, statement: Statement) -> None:
    if not isinstance(preferences, dict):
        raise InputError(Phrase("A profile's preferences must be a dict, not {kind}.", kind=type(preferences).__name__))
    thing = statement.key.removeprefix(PREFERENCE)
    thing = next((known for known in preferences if fold(str(known)) == thing), thing)
    if not statement.retracts:
        preferences[thing] = statement.value
    elif thing in preferences and _ends(statement, preferences[thing]):
        del preferences[thing]


def _ends(retraction: Statement, value: object) -> bool:
    return not retraction.value or fold(str(retraction.value)) == fold(str(value))
