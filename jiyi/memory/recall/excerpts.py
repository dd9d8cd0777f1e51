"""Comparing the texts of hits, and cutting a long one to the part that matters."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

from jiyi.memory.recall.cues import DENIALS
from jiyi.text import fold, sentences
from jiyi.text.tokens import count_tokens, cut
from jiyi.text.words import terms

_WORD = re.compile(r"[a-z0-9]+|\w")
_COMPARED_CHARACTERS = 2000
_SAME_SHARE = 0.8
_PART, _PART_STEP = 300, 250  # characters; a long sentence is read in overlapping parts


@dataclass(frozen=True, slots=True)
class Wording:
    """Who said which words, in order, whatever the case, script or punctuation."""

    speaker: str | None
    words: list[str]
    distinct: set[str]

    @classmethod
    def of(cls, text: str, speaker: str | None = None) -> Self:
        words = _WORD.findall(fold(text[:_COMPARED_CHARACTERS]))
        return cls(speaker, words, set(words))

    def repeats(self, other: Self) -> bool:
        """Whether it is `other` again, or most of it. One new word, such as a number or a "not", may be the point."""
        if self.speaker != other.speaker or not self.words or not other.distinct.issuperset(self.distinct):
            return False
        if len(self.words) < _SAME_SHARE * len(other.words):
            return False
        remaining = iter(other.words)
        return all(word in remaining for word in self.words) and self._denials() == other._denials()

    def _denials(self) -> int:
        return sum(word in DENIALS for word in self.words)


def matching_part(text: str, query: str, tokens: int) -> str:
    """The sentence that shares most with the query, with as many of those after it, then before it, as fit."""
    if count_tokens(text) <= tokens:
        return text
    wanted = set(terms(query[:_COMPARED_CHARACTERS]))
    parts = [each[start : start + _PART] for each in sentences(text) for start in range(0, len(each), _PART_STEP)]
    if not parts:
        return ""
    shared = [wanted.intersection(terms(part)) for part in parts]
    holders = Counter(term for each in shared for term in each)  # a word that is everywhere points nowhere
    best = max(range(len(parts)), key=lambda place: sum(1 / holders[term] for term in shared[place]))
    first, last, room = best, best, tokens - count_tokens(parts[best])
    while last + 1 < len(parts) and (size := count_tokens(parts[last + 1]) + 1) <= room:
        last, room = last + 1, room - size
    while first and (size := count_tokens(parts[first - 1]) + 1) <= room:
        first, room = first - 1, room - size
    return cut(" ".join(parts[first : last + 1]), tokens)
