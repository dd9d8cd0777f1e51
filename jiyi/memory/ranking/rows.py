"""One user's messages as columns of numbers, in the order in which they were added. No text is kept."""

import re
from collections.abc import Sequence
from datetime import tzinfo

import numpy as np

from jiyi.memory.ranking.analysis import TRAITS, Analyses
from jiyi.memory.ranking.column import Column
from jiyi.memory.ranking.postings import Postings
from jiyi.records import Message
from jiyi.text.words import terms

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
        self.assistant.extend([message.role != "user" for message in messages])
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
