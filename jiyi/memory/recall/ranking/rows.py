"""One user's messages as columns of numbers, in the order in which they were added. No text is kept."""

import re
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import lru_cache
from typing import Any, Self
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from jiyi.memory.recall import cues
from jiyi.records import Message
from jiyi.text import dates, fold
from jiyi.text.words import compounds, terms

# An array that grows at its end.

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


class Column:
    """`values` is a view of the rows so far. Rows may be changed through it; growing replaces it."""

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self._room: NDArray[Any] = np.zeros((0, *row_shape), dtype)
        self.values: NDArray[Any] = self._room

    def grow_to(self, length: int) -> None:
        """New rows are zero."""
        if length > len(self._room):
            # Little spare room, as the index has a memory budget; copying is still amortised.
            room = np.zeros((length + len(self._room) // 32 + 8, *self._room.shape[1:]), self._room.dtype)
            room[: len(self.values)] = self.values
            self._room = room
        self.values = self._room[:length]

    def extend(self, rows: ArrayLike) -> None:
        rows, start = np.asarray(rows), len(self.values)
        if len(rows):
            self.grow_to(start + len(rows))
            self.values[start:] = rows

    @property
    def nbytes(self) -> int:
        return self._room.nbytes


# Which rows hold which terms, at four bytes a posting.

Keys = NDArray[np.uint64]

MAX_COUNT = 15
_COUNT_BITS = 4
_KIN_LETTERS = 4
_GROWTH = 16  # each segment is at least this many times larger than the next, so there are few to look in
_SMALLEST = 1024


@lru_cache(maxsize=20_000)
def key_of(term: str) -> int:
    """A term's 64-bit key. Words that start alike (kin, such as "adopt" and "adopter") share the upper half."""
    whole = term.encode(errors="replace")
    return crc32(whole[:_KIN_LETTERS] if has_kin(term) else whole[::-1]) << 32 | crc32(whole)


def keys_of(terms: Iterable[str]) -> Keys:
    return np.array([key_of(term) for term in terms], np.uint64)


def has_kin(term: str) -> bool:
    return len(term) >= _KIN_LETTERS and term.isascii() and term.isalpha()


def kin_range(keys: Keys) -> tuple[Keys, Keys]:
    lower_half = np.uint64(0xFFFFFFFF)
    return keys & ~lower_half, keys | lower_half


@dataclass(frozen=True, slots=True)
class _Segment:
    keys: Keys
    starts: NDArray[np.uint32]
    postings: NDArray[np.uint32]

    @classmethod
    def of(cls, keys: Keys, postings: NDArray[np.uint32]) -> Self:
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        starts = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1], [True])))
        return cls(keys[starts[:-1]], starts.astype(np.uint32), postings[order])

    def bounds(self, lowest: Keys, highest: Keys) -> tuple[Ints, Ints]:
        return self.starts[self.keys.searchsorted(lowest)], self.starts[self.keys.searchsorted(highest, "right")]


class Postings:
    """A few sorted segments, so that a write merges only the small ones."""

    def __init__(self) -> None:
        self._segments: list[_Segment] = []

    def add(self, keys: Keys, rows: Ints, counts: Ints) -> None:
        if not len(keys):
            return
        postings = rows.astype(np.uint32) << _COUNT_BITS | counts.astype(np.uint32)
        while self._segments and len(self._segments[-1].postings) < max(_GROWTH * len(keys), _SMALLEST):
            older = self._segments.pop()
            keys = np.concatenate((older.keys.repeat(older.starts[1:] - older.starts[:-1]), keys))
            postings = np.concatenate((older.postings, postings))
        self._segments.append(_Segment.of(keys, postings))

    def count(self, lowest: Keys, highest: Keys) -> Ints:
        """How many postings each range of keys has."""
        total = np.zeros(len(lowest), np.int64)
        for segment in self._segments:
            starts, ends = segment.bounds(lowest, highest)
            total += ends - starts
        return total

    def find(self, lowest: Keys, highest: Keys) -> tuple[Ints, Ints]:
        """The rows and counts of the postings of each range of keys, range after range."""
        slices = []
        for segment in self._segments:
            starts, ends = segment.bounds(lowest, highest)
            slices.append([segment.postings[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)])
        parts = [part for of_range in zip(*slices, strict=True) for part in of_range]
        postings = np.concatenate(parts) if parts else np.zeros(0, np.uint32)
        return (postings >> _COUNT_BITS).astype(np.intp), postings & MAX_COUNT

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for each in self._segments for part in (each.keys, each.starts, each.postings))


# All that the index needs from a message's text, as bytes that can be stored beside it.

ANALYSIS_VERSION = 1
"""Raised whenever terms, cues, dates or the layout change. Stored analyses of another version must be made anew."""

TRAITS = (*cues.SAYS, "question", "last_question")

_OPENING = 600  # characters in which cues and dates are looked for
_CLOSING = 150  # characters in which a question counts as put to the next speaker
_MAX_PERIODS = 4
_HEAD = np.dtype([("length", "<u4"), ("traits", "u1", len(TRAITS)), ("periods", "<i4", (_MAX_PERIODS, 2))])
_TERM = np.dtype([("key", "<u8"), ("count", "u1")])


