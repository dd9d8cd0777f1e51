"""Telling where an answer repeats something that a user said, from where it only uses the same word.

"You like pandas" repeats "Likes pandas", and `import pandas` does not. "Hi Will" repeats a name; "I will" does not.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from jiyi.language import mentions
from jiyi.language.redaction import Redactor, Span
from jiyi.language.support import overlap
from jiyi.language.text import fold
from jiyi.language.words import terms

_REPEATS = 0.6
"""The share of a statement's words that a sentence and its question must hold to repeat it."""
_REACH = 300  # characters of a sentence, to either side
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`")
_SENTENCE_END = re.compile(r"[。！？!?；;\n]|\.(?!\w)")
_TO_USER = re.compile(r"\b(?:your?|user)\b|[你您]|用户")
_LIKES = re.compile(r"\b(?:lov|enjoy|ador|hat|dislik)(?:es?|s)?\b|\b(?:fan|fond|favou?rite)\b")
_IDENTIFIER = re.compile(r"(?a).*@.*|(?:\D{0,2}\d){7,}|(?=.*[A-Za-z])(?=(?:.*\d){3})[\w-]{6,}")


@dataclass(frozen=True, eq=False)
class Told:
    """Something that a user said."""

    text: str
    values: frozenset[str]
    """What it is about: the city, the allergen, the number."""
    words: frozenset[str] = frozenset()
    """Its other words, which give it away only in a sentence that repeats it."""
    quotes: frozenset[str] = frozenset()
    """Whole clauses of it, which give it away wherever they stand."""
    is_private: bool = False
    """Its values give it away however ordinary they look, as an illness does, or a name in Chinese."""

    @cached_property
    def by_value(self) -> Redactor:
        return Redactor(self.values)

    @cached_property
    def by_word(self) -> Redactor:
        return Redactor(self.words)

    @cached_property
    def by_quote(self) -> Redactor:
        return Redactor(quote for quote in self.quotes if len(terms(quote)) > 1)

    @cached_property
    def by_identifier(self) -> Redactor:
        """An address or a long number has no other sense."""
        return Redactor(value for value in self.values if len(value) <= 100 and _IDENTIFIER.fullmatch(value))

    @cached_property
    def anyhow(self) -> Redactor:
        return Redactor(self.values | self.words | self.quotes)


@dataclass(frozen=True)
class Bystanders:
    """What an erasure must leave alone."""

    kept: Collection[Told] = ()
    """The facts that stay, and share a word with what goes."""
    ordinary: Collection[str] = ()
    """The names that are ordinary words too, in lower case."""

    def spare(self, text: str, span: Span) -> bool:
        """Whether the word is a part of a kept value (花 of 花生), or its clause states a kept fact."""
        start = max(span[0] - _REACH, 0)
        near, first, last = text[start : span[1] + _REACH], span[0] - start, span[1] - start
        for fact in self.kept:
            if any(a < last and first < b and (a < first or last < b) for a, b in fact.by_value.spans(near)):
                return True
            if fact.by_value.finds(near[first:last]):
                clauses = (near[a:b] for a, b in mentions.clause_spans(near) if a <= first < b)
                if any(overlap(fact.text, clause) == 1 for clause in clauses):
                    return True
        return False


class Echoes(Redactor):
    """Blanks what repeats the things told, in the answers to one question or in text that has no question."""

    def __init__(
        self,
        told: Iterable[Told],
        bystanders: Bystanders,
        question: str = "",
        answered: Collection[Told] = (),
        spelling: Iterable[str] = (),
    ) -> None:
        """`question` is what is left of it. The things `answered` were told in that very question.

        The words in `spelling` go in any sense.
        """
        super().__init__(spelling)
        self._told, self._bystanders, self._question, self._answered = list(told), bystanders, question, answered

    def spans(self, text: str) -> Iterator[Span]:
        yield from super().spans(text)
        for told in self._told:
            if told.anyhow.finds(text):
                yield from (span for span in self._echoes(told, text) if not self._bystanders.spare(text, span))

    def _echoes(self, told: Told, text: str) -> Iterator[Span]:
        code = [match.span() for match in _CODE.finditer(text)]
        is_answer = told in self._answered

        def is_code(span: Span) -> bool:
            return any(start <= span[0] < end for start, end in code)

        yield from told.by_quote.spans(text)
        yield from told.by_identifier.spans(text)
        for span in told.by_value.spans(text):
            word = text[slice(*span)]
            is_telling = _is_telling(told, word)
            if self._is_ordinary_use(told, text, span) or (is_code(span) and not is_telling):
                continue
            if is_answer or (is_telling and not self._is_asked(word)) or self._repeats(told, text, span):
                yield span
        for span in told.by_word.spans(text):
            if is_code(span) or self._is_asked(text[slice(*span)]):
                continue
            if is_answer or (self._repeats(told, text, span) and self._gives_away(told, text, span)):
                yield span

    def _gives_away(self, told: Told, text: str, span: Span) -> bool:
        """Whether what the sentence adds to its question is taken from the thing told, and not one word by chance."""
        added = set(terms(text[slice(*span)].join(_sentence(text, span)))).difference(terms(self._question[-_REACH:]))
        taken = added.intersection(terms(told.text))
        return len(taken) > 1 or 2 * len(taken) > len(added)

    def _is_asked(self, word: str) -> bool:
        """Whether the question brought the word up itself."""
        return bool(self._question) and Redactor([word]).finds(self._question)

    def _is_ordinary_use(self, told: Told, text: str, span: Span) -> bool:
        """Whether a name stands here as a word: in small letters, or opening a sentence as "Will you" does."""
        word = text[slice(*span)]
        if not (word.isascii() and word.isalpha()) or word == text or any(map(str.islower, _alike(told, word))):
            return False
        opens = not any(map(str.isalnum, _sentence(text, span)[0])) and re.match(r" \w", text[span[1] : span[1] + 2])
        return word.islower() or bool(opens and word.lower() in self._bystanders.ordinary)

    def _repeats(self, told: Told, text: str, span: Span) -> bool:
        before, after = _sentence(text, span)
        sentence = fold(before + text[slice(*span)] + after)
        asks_of_self = mentions.is_question(self._question) and mentions.is_of_self(self._question)
        is_short = len(set(terms(told.text))) <= 2  # "Libraries like pandas" holds all of "Likes pandas".
        if is_short and not (asks_of_self or _TO_USER.search(sentence)):
            return False
        seen = f"{sentence}\n{fold(self._question[-_REACH:]) if asks_of_self or not is_short else ''}"
        return overlap(_LIKES.sub("like", fold(told.text)), _LIKES.sub("like", seen)) >= _REPEATS


def _alike(told: Told, word: str) -> list[str]:
    """The values, as the user spelt them, for which the word may stand."""
    return [value for value in told.values if value[:3].lower() == word[:3].lower()]


def _is_telling(told: Told, word: str) -> bool:
    """Whether the word gives the thing away by itself. One character, a short round number or a weekday never does."""
    digits = sum(map(str.isdigit, word))
    if digits >= 5 or (digits and digits == len(word.replace(",", ""))):
        return digits >= 5 or (told.is_private and digits >= 3 and not word.endswith("0"))
    return told.is_private and len(word) > 1 and not mentions.is_date_word(word)


def _sentence(text: str, span: Span) -> tuple[str, str]:
    """The words of its sentence before a span, and those after."""
    before, after = text[max(span[0] - _REACH, 0) : span[0]], text[span[1] : span[1] + _REACH]
    return _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]
