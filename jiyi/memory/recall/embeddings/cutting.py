"""Cutting a long text into the passages that are embedded and ranked apart."""

import re

MOST_PASSAGES = 8

# A token takes about four bytes of UTF-8, in English and in Chinese alike.
_PASSAGE_BYTES = 512
_READ_BYTES = 8192
_BREAKS = [re.compile(each) for each in (r"\n\s*", r"[.!?;]\s+|[。！？；]", r"[\s，、]")]  # the best first


def passages_of(text: str) -> list[str]:
    """Its start, in parts of about equal size that end where lines or sentences do. A short text is its own passage.

    Stored vectors go by these parts' numbers, so the cuts must not change.
    """
    read = text[:_READ_BYTES].encode(errors="replace")[:_READ_BYTES]
    count = min(-(-len(read) // _PASSAGE_BYTES), MOST_PASSAGES)
    if count < 2:
        return [text]
    length = len(read.decode(errors="ignore"))
    cuts = [_break_near(text, length * number // count, length // count // 3) for number in range(1, count)]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, length], strict=True)]


def _break_near(text: str, place: int, reach: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, place - reach, place + reach)]:
            return min(ends, key=lambda end: abs(end - place))
    return place
