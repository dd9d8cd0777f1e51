"""Pure functions over Chinese and English text. This module cleans, folds and splits it."""

import re
import unicodedata
from functools import cache
from typing import Any, Literal

Language = Literal["zh", "en"]

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
"""The ranges of Chinese characters, for use inside a regular expression's brackets."""

_HAN = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile(r"[A-Za-z]+")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SENTENCE_END = re.compile(r"(?<=[。！？!?；;\n])(?![。！？!?”’」』）)\"])|(?<=[^\s.]\.)(?=\s)")


def clean(text: str) -> str:
    """Drop NULs and replace lone surrogates, which no database or JSON body can carry."""
    if not _UNSTORABLE.search(text):
        return text
    return text.replace("\0", "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@cache
def _to_simplified() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def simplified(text: str) -> str:
    """Write traditional Chinese characters as simplified ones."""
    return str(_to_simplified().convert(clean(text))) if _HAN.search(text) else text


@cache
def _to_traditional() -> Any:
    import opencc

    return opencc.OpenCC("s2tw")


def traditional(text: str) -> str:
    return str(_to_traditional().convert(clean(text)))


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """A pattern that ignores letter case, compiled when it is first needed."""
    return re.compile(pattern, re.IGNORECASE)


class _Simplified(dict[int, str]):
    """A table for `str.translate` that fills as characters are met."""

    def __missing__(self, code: int) -> str:
        converted = simplified(chr(code))
        return self.setdefault(code, converted if len(converted) == 1 else chr(code))


_SIMPLIFIED = _Simplified()


def plain(text: str) -> str:
    """`text` in simplified characters, one for one."""
    return text if text.isascii() else text.translate(_SIMPLIFIED)


def fold(text: str) -> str:
    """The form in which texts are compared: no letter case, full-width letters or traditional characters."""
    return simplified(unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))


def language_of(text: str) -> Language:
    """Chinese unless English words outnumber Chinese characters."""
    characters = len(_HAN.findall(text))
    return "zh" if characters and characters >= len(_LATIN_WORD.findall(text)) else "en"


def sentences(text: str) -> list[str]:
    """Split after each sentence's closing punctuation, which stays with it."""
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


# Taking out the `<think>` block that some models put ahead of their answer.

_OPEN, _CLOSE = "<think>", "</think>"


def without_reasoning(text: str) -> str:
    """The answer alone. Some chat templates open the block themselves, so a closing tag is enough to end one."""
    before, closed, after = text.partition(_CLOSE)
    if closed and _OPEN not in before and (not before or before.endswith("\n") or after.startswith("\n")):
        text = after
    stream = ReasoningFilter()
    return (stream.feed(text) + stream.finish()).strip()


class ReasoningFilter:
    """Passes on a streamed answer, less its leading blocks. A tag later in the answer is the answer's own text."""

    def __init__(self) -> None:
        self._held = ""
        self._thinking = self._answering = False

    def feed(self, piece: str) -> str:
        if self._answering:
            return piece
        self._held += piece
        while True:
            if self._thinking:
                _, closed, after = self._held.partition(_CLOSE)
                if not closed:
                    self._held = self._held[-len(_CLOSE) :]
                    return ""
                self._held, self._thinking = after, False
            self._held = self._held.lstrip()
            if self._held.startswith(_OPEN):
                self._held, self._thinking = self._held[len(_OPEN) :], True
            elif _OPEN.startswith(self._held):
                return ""
            else:
                self._answering = True
                return self._held

    def finish(self) -> str:
        """What was held back because it might have become a tag."""
        return "" if self._thinking or self._answering else self._held
