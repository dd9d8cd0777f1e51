"""A stream of bytes in any usual encoding, as the UTF-8 that the parser takes."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from jiyi.errors import InputError
from jiyi.text.catalogue import Phrase
from jiyi.text.decoding import encoding_of

_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F][0-9a-fA-F]{2}))")
_LONGEST_ESCAPE = 12
_WITHIN_A_CHARACTER = bytes(range(0x30, 0x100))
"""In UTF-8 and GB18030, any other byte is a whole character."""


def as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    return (text.encode() for text in _without_lone_surrogates(_decoded(chunks)))


def _decoded(chunks: Iterator[bytes]) -> Iterator[str]:
    """The encoding is judged where the first byte that is not ASCII stands, which may be far into the file."""
    is_start = True
    for chunk in chunks:
        if not chunk.isascii() or (is_start and b"\0" in chunk[:4]):
            break
        is_start = False
        yield chunk.decode("ascii")
    else:
        return
    head = chunk + next(chunks, b"")
    # The sample must end with a whole character. Of UTF-16 and UTF-32, only the mark at the start is needed.
    encoding = encoding_of(head[:8] if is_start and b"\0" in head[:4] else head.rstrip(_WITHIN_A_CHARACTER))
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for data in chain([head], chunks):
            text = decoder.decode(data)
            yield text.lstrip("\ufeff") if is_start else text
            is_start = False
    except UnicodeError:
        raise InputError(
            Phrase("It starts as {encoding} text, but has bytes that are not. Save it as UTF-8.", encoding=encoding)
        ) from None


def _without_lone_surrogates(texts: Iterator[str]) -> Iterator[str]:
    """Half an emoji, as programs leave when they cut text, becomes U+FFFD. The parser would fail on it."""
    rest = ""
    for text in texts:
        done, rest = _mended(rest + text, _LONGEST_ESCAPE)
        yield done
    yield _mended(rest, 0)[0]


def _mended(text: str, margin: int) -> tuple[str, str]:
    """The text, and apart from it an end in which an escape may be incomplete."""
    cut, start, pieces = max(len(text) - margin, 0), 0, []
    for escape in _ESCAPE.finditer(text):
        if escape.start() >= cut:
            break
        if escape[1]:
            pieces += [text[start : escape.start()], "\ufffd"]
            start = escape.end()
        cut = max(cut, escape.end())
    return "".join([*pieces, text[start:cut]]), text[cut:]
