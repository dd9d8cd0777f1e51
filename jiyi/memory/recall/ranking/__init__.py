"""Ranking one user's messages against a query, by their words, meaning, dates and place in the conversation."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Self

import numpy as np

from jiyi.errors import InputError
from jiyi.memory.recall.embeddings import Embedding
from jiyi.memory.recall.ranking.matching import Query
from jiyi.memory.recall.ranking.rows import Analyses, Flags, Floats, Rows, analyse
from jiyi.memory.recall.ranking.signals import SHORTLIST, Mode, Shortlist, Signals, shortlist, signals
from jiyi.memory.recall.ranking.subjects import later_rows, recurring_rows
from jiyi.memory.recall.ranking.vectors import Vectors
from jiyi.memory.recall.ranking.weights import (
    Weights,
    benefit_of_doubt,
    exact_first,
    has_grounds,
    most_relevance,
    newer_first,
    placed_by_words,
    shipped,
)
from jiyi.records import Message
from jiyi.text.catalogue import Phrase

_EXACT_RELEVANCE, _WHOLE_RELEVANCE = 0.9, 0.5  # the least for holding a code of the query, or all its words
_BYTES_PER_ID = 150  # the string, and its places in a list and a dict


@dataclass(frozen=True, slots=True)
class Ranked:
    """`score` orders the hits of one search. `relevance`, from 0 to 1, means the same in every search and index."""

    id: str
    score: float
    relevance: float
    previous: str | None
    next: str | None
    """The ids of its neighbours in its conversation."""
    is_reply: bool
    """Whether the message before it asks something."""
    passage: int | None
    """For a long text that has vectors: which of its `passages` is nearest the query in meaning."""
    _names: Sequence[str] = field(repr=False, compare=False)
    _parts: Floats = field(repr=False, compare=False)

    def plus(self, reason: str, points: float) -> Self:
        parts = np.append(self._parts, points)
        return replace(self, score=self.score + points, _names=[*self._names, reason], _parts=parts)

    def explain(self, detailed: bool = False) -> dict[str, float]:
        """What each group of signals, or each signal, added to the score; the largest first."""
        sums: dict[str, float] = {}
        for name, part in zip(self._names, self._parts.tolist(), strict=True):
            key = name if detailed else name.partition(".")[0]
            sums[key] = sums.get(key, 0) + part
        return {name: sums[name] for name in sorted(sums, key=lambda name: -sums[name]) if abs(sums[name]) > 1e-9}


class Index:
    """Grows as messages and their embeddings arrive. To forget a message, build a new one.

    Searches may run together, but not while something is being added.
    """

    def __init__(self, zone: tzinfo) -> None:
        self._rows = Rows(zone)
        self._vectors: Vectors | None = None
        self._ids: list[str] = []
        self._row_of: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, key: str) -> bool:
        return key in self._row_of

    @property
    def nbytes(self) -> int:
        return self._rows.nbytes + (self._vectors.nbytes if self._vectors else 0) + _BYTES_PER_ID * len(self)

    @property
    def has_embeddings(self) -> bool:
        return self._vectors is not None

    def holds_other_than(self, ids: Collection[str]) -> bool:
        return len(self) > len(ids) or not all(key in ids for key in self._ids)

    def add(self, messages: Sequence[Message], analyses: Sequence[bytes] | None = None) -> None:
        """Append messages in the order of their sessions. With their stored `analyses`, their texts are not read."""
        ids = {message.id: row for row, message in enumerate(messages, len(self))}
        if len(ids) < len(messages) or any(key in self._row_of for key in ids):
            raise InputError(Phrase("Each message in an index needs an id of its own."))
        if analyses is None:
            analyses = [analyse(message, self._rows.zone) for message in messages]
        if len(analyses) != len(messages):
            raise InputError(
                Phrase(
                    "There are {count} analyses for {messages} messages.",
                    count=len(analyses),
                    messages=len(messages),
                )
            )
        if not messages:
            return
        self._rows.add(messages, Analyses.unpack(analyses))
        self._ids += ids
        self._row_of |= ids
        if self._vectors:
            self._vectors.grow_to(len(self))

    def set_embeddings(self, embeddings: Mapping[str, Embedding]) -> None:
        """Give messages their embeddings, by id and in any order. Ids that the index lacks are passed over."""
        known = {self._row_of[key]: embedding for key, embedding in embeddings.items() if key in self._row_of}
        if not known:
            return
        vectors = self._vectors or Vectors(next(iter(known.values())))
        _check(vectors, known.values())
        vectors.grow_to(len(self))
        vectors.set(np.array(list(known)), list(known.values()))
        self._vectors = vectors

    def drop_embeddings(self) -> None:
        """Make way for another embedder's."""
        self._vectors = None

    def to_embed(self, text: str) -> str:
        """What to embed for a query. A speaker's name would draw it to messages that address them, not to their own."""
        return self._rows.without_speakers(text)

    def search(
        self,
        query: Query,
        embedding: Embedding | None = None,
        k: int = 10,
        *,
        exclude: Collection[str] = (),
        among: Collection[str] | None = None,
        least: float = -1.0,
        sure: Collection[str] = (),
        weights: Mapping[Mode, Weights] | None = None,
    ) -> list[Ranked]:
        """The best `k` messages, best first, of those whose relevance is above `least`, as that of the `sure` is."""
        examined = self.examine(query, embedding, max(k, SHORTLIST), exclude, among) if k > 0 else None
        if not examined:
            return []
        found, said = examined
        names, table, relevance = _weigh(self._rows, found, said, weights or shipped())
        scores = table.sum(axis=0)
        newer = newer_first(self._rows, found, scores, said.values["words.coverage"])
        scores += newer
        exact = exact_first(found, scores)
        scores += exact
        relevance = np.minimum(relevance, most_relevance(scores))
        for holders, floor in ((found.words.coded, _EXACT_RELEVANCE), (found.words.whole, _WHOLE_RELEVANCE)):
            if holders:
                relevance = np.maximum(relevance, np.multiply([row in holders for row in found.rows.tolist()], floor))
        if sure:
            relevance = np.maximum(relevance, [_EXACT_RELEVANCE * (self._ids[row] in sure) for row in found.rows])
        best = np.lexsort((found.rows, self._rows.seconds.values[found.rows], scores))[::-1]
        best = best[relevance[best] > least][:k]
        rows, names, ids = found.rows[best], (*names, "recency.among_equals", "exact"), self._ids
        links = rows, self._rows.previous.values[rows], self._rows.next.values[rows]
        columns = *links, scores[best], relevance[best], said.values["neighbours.asked"][best], found.passages[best]
        hits, table = [], np.concatenate((table, (newer, exact))).T[best]
        for place, (row, before, after, score, sure, reply, passage) in enumerate(
            zip(*(c.tolist() for c in columns), strict=True)
        ):
            previous, following = ids[before] if before != row else None, ids[after] if after != row else None
            passage = passage if passage >= 0 else None
            hits.append(Ranked(ids[row], score, sure, previous, following, reply, passage, names, table[place]))
        return hits

    def examine(
        self,
        query: Query,
        embedding: Embedding | None,
        size: int = SHORTLIST,
        exclude: Collection[str] = (),
        among: Collection[str] | None = None,
    ) -> tuple[Shortlist, Signals] | None:
        """The part of a search that needs no weights, and on which they are fitted. None if there is no message."""
        hidden = self._hidden(exclude, among)
        if not self or (hidden is not None and hidden.all()):
            return None
        if self._vectors and embedding:
            _check(self._vectors, [embedding])
        found = shortlist(self._rows, self._vectors, query, embedding, size, hidden)
        return found, signals(self._rows, query, found)

    def recurring(self, words: Collection[str], needed: int) -> set[str]:
        """The ids of the user's statements that hold `needed` of the words, if they are a good part of the history."""
        return {self._ids[row] for row in recurring_rows(self._rows, words, needed).tolist()}

    def later(self, key: str, words: Mapping[str, float], exclude: Collection[str]) -> list[str]:
        """The ids of what the user said of the same thing after that message, the newest first."""
        if key not in self:
            return []
        found = later_rows(self._rows, self._vectors, self._row_of[key], words, self._hidden(exclude, None))
        return [self._ids[row] for row in found.tolist()]

    def _hidden(self, exclude: Collection[str], among: Collection[str] | None) -> Flags | None:
        if among is None and not exclude:
            return None
        hidden = np.full(len(self), among is not None)
        for ids, value in ((among or (), False), (exclude, True)):
            hidden[[self._row_of[key] for key in ids if key in self._row_of]] = value
        return hidden


