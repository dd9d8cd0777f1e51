"""Finding a template's inputs: in what the user said, then in the conversation and in memory."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from jiyi.plans.requests import ASIDE, LONGEST_REQUEST
from jiyi.plans.templates import Input, Kind
from jiyi.records import Fact, Message
from jiyi.text import fold
from jiyi.text.currencies import currency_code
from jiyi.text.grammar import holds
from jiyi.text.places import find_zone, is_region
from jiyi.text.requests.clauses import clauses
from jiyi.text.requests.lexicon import has
from jiyi.text.requests.places import places_named
from jiyi.text.requests.quantities import days_in, money_in, with_digits

_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,9})?")


def _places(text: str) -> list[Any]:
    """Where some clauses ask and others only tell, as in "I live in Leeds. Compare…", those that ask count."""
    parts = clauses(re.sub(ASIDE, " ", text))
    asking = [part for part in parts if any(has(cue, part.plain) for cue in ("weather", "compare", "look up"))]
    found = [place for part in asking for place in places_named(part)]
    places: list[str] = []
    for place in found if len(found) > 1 else [place for part in parts for place in places_named(part)]:
        if places and f"{places[-1]}, {place}" in text and is_region(place) and not is_region(places[-1]):
            places[-1] += f", {place}"
        else:
            places.append(place)
    return places


def _sums(text: str) -> list[Any]:
    return [
        {"amount": amount, "currency": code} for amount, code in money_in(with_digits(text))[0] if currency_code(code)
    ]


def _currency(text: str) -> list[Any]:
    named = [code for code in money_in(with_digits(text))[1] if currency_code(code)]
    return named[-1:] or [code for code in [currency_code(text.strip(" .。!！"))] if code]


def _number(text: str) -> list[Any]:
    return [float(found[0]) if found[1] else int(found[0]) for found in _NUMBER.finditer(with_digits(text))]


_READERS: dict[Kind, Callable[[str], list[Any]]] = {
    "text": lambda text: [text.strip()],
    "number": _number,
    "place": _places,
    "places": _places,
    "sums": _sums,
    "currency": _currency,
    "days": lambda text: [days.forecast_length] if (days := days_in(text)) else [],
}


def said_in(wanted: Input, text: str, *, is_answer: bool = False) -> list[Any]:
    """Free text has no shape to be known by: it takes a pattern, or a question that asked for it."""
    text = text[:LONGEST_REQUEST]
    if wanted.pattern and (found := holds(wanted.pattern, text)):
        return _READERS[wanted.kind](text[slice(*found.span(found.lastindex or 0))])
    return _READERS[wanted.kind](text) if is_answer or not (wanted.pattern or wanted.kind == "text") else []


def remembered(wanted: Input, request: str, window: Sequence[Message], facts: Sequence[Fact]) -> Iterator[Any]:
    """What was lately given to a tool or spoken of, then the facts. These come first if the user said "here"."""
    lately: list[Any] = []
    for message in reversed(window if wanted.argument else ()):
        lately += (call.args[name] for call in message.tool_calls for name in call.args if name == wanted.argument)
        if wanted.kind in ("place", "places") and message.role == "user" and message.round == window[-1].round:
            lately += filter(find_zone, _places(message.text[:LONGEST_REQUEST]))
    known = []
    for fact in reversed(facts):
        if wanted.fact and holds(wanted.fact, f"{fact.key}: {fact.text}"):
            read = _READERS[wanted.kind]
            is_name = wanted.kind in ("text", "place", "places") and isinstance(fact.value, str)
            known += [fact.value] if is_name else read(str(fact.value)) or read(fact.text)
    yield from [*known, *lately] if means_home(request) else [*lately, *known]


def means_home(text: str) -> bool:
    return has("home", fold(text[:LONGEST_REQUEST]))


def joined(wanted: Input, *lists: Sequence[Any]) -> list[Any]:
    """Two costs may be equal. Two places are one."""
    values = [value for each in lists for value in each]
    if wanted.kind == "sums":
        return values
    keys = [fold(str(value)) for value in values]
    return [value for at, value in enumerate(values) if keys[at] not in keys[:at]]
