"""Walking a JSON file of any size, holding only the values that are asked for."""

import codecs
import math
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from decimal import Decimal
from itertools import chain
from typing import Any

import ijson

from jiyi.errors import InputError
from jiyi.formats.sources import Source
from jiyi.text.catalogue import Phrase
from jiyi.text.decoding import MAX_NESTING, encoding_of

MAX_RECORD_BYTES = 32 * 2**20
MAX_RECORD_VALUES = 1_000_000

_DEEPER = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F][0-9a-fA-F]{2}))")
_LONGEST_ESCAPE = 12
_WITHIN_A_CHARACTER = bytes(range(0x30, 0x100))
"""In UTF-8 and GB18030, any other byte is a whole character."""

Event = tuple[str, Any]


class Cursor:
    """It stands on one value. Whatever part of a value is not read is passed over."""

    def __init__(self, source: Source, advance: Callable[[int], None] | None) -> None:
        self._source, self._advance = source, advance
        self._events = self._parse()
        self._depth = self._record_bytes = 0
        self._head: Event = ("", None)

    def start(self) -> None:
        """Stand on the file's top value."""
        self._head = self._next()

    def close(self) -> None:
        self._events.close()

    @property
    def is_object(self) -> bool:
        return self._head[0] == "start_map"

    @property
    def is_list(self) -> bool:
        return self._head[0] == "start_array"

    def fields(self) -> Iterator[str]:
        """Stand on each value of an object in turn, and yield its key. Anything but an object has none."""
        depth, is_object = self._depth, self.is_object
        while is_object and (event := self._next())[0] != "end_map":
            self._head = self._next()
            yield event[1]
            self._leave(depth)

    def items(self) -> Iterator[int]:
        """Stand on each item of a list in turn, and yield its position."""
        depth, is_list, position = self._depth, self.is_list, 0
        while is_list and (event := self._next())[0] != "end_array":
            self._head = event
            yield position
            self._leave(depth)
            position += 1

    def value(self) -> Any:
        outside = self._depth - (self.is_object or self.is_list)
        builder, (kind, value) = ijson.ObjectBuilder(), self._head
        for _ in range(MAX_RECORD_VALUES):
            if isinstance(value, Decimal):
                value = float(value) if math.isfinite(value) else None
            builder.event(kind, value)
            if self._depth == outside:
                return builder.value
            kind, value = self._next()
        raise InputError(
            Phrase("One of its records has more than the limit of {most:,} parts.", most=MAX_RECORD_VALUES)
        )

    def scalar(self) -> Any:
        """The value, or None for an object or a list."""
        return None if self.is_object or self.is_list else self.value()

    def finish(self) -> None:
        """Read to the end of the file, so that a fault there is found."""
        self._leave(0)
        next(self._events, None)

    def _leave(self, depth: int) -> None:
        self._record_bytes = 0
        while self._depth > depth:
            self._next()
            self._record_bytes = 0

    def _next(self) -> Event:
        event = next(self._events)
        if step := _DEEPER.get(event[0]):
            self._depth += step
            if self._depth > MAX_NESTING:
                raise InputError(Phrase("It is nested more than {most} levels deep.", most=MAX_NESTING))
        return event

    def _parse(self) -> Generator[Event, None, None]:
        """The parser is fed a line at a time, since it does not say where a fault is."""
        events = ijson.sendable_list()
        parser, line, is_blank = ijson.basic_parse_coro(events), 1, True
        for chunk in as_utf8(self._chunks()):
            self._record_bytes += len(chunk)
            if self._record_bytes > MAX_RECORD_BYTES:
                raise InputError(
                    Phrase("One of its records is larger than the limit of {most} MB.", most=MAX_RECORD_BYTES // 2**20)
                )
            is_blank = is_blank and not chunk.strip()
            if chunk.isspace() and b"\n" in chunk:  # Padding, in lines that would each cost a call.
                line, chunk = line + chunk.count(b"\n") - 1, b"\n"
            try:
                for piece in chunk.splitlines(keepends=True):
                    parser.send(piece)
                    line += piece.endswith(b"\n")
            except (ijson.JSONError, ValueError, ArithmeticError):
                yield from events
                raise InputError(Phrase("It is not valid JSON (line {line:,}).", line=line)) from None
            yield from events
            events.clear()
        try:
            parser.close()
        except (ijson.JSONError, ValueError, ArithmeticError):
            cause = Phrase("It is cut short: its JSON stops at line {line:,}. Download or copy it again.", line=line)
            raise InputError(Phrase("It is empty.") if is_blank else cause) from None
        yield from events

    def _chunks(self) -> Iterator[bytes]:
        for chunk in self._source.chunks():
            yield chunk
            if self._advance:
                self._advance(len(chunk))


@contextmanager
def walk(source: Source, advance: Callable[[int], None] | None = None) -> Iterator[Cursor]:
    """A cursor on the file's top value. `advance` is told of each stretch of bytes that has been read."""
    cursor = Cursor(source, advance)
    with closing(cursor):
        cursor.start()
        yield cursor


def as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A stream of bytes in any usual encoding, as the UTF-8 that the parser takes."""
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
