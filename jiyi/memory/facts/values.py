"""The words by which a fact is recognised in a text."""

from jiyi.memory.facts.profile import subjects
from jiyi.memory.facts.speakers import unattributed
from jiyi.memory.facts.wording import names_activity, other_keys
from jiyi.records import Fact, Statement
from jiyi.text import mentions
from jiyi.text.places import other_names
from jiyi.text.redaction import Redactor, Span
from jiyi.text.words import overlap

NAME_KEYS = ("name", "nickname", "surname")
PLACE_KEYS = ("city", "hometown", "address")
_PERSONAL = (*NAME_KEYS, *PLACE_KEYS, "birthday", "phone", "email")


def values_of(fact: Fact | Statement) -> set[str]:
    """What a fact is about, in the forms in which it may be repeated."""
    fact = unattributed(fact) if isinstance(fact, Fact) else fact
    parts = fact.key.split(":")
    if "preference" in parts[:-1] and fact.kind == "person":
        return {parts[-1]}
    if parts[0] == "project" and len(parts) == 2:  # Its value is only how it is going.
        return {parts[1]}
    if fact.kind == "lesson":
        return {fact.text}
    if fact.kind == "instruction":
        return {fact.text, str(fact.value).rpartition(": ")[2]}
    values = set(subjects(fact))
    if parts[-1] in NAME_KEYS:
        values |= {part for value in values for part in mentions.name_parts(value)}
    if parts[-1] in PLACE_KEYS:
        values |= mentions.place_parts(fact.text) | {name for value in values for name in other_names(value)}
    if parts[-1] == "birthday":
        values |= mentions.date_forms(fact.text)
    if parts[-1] == "phone":  # After a country's code it has no 0.
        values |= {value.removeprefix("0") for value in values}
    if parts[0] == "preference" and names_activity(fact.key, fact.text):  # A repeat in its other form has merged.
        forms = (key.partition(":")[2] for key in other_keys(fact.key))
        values |= {form if form.partition(" ")[0].endswith("ing") else f"to {form}" for form in forms}
    return values


def is_personal(fact: Fact) -> bool:
    """Whether its value is someone's name, place, birthday or number."""
    return fact.key.rpartition(":")[2] in _PERSONAL and "favourite:" not in fact.key


def is_qualified(fact: Fact) -> bool:
    """Whether what follows the value after a comma belongs to it, as a state does to a city."""
    return fact.key.endswith((*PLACE_KEYS, "birthday"))


def stating(text: str, fact: Fact) -> list[Span]:
    """The clauses that stated a fact: those most like it, of the ones that hold its value if any does."""
    if fact.kind == "lesson" and isinstance(fact.value, dict) and not fact.value.get("said"):
        return []  # It was drawn from the calls that answered the message, and not from its words.
    spans, found = mentions.clause_spans(text), list(Redactor(values_of(fact)).spans(text))
    within = {(a, b): [(start, end) for start, end in found if start < b and a < end] for a, b in spans}
    holding = [span for span in spans if within[span]]
    if any(start < a or b < end for a, b in holding for start, end in within[a, b]):
        return holding  # The value itself runs over several clauses.
    likeness = {span: overlap(unattributed(fact).text, text[slice(*span)]) for span in holding or spans}
    best = max(likeness.values(), default=0)
    chosen = (span for span, share in likeness.items() if share == best and (holding or best))
    return [mentions.part_holding(text, span, within[span]) for span in chosen]
