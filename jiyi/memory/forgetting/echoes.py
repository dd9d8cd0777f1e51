"""Telling where an answer repeats something that a user said, from where it only uses the same word.

"You like pandas" repeats "Likes pandas", and `import pandas` does not. "Hi Will" repeats a name; "I will" does not.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from jiyi.forks import cached_property
from jiyi.memory.facts.speakers import unattributed
from jiyi.memory.facts.values import NAME_KEYS, PLACE_KEYS, values_of
from jiyi.records import Fact
from jiyi.text import fold, mentions
from jiyi.text.redaction import Redactor, Span, without_marks
from jiyi.text.words import overlap, terms

Sort = Literal["word", "name", "place", "private"]
_SORTS: dict[str, Sort] = {
    **dict.fromkeys(NAME_KEYS, "name"),
    **dict.fromkeys((*PLACE_KEYS, "employer", "workplace", "school"), "place"),
    **dict.fromkeys(("address", "birthday", "phone", "email"), "private"),
}
_PROSE = ("note", "working", "instruction", "decision")


_OF_FRAME, _OF_WHOLE = 0.5, 0.6
"""The share of a statement's words that a sentence and its question must hold to repeat it: beside a value, or else."""
_REACH = 300  # characters of a sentence, to either side
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`")
_SENTENCE_END = re.compile(r"[。！？!?；;\n]|\.(?!\w)")
_TO_USER = re.compile(r"\b(?:your?|user)\b|[你您]|用户")
_LIKES = re.compile(r"\b(?:lov|enjoy|ador|hat|dislik)(?:es?|s)?\b|\b(?:fan|fond|favou?rite)\b")
_AT = re.compile(r"(?i)(?:\b(?:in|at|near|from|around) |在)$")
_CALLED = re.compile("[好叫]$")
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
    sort: Sort = "word"
    """What its values are. That says where one gives it away with no more of the statement beside it."""
    by_chance: int = 1
    """How many of its words may lie scattered in a sentence that is about something else."""

    @cached_property
    def by_value(self) -> Redactor:
        return Redactor(self.values)

    @cached_property
    def frame(self) -> str:
        """The statement less its values: "Lives in"."""
        rest = without_marks(self.by_value(self.text))
        return rest if terms(rest) else self.text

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
        nearby: Collection[Told] = (),
    ) -> None:
        """`question` is what is left of it. The things `answered` were told in that very question, or looked up
        for it, and those `nearby` in its session. The words in `spelling` go in any sense.
        """
        super().__init__(spelling)
        self._nearby = nearby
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
            before, after = text[max(span[0] - 2, 0) : span[0]], text[span[1] : span[1] + 2]
            is_joined = re.search(r"(?a)\w[._/]$", before) or re.match(r"(?a)_\w|\(", after)
            return bool(is_joined) or any(start <= span[0] < end for start, end in code)

        yield from told.by_quote.spans(text)
        yield from told.by_identifier.spans(text)
        for span in told.by_value.spans(text):
            if self._is_ordinary_use(told, text, span) or (is_code(span) and not (is_answer and told.sort != "word")):
                continue
            is_telling = self._is_telling(told, text, span) and not self._is_asked(text[slice(*span)])
            if is_answer or is_telling or self._repeats(told.frame, _OF_FRAME, text, span):
                yield span
        for span in told.by_word.spans(text):
            if is_code(span) or self._is_asked(text[slice(*span)]):
                continue
            if is_answer or (self._repeats(told.text, _OF_WHOLE, text, span) and self._gives_away(told, text, span)):
                yield span

    def _is_telling(self, told: Told, text: str, span: Span) -> bool:
        """Whether the word gives the thing away alone. One character, a short round number or a weekday never does."""
        word, (before, after) = text[slice(*span)], _sentence(text, span)
        digits = sum(map(str.isdigit, word))
        if digits >= 5 or (digits and digits == len(word.replace(",", ""))):
            return digits >= 5 or (told.sort != "word" and digits >= 3 and not word.endswith("0"))
        if told.sort == "word" or len(word) == 1 or mentions.is_date_word(word):
            return False
        if told.sort == "private" or (word == text and not self._question.strip()):
            return True
        if re.search(r"\w [A-Z][a-z]+ $", before) or re.match(" [A-Z][a-z]", after):  # Jack London, Ben Nevis
            return False
        is_set_off = bool(before.strip() or after.strip()) and not (before.rstrip()[-1:] + after.lstrip()[:1]).strip(
            ",，:： "
        )
        if told.sort == "name":  # Two Chinese characters, such as 高兴, are often a word as well.
            return word.isascii() or len(word) > 2 or is_set_off or bool(_CALLED.search(before))
        return is_set_off or bool(_AT.search(before)) or (told in self._nearby and not before.strip())

    def _gives_away(self, told: Told, text: str, span: Span) -> bool:
        """Whether what the sentence adds to its question is taken from the thing told, and not there by chance."""
        added = set(terms(text[slice(*span)].join(_sentence(text, span)))).difference(terms(self._question[-_REACH:]))
        taken = added.intersection(terms(told.text))
        is_phrase = " " in (word := text[slice(*span)]) or not word.isascii()
        return len(taken) > (1 if is_phrase else told.by_chance) or 2 * len(taken) > len(added)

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

    def _repeats(self, statement: str, share: float, text: str, span: Span) -> bool:
        before, after = _sentence(text, span)
        sentence = fold(before + text[slice(*span)] + after)
        asks_of_self = mentions.is_question(self._question) and mentions.is_of_self(self._question)
        is_short = len(mentions.wording(statement)) <= 1  # "Libraries like pandas" holds all of "Likes pandas".
        if is_short and not (asks_of_self or _TO_USER.search(sentence)):
            return False
        seen = f"{sentence}\n{fold(self._question[-_REACH:]) if asks_of_self or not is_short else ''}"
        return overlap(_LIKES.sub("like", fold(statement)), _LIKES.sub("like", seen)) >= share


def _alike(told: Told, word: str) -> list[str]:
    """The values, as the user spelt them, for which the word may stand."""
    return [value for value in told.values if value[:3].lower() == word[:3].lower()]


def _sentence(text: str, span: Span) -> tuple[str, str]:
    """The words of its sentence before a span, and those after."""
    before, after = text[max(span[0] - _REACH, 0) : span[0]], text[span[1] : span[1] + _REACH]
    return _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]


def told_by(fact: Fact, clauses: set[str], extra: set[str]) -> Told:
    """`clauses` stated the fact, and `extra` are more words for its value."""
    fact = unattributed(fact)
    sort = "private" if fact.kind == "safety" else _SORTS.get(fact.key.rpartition(":")[2], "word")
    words = _words(fact.text) if fact.kind in _PROSE else set()
    numbers = {word for word in mentions.particulars(fact.text) if any(map(str.isdigit, word))}
    values = frozenset(values_of(fact) | numbers | extra)
    return Told(fact.text, values, frozenset(words), frozenset({fact.text, *clauses}), sort)


def told_in(clause: str, names: set[str]) -> Told:
    """Words that gave no fact. `names` are those of its names that can have come from nowhere else."""
    numbers = {word for word in mentions.particulars(clause) if not word[0].isupper() or not word.istitle()}
    return Told(clause, frozenset(numbers | names), frozenset(_words(clause)), frozenset({clause}), "name")


def _words(text: str) -> set[str]:
    """Numbers are left out, since the 000 of 85,000 is no word."""
    return {word for word in mentions.wording(text) if not any(map(str.isdigit, word))}