def analyse(message: Message, zone: tzinfo) -> bytes:
    """`zone` is the user's: it decides which day "yesterday" was."""
    folded = fold(message.text)
    words = terms(folded)
    counts = Counter(words + compounds(folded))
    opening = folded[:_OPENING]
    traits = [*cues.count(cues.SAYS, opening), "?" in folded[-_CLOSING:], folded.rstrip().endswith("?")]
    periods = dates.periods(opening, message.at.astimezone(zone).date())
    days = list(dict.fromkeys((period.first.toordinal(), period.last.toordinal()) for period in periods))
    head = np.array((len(words), np.minimum(traits, 4), (days + [(0, 0)] * _MAX_PERIODS)[:_MAX_PERIODS]), _HEAD)
    body = (struct.pack("<QB", key_of(term), min(count, MAX_COUNT)) for term, count in counts.items())
    return head.tobytes() + b"".join(body)


@dataclass(frozen=True, slots=True)
class Analyses:
    """Many analyses, unpacked at once. `keys`, `counts` and `owners` have an entry per term of each message."""

    lengths: Ints
    traits: NDArray[np.uint8]
    periods: Ints
    keys: Keys
    counts: Ints
    owners: Ints

    @classmethod
    def unpack(cls, blobs: Sequence[bytes]) -> Self:
        heads = np.frombuffer(b"".join(blob[: _HEAD.itemsize] for blob in blobs), _HEAD)
        body = np.frombuffer(b"".join(blob[_HEAD.itemsize :] for blob in blobs), _TERM)
        owners = np.arange(len(blobs)).repeat([(len(blob) - _HEAD.itemsize) // _TERM.itemsize for blob in blobs])
        return cls(heads["length"], heads["traits"], heads["periods"], body["key"].copy(), body["count"], owners)


# The rows.

_PAUSE = 12 * 3600  # seconds of silence after which a session counts as a new conversation


class Rows:
    """A conversation is a stretch of one session without a long pause. Its ends are their own neighbours."""

    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone
        self.postings = Postings()
        self.seconds = Column(np.float64)
        self.day = Column(np.int32)
        self.length = Column(np.float32)
        self.traits = Column(np.uint8, len(TRAITS))
        self.assistant = Column(np.bool_)
        self.speaker = Column(np.int32)
        self.conversation = Column(np.intp)
        self.position = Column(np.int32)
        self.previous = Column(np.intp)
        self.next = Column(np.intp)
        self.periods = Column(np.int32, 3)
        """The row, first day and last day of each period that a message names."""
        self.conversations = 0
        self.total_length = 0.0
        self.speaker_terms: list[frozenset[str]] = []
        self._speakers: dict[str | None, int] = {}
        self._latest: dict[str, tuple[int, float, int, int]] = {}

    def __len__(self) -> int:
        return len(self.day.values)

    def add(self, messages: Sequence[Message], analyses: Analyses) -> None:
        start = len(self)
        seconds = [message.at.timestamp() for message in messages]
        self.day.extend([message.at.astimezone(self.zone).toordinal() for message in messages])
        self.seconds.extend(seconds)
        self.length.extend(analyses.lengths + 1)
        self.total_length += float(analyses.lengths.sum()) + len(messages)
        self.traits.extend(analyses.traits)
        self.assistant.extend([message.role == "assistant" for message in messages])
        self.speaker.extend([self._speaker(message.name) for message in messages])
        owners, slots = np.nonzero(analyses.periods[:, :, 0])
        self.periods.extend(np.column_stack((owners + start, analyses.periods[owners, slots])))
        self.postings.add(analyses.keys, analyses.owners + start, analyses.counts)
        self._link([message.session for message in messages], seconds, start)

    def without_speakers(self, text: str) -> str:
        """`text` less the names of speakers, unless they are all that it says."""
        rest = text
        for name in sorted((name for name in self._speakers if name and name in text), key=len, reverse=True):
            if self.speaker_terms[self._speakers[name]]:
                rest = re.sub(rf"(?<![A-Za-z]){re.escape(name)}(?:['’]s)?(?![A-Za-z])", "", rest)
        return rest if rest == text or terms(rest) else text

    def _speaker(self, name: str | None) -> int:
        if name not in self._speakers:
            self._speakers[name] = len(self._speakers)
            self.speaker_terms.append(frozenset(terms(name or "")))
        return self._speakers[name]

    def _link(self, sessions: list[str], seconds: list[float], start: int) -> None:
        links = []
        for row, (session, second) in enumerate(zip(sessions, seconds, strict=True), start):
            previous, then, conversation, position = self._latest.get(session, (row, -np.inf, 0, 0))
            if abs(second - then) > _PAUSE:
                previous, conversation, position = row, self.conversations, 0
                self.conversations += 1
            self._latest[session] = row, second, conversation, position + 1
            links.append((previous, conversation, position))
        previous_rows, conversations, positions = np.array(links).T
        self.previous.extend(previous_rows)
        self.conversation.extend(conversations)
        self.position.extend(positions)
        rows = np.arange(start, len(self))
        self.next.extend(rows)
        self.next.values[previous_rows[positions > 0]] = rows[positions > 0]

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in vars(self).values() if isinstance(part, Column | Postings))
