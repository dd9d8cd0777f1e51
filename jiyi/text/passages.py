"""Splitting a document into passages that are short enough to be recalled whole."""

import re
from collections.abc import Iterator

from jiyi.text import sentences
from jiyi.text.tokens import count_tokens, cut, fitting

TOKENS = 200

_HEADING_TOKENS = 40
_HEADING = re.compile(r"#{1,6} +\S")
_FENCES = ("```", "~~~")


def passages(document: str) -> Iterator[str]:
    """Paragraphs stay together where they fit. A passage of Markdown opens with the headings that it stands under."""
    above: list[str] = []
    for own, body in _sections(document):
        outer = [line for line in above if own and _level(line) < min(map(_level, own))]
        for line in own:
            above = [*(one for one in above if _level(one) < _level(line)), line]
        while outer and count_tokens("\n".join([*outer, *own])) > _HEADING_TOKENS:
            del outer[0]
        headings = "\n".join([*outer, *own])
        # Headings that are too long to repeat are given once, as text.
        title = cut(headings, _HEADING_TOKENS)
        for part in _parts(body if title == headings else f"{headings}\n{body}", TOKENS - count_tokens(title) - 1):
            yield part if part.startswith(title) else f"{title}\n{part}"


def _level(heading: str) -> int:
    return heading.index(" ")


def _sections(document: str) -> Iterator[tuple[list[str], str]]:
    """Each run of text with the headings just above it. A `#` in a block of code is no heading."""
    headings: list[str] = []
    body: list[str] = []
    is_code = False
    for line in document.splitlines():
        is_code ^= line.lstrip().startswith(_FENCES)
        if not is_code and _HEADING.match(line):
            if body:
                yield headings, "\n".join(body)
                headings, body = [], []
            headings.append(line.rstrip())
        elif body or line.strip():
            body.append(line.rstrip())
    yield (headings, "\n".join(body)) if body else ([], "\n".join(headings))


def _parts(text: str, tokens: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        # No character costs less than a fifth of a token, so no more than this can fit.
        ahead = text[start : start + 5 * tokens + 1]
        size = fitting(ahead, tokens)
        size = size if size == len(ahead) else _last_break(ahead[:size])
        if part := ahead[:size].strip():
            yield part
        start += size


def _last_break(text: str) -> int:
    """Where to end a full passage: after a paragraph, a sentence or a word, unless that leaves it very short."""
    sentence = text.rfind(whole[-1]) if (whole := sentences(text)) else 0
    places = text.rfind("\n\n"), sentence, text.rfind(" ")
    return next((place for place in places if place > len(text) // 4), len(text))
