"""Blanking a value in a text, however it is cased or whichever Chinese script it is in."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from jiyi.language.text import fold, language_of

_MARKS = {"zh": "[已忘记]", "en": "[forgotten]"}
_folded = lru_cache(maxsize=20_000)(fold)


class Redactor:
    def __init__(self, values: Iterable[str]) -> None:
        wanted = sorted({_by_character(value.strip()) for value in values if value.strip()}, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_pattern, wanted)) or "(?!)")

    def __call__(self, text: str) -> str:
        pieces, end = [], 0
        for match in self._pattern.finditer(_by_character(text)):
            pieces += [text[end : match.start()], _MARKS[language_of(match[0])]]
            end = match.end()
        return "".join(pieces) + text[end:]

    def within(self, data: Any) -> Any:
        """The same for every text inside JSON data."""
        if isinstance(data, dict):
            return {name: self.within(value) for name, value in data.items()}
        if isinstance(data, list):
            return [self.within(value) for value in data]
        return self(data) if isinstance(data, str) else data

    def finds(self, data: Any) -> bool:
        return bool(self.within(data) != data)


def _by_character(text: str) -> str:
    """Folded so that every character keeps its position."""
    if text.isascii():
        return text.lower()
    return "".join(folded if len(folded := _folded(character)) == 1 else character for character in text)


def _pattern(value: str) -> str:
    """A word is matched whole, with its plural, so that forgetting "Al" leaves "also"."""
    before = "(?<![a-z0-9])" if value[0].isascii() and value[0].isalnum() else ""
    after = "(?:e?s)?(?![a-z0-9])" if value[-1].isascii() and value[-1].isalnum() else ""
    return before + r"\s+".join(map(re.escape, value.split())) + after
