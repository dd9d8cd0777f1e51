"""The model's own sentences, in the user's language and script."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

from jiyi.offline.en import phrases as en
from jiyi.offline.zh import phrases as zh
from jiyi.text import Language, language_of, simplified

_PHRASES = {"zh": zh.PHRASES, "en": en.PHRASES}


@dataclass(frozen=True, slots=True)
class Phrasebook:
    language: Language
    traditional: bool

    @classmethod
    def suiting(cls, messages: list[str]) -> "Phrasebook":
        """For the first of the messages that has words: "3+4" is in no language."""
        text = next((text for text in messages if any(map(str.isalpha, text))), "")
        return cls(language_of(text), simplified(text) != text)

    def __call__(self, key: str, /, **values: object) -> str:
        return self.converted(_PHRASES[self.language][key]).format(**values)

    def __contains__(self, key: str) -> bool:
        return key in _PHRASES[self.language]

    def converted(self, text: str) -> str:
        return str(_to_traditional().convert(text)) if self.traditional else text

    def joined(self, sentences: Iterable[str]) -> str:
        return self("space").join(sentences)

    def listed(self, names: Iterable[str]) -> str:
        return self("list comma").join(names)

    def weekday(self, day: date) -> str:
        return self("weekdays").split()[day.weekday()]

    def currency(self, code: str) -> str:
        from babel.numbers import get_currency_name

        return self("currency", code=code, name=self.converted(get_currency_name(code, locale=self.language)))


@cache
def _to_traditional() -> Any:
    import opencc

    return opencc.OpenCC("s2tw")
