"""The languages' tables, joined: one message may mix them."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

from jiyi.offline.concepts import IMPLIES
from jiyi.offline.en import cues as en_cues
from jiyi.offline.en import requests as en_requests
from jiyi.offline.en import words as en_words
from jiyi.offline.zh import cues as zh_cues
from jiyi.offline.zh import requests as zh_requests
from jiyi.offline.zh import words as zh_words
from jiyi.text import HAN, simplified
from jiyi.text.words import terms

Role = Literal[
    "filler", "glue", "self", "own", "third", "companion", "reset", "light", "time", "predicate", "person", "content"
]

_WORDS = (en_words, zh_words)
_CUES = (en_cues, zh_cues)
_SOURCES = (en_cues.CUES | en_requests.CUES, zh_cues.CUES | zh_requests.CUES)
_TOKEN = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
_REFERENCE = re.compile(r"\{([a-z][a-z ]*)\}")
_UNSTEMMED = frozenset(en_words.UNSTEMMED.split())
_LONGEST_ENTRY = 5
# With ASCII, \b falls between a Chinese character and an English word.
_FLAGS = re.IGNORECASE | re.ASCII


@dataclass(frozen=True, slots=True)
class Entry:
    """`key` is shared by synonyms. `implies` holds the keys of the kinds that the word belongs to."""

    role: Role
    key: str
    implies: frozenset[str] = frozenset()


def plain(text: str) -> str:
    """The form that the tables match. Letter case stays, since it marks names."""
    return simplified(unicodedata.normalize("NFKC", text).replace("’", "'"))


@cache
def cue(name: str) -> re.Pattern[str]:
    return _compile(_source(name))


def has(name: str, text: str) -> bool:
    return cue(name).search(text) is not None


@cache
def signs() -> list[tuple[str, re.Pattern[str]]]:
    """Patterns that show a concept where no word names it."""
    return [(key, _compile(_expand(source))) for table in _WORDS for key, source in table.SIGNS.items()]


def first_person(text: str) -> str:
    for table in _CUES:
        for pattern, replacement in table.FIRST_PERSON:
            text = re.sub(pattern, replacement, text, flags=_FLAGS)
    return text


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


def _compile(source: str) -> re.Pattern[str]:
    """ASCII mode would count Chinese characters as punctuation, so `\\W` is made to leave them out."""
    return re.compile(source.replace(r"\W", rf"[^\w{HAN}]"), _FLAGS)


def _source(name: str) -> str:
    if name == "person":
        people = (word for table in _WORDS for group in table.PEOPLE.values() for word in group.split())
        return "|".join(sorted(people, key=len, reverse=True))
    return _expand("|".join(sources[name] for sources in _SOURCES if sources[name]))


def _expand(source: str) -> str:
    return _REFERENCE.sub(lambda match: f"(?:{_source(match[1])})", source)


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
