"""The page's search. Recall always finds something near; a person who types a word wants the places that hold it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from jiyi.memory.recall import hit_of
from jiyi.memory.user import UserMemory, handle_of
from jiyi.records import Fact, Hit, Message
from jiyi.text import HAN, fold, plain
from jiyi.text.words import terms

_CANDIDATES = 200
_MOST_WORDS = 20
_MOST_RELATED = 10
_SPACED = re.compile(rf"[^\W_{HAN}]+")
_WORD = re.compile(f"[{HAN}]+|{_SPACED.pattern}")


@dataclass(frozen=True, slots=True)
class Match:
    hit: Hit
    marks: list[str]
    """The typed words, as the hit spells them. It is empty for one that recall only finds related."""


def find(
    user: UserMemory, query: str, limit: int, since: datetime | None = None, until: datetime | None = None
) -> list[Match]:
    """The facts, old ones too, and `limit` messages that hold every word; the closest first. Then a few related.

    The period is that of the messages. A fact has several dates, by which the page filters it.
    """
    if not (query := query.strip()):
        return []
    typed = _WORD.findall(query)[:_MOST_WORDS]
    words = [fold(word) for word in [word for word in typed if terms(word)] or typed or [query]]
    ranked = user.search(query, _CANDIDATES, since=since, until=until)
    # The index knows only whole words, and leaves out common ones.
    with handle_of(user).read() as rows:
        spelt = rows.messages.containing(max(typed, key=len, default=query), since, until, _CANDIDATES)
        known = handle_of(user).known(rows)
    stored: list[Fact | Message] = [*user.facts(history=True), *spelt]
    others = [hit_of(one, 0, known) for one in stored]
    hits = {hit.id: hit for hit in (*ranked, *others)}.values()
    is_form = cache(_is_form)  # For this search alone, or it would hold words that are later erased.
    matches = [Match(hit, marks) for hit in hits if (marks := _marks(hit.text, words, is_form))]
    matches.sort(key=lambda one: (fold(query) not in fold(one.hit.text), not {*words} <= {*map(fold, one.marks)}))
    held = {match.hit.id for match in matches}
    return [
        *(match for match in matches if match.hit.kind == "fact"),
        *[match for match in matches if match.hit.kind == "message"][:limit],
        *[Match(hit, []) for hit in ranked if hit.id not in held][:_MOST_RELATED],
    ]


def _marks(text: str, words: list[str], is_form: Callable[[str, str], bool]) -> list[str]:
    """Each word's spellings in the text, or none if a word is missing. Chinese may be in the other script."""
    said, marks = dict.fromkeys(_WORD.findall(text)), list[str]()
    for word in words:
        if _SPACED.fullmatch(word):
            found = [one for one in said if is_form(one, word)]
        else:
            found = [text[slice(*place.span())] for place in re.finditer(re.escape(word), plain(text))]
        if not found:
            return []
        marks += dict.fromkeys(found)
    return marks


def _is_form(said: str, typed: str) -> bool:
    """A word may have another ending, or be half typed."""
    return fold(said).startswith(typed) or terms(said) == terms(typed) != []
