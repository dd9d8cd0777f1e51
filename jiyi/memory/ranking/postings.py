"""Which rows hold which terms, at four bytes a posting."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from jiyi.memory.ranking.column import Ints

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