def _check(vectors: Vectors, embeddings: Collection[Embedding]) -> None:
    if not all(map(vectors.fits, embeddings)):
        raise InputError(
            Phrase("These embeddings come from different embedders. Build a new index for a new embedder.")
        )


def _weigh(
    rows: Rows, found: Shortlist, said: Signals, weights: Mapping[Mode, Weights]
) -> tuple[Sequence[str], Floats, Floats]:
    """The signals' names, what each adds to each row's score, and each row's relevance."""

    def relevances(own: Weights, scores: Floats) -> Floats:
        answerable, chances = own.chances(said, scores)
        return benefit_of_doubt(rows, found, said, answerable) * chances

    own = weights[said.mode]
    table = own.contributions(said)
    scores = table.sum(axis=0)
    relevance = relevances(own, scores)
    if not found.meaning:
        return own.names, table, relevance * has_grounds(said)
    if found.meaning.complete or not (waiting := ~found.meaning.present[found.rows]).any():
        return own.names, table, relevance
    plain = weights["keywords"]
    by_words = plain.contributions(replace(said, alike=None))
    word_scores = by_words.sum(axis=0)
    table = np.concatenate((table * ~waiting, by_words * waiting, [placed_by_words(scores, word_scores, waiting)]))
    relevance = np.where(waiting, relevances(plain, word_scores) * has_grounds(said), relevance)
    return (*own.names, *plain.names, "no_vector_yet"), table, relevance
