"""The profile: the facts about name, city and likes, in the tutorial's shape."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from jiyi.errors import InputError
from jiyi.memory import facts
from jiyi.memory.checks import checked_text
from jiyi.memory.secrets import Masker
from jiyi.records import Fact, Statement
from jiyi.store import UserRows
from jiyi.text import fold, language_of
from jiyi.text.catalogue import Phrase
from jiyi.text.words import terms

SLOTS = ("name", "city")
PREFERENCE = "preference:"
_FIELD = "profile:"
"""The prefix of a key that someone put in a profile beside the three usual ones."""

_WORDING = {
    "name": {"zh": "名字是{}", "en": "Name is {}"},
    "city": {"zh": "住在{}", "en": "Lives in {}"},
}
_ATTITUDES = {"喜欢": "喜欢{}", "不喜欢": "不喜欢{}", "likes": "Likes {}", "dislikes": "Dislikes {}"}


def profile_of(current: Iterable[Fact | Statement]) -> dict[str, Any]:
    """`{"name", "city", "preferences"}`. What is not known is absent."""
    profile: dict[str, Any] = {}
    for fact in current:
        if fact.key in _WORDING or fact.key.startswith(_FIELD):
            profile[fact.key.removeprefix(_FIELD)] = fact.value
        elif fact.key.startswith(PREFERENCE) and isinstance(profile.setdefault("preferences", {}), dict):
            profile["preferences"][fact.key.removeprefix(PREFERENCE)] = fact.value
    return profile


def stored(rows: UserRows) -> dict[str, Any]:
    """A user's profile, without reading their other facts."""
    return profile_of(rows.facts.under((*SLOTS, _FIELD, PREFERENCE)))


def holds(fact: Fact) -> bool:
    """Whether a fact is a part of the profile."""
    return fact.key in SLOTS or fact.key.startswith((_FIELD, PREFERENCE))


def says_more(fact: Fact, slot: str, speaker: str | None) -> bool:
    """Whether a fact tells more than its value, as "Lives in Leeds, in a flat by the canal" does."""
    plain = " ".join([speaker or "", *(wording.format(fact.value) for wording in _WORDING[slot].values())])
    return not set(terms(plain)).issuperset(terms(fact.text))


def statements_of(profile: Mapping[str, Any]) -> list[Statement]:
    """The statements of which `profile_of` would make this profile. Null and blank values mean unknown."""
    if not isinstance(profile, Mapping):
        raise InputError(
            Phrase("A profile must be a dict such as {{'name': 'Ming'}}, not {kind}.", kind=type(profile).__name__)
        )
    try:
        checked_text(json.dumps(dict(profile), ensure_ascii=False), Phrase("The profile"))
    except (TypeError, RecursionError) as error:
        raise InputError(Phrase("A profile can hold only what JSON can: {error}.", error=error)) from None
    found = []
    for field, value in _known(profile):
        if field in _WORDING:
            text = _WORDING[field][language_of(_shown(value))].format(_shown(value))
            found.append(Statement("identity", field, value, text))
        elif field == "preferences" and isinstance(value, Mapping):
            found += (_preference(thing, attitude) for thing, attitude in _known(value))
        else:
            kind = "preference" if field == "preferences" else "identity"
            found.append(Statement(kind, _FIELD + field, value, f"{field}: {_shown(value)}"))  # type: ignore[arg-type]
    return found


def edit(rows: UserRows, before: Mapping[str, Any], after: Mapping[str, Any], now: datetime, masker: Masker) -> None:
    """Apply what differs between two profiles. A value that was taken out retires into history."""
    old = {statement.key: statement for statement in statements_of(before)}
    new = {statement.key: statement for statement in map(masker.statement, statements_of(after))}
    for key, statement in old.items():
        if key not in new:
            facts.learn(rows, Statement(statement.kind, key, statement.value, statement.text, retracts=True), now)
    for key, statement in new.items():
        if key not in old or old[key].value != statement.value:
            facts.learn(rows, statement, now)


def _preference(thing: str, attitude: Any) -> Statement:
    if isinstance(attitude, str) and attitude in _ATTITUDES:  # keyed as the rules key it, so that they meet
        return Statement("preference", PREFERENCE + fold(thing), attitude, _ATTITUDES[attitude].format(thing))
    return Statement("preference", PREFERENCE + thing, attitude, f"{thing}: {_shown(attitude)}")


def _known(fields: Mapping[Any, Any]) -> list[tuple[str, Any]]:
    pairs = (
        (checked_text(str(name), empty=True), checked_text(value, empty=True) if isinstance(value, str) else value)
        for name, value in fields.items()
    )
    return [
        (name, value) for name, value in pairs if value is not None and _shown(value).strip() not in ("", "[]", "{}")
    ]


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def subjects(fact: Fact | Statement) -> list[str]:
    """The words that a fact is about: 火锅, whether it stands as `{"火锅": "喜欢"}` or as `{"food": "火锅"}`."""
    thing = fact.key.removeprefix(PREFERENCE)
    if thing != fact.key and not fact.text.startswith(f"{thing}: "):
        return [thing]
    return _texts(fact.value) or ([thing] if thing != fact.key else [fact.text])


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)]
    return [value] if isinstance(value, str) and value else []
