"""Running the tables' patterns over text in either script. A match's spans hold for the text as it was written."""

import re
from functools import cache

from jiyi.language.statements.grammar import Rewrites
from jiyi.language.text import simplified


@cache
def compiled(pattern: str) -> re.Pattern[str]:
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


def starts(pattern: str, text: str) -> re.Match[str] | None:
    return compiled(pattern).match(plain(text))


def holds(pattern: str, text: str) -> re.Match[str] | None:
    return compiled(pattern).search(plain(text))


def whole(pattern: str, text: str) -> re.Match[str] | None:
    return compiled(pattern).fullmatch(plain(text))


def after(pattern: str, text: str) -> str:
    """`text` less an opening that matches."""
    match = starts(pattern, text)
    return text[match.end() :].lstrip() if match else text


def before(pattern: str, text: str) -> str:
    """`text` up to the first match."""
    match = holds(pattern, text)
    return text[: match.start()].rstrip() if match else text


def groups(match: re.Match[str], text: str) -> dict[str, str]:
    """The named groups as `text` spells them. One that took no part is empty."""
    return {name: text[slice(*match.span(name))] for name in match.re.groupindex}


def split(pattern: str, text: str) -> list[tuple[int, str]]:
    """The stretches between matches, each with its position."""
    edges = [0, *(edge for match in compiled(pattern).finditer(plain(text)) for edge in match.span()), len(text)]
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [(start, piece) for start, end in spans if (piece := text[start:end].strip())]


def rewrite(rewrites: Rewrites, text: str) -> str:
    for pattern, replacement in rewrites:
        text = compiled(pattern).sub(replacement, text)
    return text
