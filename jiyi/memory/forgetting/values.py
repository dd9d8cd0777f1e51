"""The words that give a fact away."""

from collections.abc import Iterable

from jiyi.language import mentions
from jiyi.language.city_names import other_names
from jiyi.language.statements.activities import names_activity, other_keys
from jiyi.language.text import fold
from jiyi.memory.files.profiles import subjects
from jiyi.records import Fact, Statement


def values_of(fact: Fact | Statement) -> set[str]:
    """What to blank wherever it stands."""
    parts = fact.key.split(":")
    if "preference" in parts[:-1] and fact.kind == "person":
        return {parts[-1]}
    if parts[0] == "project" and len(parts) == 2:  # Its value is only how it is going.
        return {parts[1]}
    if fact.kind == "instruction":
        return {fact.text, str(fact.value).rpartition(": ")[2]}
    values = set()
    for value in subjects(fact):
        if parts[-1] == "age":
            values |= mentions.as_age(value)
        elif not is_commonplace(fact, value):
            values.add(value)
        if parts[-1] in ("name", "nickname"):
            values |= mentions.name_parts(value)
    if parts[-1] in ("city", "hometown"):
        values |= mentions.place_parts(fact.text)
    if parts[0] == "preference" and names_activity(fact.key, fact.text):  # A repeat in its other form has merged.
        forms = (key.partition(":")[2] for key in other_keys(fact.key))
        values |= {form if form.partition(" ")[0].endswith("ing") else f"to {form}" for form in forms}
    return values or {fact.text}


def with_translations(values: Iterable[str]) -> set[str]:
    return {name for value in values for name in (value, *other_names(value))}


def local_values_of(fact: Fact | Statement) -> set[str]:
    """What to blank only in the round that stated it, since elsewhere it means other things."""
    return {value for value in subjects(fact) if is_commonplace(fact, value)}


def is_commonplace(fact: Fact | Statement, value: str) -> bool:
    return fact.key.endswith(":deadline") or (value.isascii() and len(value) < (3 if value.isdigit() else 2))


def other_particulars(fact: Fact | Statement, kept: Iterable[Fact]) -> set[str]:
    """The names and numbers in a fact beside its value, such as the employer in a job, that no other fact needs."""
    needed = fold("\n".join(other.text for other in kept))
    if fact.kind == "person" and fact.key.count(":") > 1:  # It opens with who it is about: "Sister Ines lives in".
        needed += fold("\n" + " ".join(fact.text.split()[:2]))
    return {word for word in mentions.particulars(fact.text) if fold(word) not in needed}
