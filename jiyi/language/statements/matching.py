"""Running the tables' patterns over text in either script. A match's spans hold for the text as it was written."""

import re

from jiyi.language.statements.grammar import Rewrites
from jiyi.language.text import compiled, plain

__all__ = ["after", "before", "compiled", "groups", "holds", "plain", "rewrite", "split", "starts", "whole"]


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
