"""All that the index needs from a message's text, as bytes that can be stored beside it."""

import struct
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Self

import numpy as np
from numpy.typing import NDArray

from jiyi.memory.ranking.column import Ints
from jiyi.memory.ranking.postings import MAX_COUNT, Keys, key_of
from jiyi.memory.recall import cues
from jiyi.records import Message
from jiyi.text import dates, fold
from jiyi.text.words import compounds, terms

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
