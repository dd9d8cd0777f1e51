"""The two languages' tables, joined, since one message may mix them."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

from jiyi.text import HAN, simplified
from jiyi.text.requests import chinese, english
from jiyi.text.words import terms

Role = Literal[
    "filler", "glue", "self", "own", "third", "companion", "reset", "light", "time", "predicate", "person", "content"
]


IMPLIES = {
    "job": ("work",),
    "allergic": ("diet",),
    "diet": ("food",),
    "fruit": ("food",),
    "sport": ("hobby",),
    "instrument": ("hobby", "music"),
    "cat": ("pet",),
    "dog": ("pet",),
    "daughter": ("child",),
    "son": ("child",),
    "wife": ("partner",),
    "husband": ("partner",),
    "girlfriend": ("partner",),
    "boyfriend": ("partner",),
    "rent": ("cost",),
}
"""A line that speaks of the key also speaks of the values."""


_WORDS = (english, chinese)
_TOKEN = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
_REFERENCE = re.compile(r"\{([a-z][a-z ]*)\}")
_UNSTEMMED = frozenset(english.UNSTEMMED.split())
_LONGEST_ENTRY = 5
# With ASCII, \b falls between a Chinese character and an English word.
FLAGS = re.IGNORECASE | re.ASCII


@dataclass(frozen=True, slots=True)
class Entry:
    """`key` is shared by synonyms. `implies` holds the keys of the kinds that the word belongs to."""

    role: Role
    key: str
    implies: frozenset[str] = frozenset()


def plain(text: str) -> str:
    """The form that the tables match. Letter case stays, since it marks names."""
    return simplified(unicodedata.normalize("NFKC", text).replace("’", "'"))


class Cues:
    """Patterns by name. A name stands for its pattern in any of the tables, of which each language has one."""

    def __init__(self, *tables: Mapping[str, str]) -> None:
        self._tables = tables
        self._compiled: dict[str, re.Pattern[str]] = {}

    def cue(self, name: str) -> re.Pattern[str]:
        if name not in self._compiled:
            self._compiled[name] = self.compile(self._source(name))
        return self._compiled[name]

    def has(self, name: str, text: str) -> bool:
        return self.cue(name).search(text) is not None

    def compile(self, source: str) -> re.Pattern[str]:
        """ASCII mode would count Chinese characters as punctuation, so `\\W` is made to leave them out."""
        return re.compile(self._expand(source).replace(r"\W", rf"[^\w{HAN}]"), FLAGS)

    def _source(self, name: str) -> str:
        if name == "person":
            people = (word for table in _WORDS for group in table.PEOPLE.values() for word in group.split())
            return "|".join(sorted(people, key=len, reverse=True))
        return "|".join(table[name] for table in self._tables if table[name])

    def _expand(self, source: str) -> str:
        return _REFERENCE.sub(lambda match: f"(?:{self._expand(self._source(match[1]))})", source)


_CUES = Cues(english.CUES, chinese.CUES)
cue, has = _CUES.cue, _CUES.has


def implied(key: str) -> frozenset[str]:
    direct = IMPLIES.get(key, ())
    return frozenset(direct).union(*(IMPLIES.get(each, ()) for each in direct))


def look_up(text: str) -> list[tuple[Entry | None, str, int, int]]:
    """The words of a plain text, longest first: each one's entry if it has one, its stem, its start and its end."""
    tokens = list(_TOKEN.finditer(text))
    stems = tuple(_stem(token[0]) for token in tokens)
    entries, found, at = _entries(), [], 0
    while at < len(tokens):
        lengths = range(min(_LONGEST_ENTRY, len(tokens) - at), 1, -1)
        length = next((n for n in lengths if stems[at : at + n] in entries), 1)
        found.append(
            (entries.get(stems[at : at + length]), stems[at], tokens[at].start(), tokens[at + length - 1].end())
        )
        at += length
    return found


@lru_cache(maxsize=4096)
def _stem(token: str) -> str:
    word = token.casefold()
    return word if word in _UNSTEMMED or len(word) <= 2 else next(iter(terms(word)), word)


def _stems(entry: str) -> tuple[str, ...]:
    return tuple(_stem(token) for token in _TOKEN.findall(entry))


@cache
def _entries() -> dict[tuple[str, ...], Entry]:
    entries: dict[tuple[str, ...], Entry] = {}
    for table in _WORDS:
        groups: list[tuple[Role, dict[str, str]]] = [
            ("filler", {"": table.FILLERS}),
            ("glue", {"": table.GLUE}),
            ("self", {"": table.SELF}),
            ("own", {"": table.OWN}),
            ("third", {"": table.THIRD}),
            ("companion", {"": table.COMPANIONS}),
            ("reset", {"": table.RESETS}),
            ("light", table.LIGHT),
            ("content", table.SYNONYMS),
            ("person", table.PEOPLE),
            ("predicate", table.PREDICATES),
        ]
        for role, group in groups:
            for key, words in group.items():
                entries |= {_stems(word): Entry(role, key, implied(key)) for word in words.split()}
        for kind, members in table.MEMBERS.items():
            for stems in map(_stems, members.split()):
                entry = entries.get(stems, Entry("content", "=" + " ".join(stems)))
                entries[stems] = replace(entry, implies=entry.implies | {kind} | implied(kind))
    return entries
