"""Blanking a value in a text, however it is cased, spaced or escaped, and whichever Chinese script it is in."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from jiyi.text import fold, language_of

MARKS = {"zh": "[已忘记]", "en": "[forgotten]"}

_MARK = re.compile(r"\[(?:已忘记|forgotten|masked [a-z ]{1,12})\]")
_GAP = r"(?:[\s_+-]|%20|\\+[nrt])+"
_NUMBER = re.compile(r"\d(?:[ -]?\d){6,}")
_AMOUNT = re.compile(r"[$£€¥]?(?:([1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{3,14})|([1-9]\d{0,3}(?:\.\d)?)([k万]))")
_UNITS = {"k": 1000, "万": 10_000}

Span = tuple[int, int]


class Redactor:
    def __init__(self, values: Iterable[str]) -> None:
        self.values = frozenset(value.strip() for value in values if without_marks(value).strip())
        # A pattern is tried at every character, so most texts are ruled out by a plain search first.
        self.clues: dict[str, list[str]] = {}
        for value in self.values:
            self.clues.setdefault(_clue(value), []).append(value)
        self._patterns: dict[str, re.Pattern[str]] = {}

    def __call__(self, text: str) -> str:
        return blanked(text, self.spans(text))

    def within(self, data: Any) -> Any:
        """The same for every text inside JSON data whose keys and numbers are the program's own."""
        if isinstance(data, dict):
            return {name: self.within(value) for name, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.within(value) for value in data]
        return self(data) if isinstance(data, str) else data

    def throughout(self, data: Any) -> Any:
        """The same for JSON data whose keys and numbers may be the user's too, such as a tool's arguments."""
        if isinstance(data, dict):
            return {self(str(name)): self.throughout(value) for name, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.throughout(value) for value in data]
        if isinstance(data, int | float) and self.finds(str(data)):
            return MARKS["en"]
        return self.within(data)

    def finds(self, data: Any) -> bool:
        if isinstance(data, str):
            return any(self.spans(data))
        if isinstance(data, dict):
            return self.finds(list(data.values()))
        return isinstance(data, list | tuple) and any(map(self.finds, data))

    def spans(self, text: str) -> Iterator[Span]:
        """Where the values stand, in no order."""
        view = view_of(text) if self.values else ""
        for clue in self.clues if "\\u" in view else filter(view.__contains__, self.clues):
            yield from (match.span(1) for match in self._pattern(clue).finditer(view))

    def _pattern(self, clue: str) -> re.Pattern[str]:
        if clue not in self._patterns:
            spellings = {spelling for value in self.clues[clue] for spelling in _spellings(value)}
            # A lookahead, so that values which overlap are all found.
            self._patterns[clue] = re.compile(f"(?=({'|'.join(sorted(spellings, key=len, reverse=True))}))")
        return self._patterns[clue]


def blanked(text: str, spans: Iterable[Span]) -> str:
    """`text` with a mark in the place of each span. Spans with only space between them make one mark."""
    pieces: list[str] = []
    end = 0
    for start, stop in sorted(spans):
        if not pieces or text[end:start].strip(" "):
            pieces += [text[end:start], mark_for(text[start:stop])]
        end = max(end, stop)
    return "".join(pieces) + text[end:]


def mark_for(text: str) -> str:
    """What stands in the place of a text that was erased."""
    return MARKS[language_of(text)]


def is_blank(text: str) -> bool:
    """Whether only marks are left of a text."""
    return "[" in text and not any(map(str.isalnum, without_marks(text)))


def without_marks(text: str) -> str:
    """With NULs in the place of the marks that forgetting and masking leave."""
    return _MARK.sub(lambda mark: "\0" * len(mark[0]), text) if "[" in text else text


def view_of(text: str) -> str:
    """Folded so that every character keeps its position."""
    text = without_marks(text)
    return text.lower() if text.isascii() else text.translate(_FOLDED)


class _Folded(dict[int, str]):
    """A table for `str.translate` that fills as characters are met."""

    def __missing__(self, code: int) -> str:
        folded = fold(chr(code))
        if len(folded) != 1:
            return self.setdefault(code, chr(code))
        base = unicodedata.normalize("NFD", folded)[0]
        return self.setdefault(code, base if base.isascii() else folded)


_FOLDED = _Folded({ord("’"): "'"})


def _clue(value: str) -> str:
    """Letters that every spelling of a value holds, unless it is escaped."""
    seen = view_of(value)
    if _NUMBER.fullmatch(seen) or _AMOUNT.fullmatch(seen):
        return next(filter(str.isdigit, seen))
    return max(re.split(r"[\s-]+", seen.removesuffix("s")), key=len)


def _spellings(value: str) -> Iterator[str]:
    """A word is matched whole, singular or plural, so that forgetting "Al" leaves "also"."""
    seen = view_of(value)
    before = r"(?:(?<![a-z0-9])|(?<=\\[nrt])|(?<=%20)|(?<=\\u[0-9a-f]{4}))" if _is_latin(seen[0]) else ""
    if amount := _AMOUNT.fullmatch(seen):
        yield _alone(
            _amount(int(amount[1].replace(",", "")) if amount[1] else round(float(amount[2]) * _UNITS[amount[3]]))
        )
    if _NUMBER.fullmatch(seen):
        yield "[ -]?".join(filter(str.isdigit, seen))
    elif seen.isdigit():
        yield _alone(seen)
    elif _is_latin(seen[-1]) and not amount:
        yield before + _joined(re.sub("(?<=[a-z]{2}[a-rt-z])s$", "", seen)) + "(?:e?s)?(?![a-z0-9])"
    elif not amount:
        yield before + _joined(seen)
    if not value.isascii():  # as JSON escapes it, once or more
        yield from (re.escape(json.dumps(form)[1:-1].lower()).replace(r"\\", r"\\+") for form in {value, seen})


def _amount(number: int) -> str:
    """85000 is also written 85,000, 85 000, 85k and 8.5万."""
    short = (re.escape(f"{number / size:g}{unit}") for unit, size in _UNITS.items() if number % (size // 10) == 0)
    return "|".join([f"{number:,}".replace(",", "[,' ]?"), *(f"{form}(?![a-z])" for form in short if form[0] != "0")])


def _alone(number: str) -> str:
    """Not as a part of a longer number."""
    return rf"(?<!\d)(?<!\d\.)(?:{number})(?!\d|,\d{{3}}(?!\d))"


def _joined(words: str) -> str:
    return _GAP.join(map(re.escape, re.split(r"(?<=\S)[\s-]+(?=\S)", words)))


def _is_latin(character: str) -> bool:
    return character.isascii() and character.isalnum()
