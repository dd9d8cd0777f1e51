"""The rows' embeddings, and how alike a query is to them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jiyi.memory.recall.embeddings.cutting import MOST_PASSAGES
from jiyi.memory.recall.embeddings.embedding import Embedding
from jiyi.memory.recall.ranking.rows import Column, Flags, Floats, Ints


def _signs(vectors: NDArray[np.int8]) -> NDArray[np.uint64]:
    bits = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), np.bool_)
    bits[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(bits, axis=1).view(np.uint64)


def direction(embedding: Embedding) -> Floats:
    vector = embedding.vector.astype(np.float32)
    return vector / max(float(np.sqrt(vector @ vector)), 1)


class _Table:
    """Vectors by number. One that was never set is all zeros."""

    def __init__(self, size: int) -> None:
        self._vectors = Column(np.int8, size)
        self._scales = Column(np.float32)
        self._signs = [Column(np.uint64) for _ in range(-(-size // 64))]  # a column per word scans fastest
        self.columns = [self._vectors, self._scales, *self._signs]

    def set(self, numbers: Ints, vectors: NDArray[np.int8]) -> None:
        self._vectors.values[numbers] = vectors
        self._scales.values[numbers] = 1 / np.maximum(np.linalg.norm(vectors.astype(np.float32), axis=1), 1)
        for column, words in zip(self._signs, _signs(vectors).T, strict=True):
            column.values[numbers] = words

    def directions(self, numbers: Ints) -> Floats:
        directions: Floats = self._vectors.values[numbers].astype(np.float32)
        directions *= self._scales.values[numbers, None]
        return directions

    def cosines(self, numbers: Ints, query: Floats) -> Floats:
        cosines: Floats = (self._vectors.values[numbers].astype(np.float32) @ query) * self._scales.values[numbers]
        return cosines

    def differing_signs(self, query: NDArray[np.uint64]) -> NDArray[np.uint16]:
        total = np.zeros(len(self._scales.values), np.uint16)
        for column, word in zip(self._signs, query, strict=True):
            total += np.bitwise_count(column.values ^ word)
        return total


class Vectors:
    """Embeddings of one embedder, shaped like `example`. A row that has none yet is all zeros."""

    def __init__(self, example: Embedding) -> None:
        self.size = len(example.vector)
        self.present = Column(np.bool_)
        self.count = 0
        self.wholes, self._passages = _Table(self.size), _Table(self.size)
        self._first_passage, self._passage_count = Column(np.int32), Column(np.uint8)
        self._passage_row = Column(np.int32)
        self._columns = [self.present, self._first_passage, self._passage_count, *self.wholes.columns]
        self._sum = np.zeros(self.size)

    def fits(self, embedding: Embedding) -> bool:
        return len(embedding.vector) == self.size

    def grow_to(self, length: int) -> None:
        for column in self._columns:
            column.grow_to(length)

    def set(self, rows: Ints, embeddings: Sequence[Embedding]) -> None:
        self._sum -= self.wholes.directions(rows).sum(axis=0)
        self.count += int(np.count_nonzero(~self.present.values[rows]))
        self.present.values[rows] = True
        self.wholes.set(rows, np.stack([embedding.vector for embedding in embeddings]))
        self._sum += self.wholes.directions(rows).sum(axis=0)
        counts = np.array([len(embedding.passages) // self.size for embedding in embeddings])
        start = len(self._passage_row.values)
        self._first_passage.values[rows], self._passage_count.values[rows] = start + counts.cumsum() - counts, counts
        if total := int(counts.sum()):
            self._passage_row.extend(rows.repeat(counts))
            for column in self._passages.columns:
                column.grow_to(start + total)
            joined = np.frombuffer(b"".join(embedding.passages for embedding in embeddings), np.int8)
            self._passages.set(np.arange(start, start + total), joined.reshape(total, self.size))

    @property
    def mean(self) -> Floats:
        return (self._sum / self.count).astype(np.float32)

    def differing_signs(self, query: Embedding) -> Floats:
        """For every row, a rough distance to it or its nearest passage, which costs a fifteenth of a cosine."""
        signs = _signs(query.vector[None])[0]
        total = self.wholes.differing_signs(signs)
        if len(self._passage_row.values):
            np.minimum.at(total, self._passage_row.values, self._passages.differing_signs(signs))
        return total.astype(np.float32)

    def passage_cosines(self, rows: Ints, query: Floats) -> Floats:
        """For each of `rows` and each place for a passage. Where it has none, less than any cosine."""
        cosines = np.full((len(rows), MOST_PASSAGES), -2, np.float32)
        owners, places = np.nonzero(np.arange(MOST_PASSAGES) < self._passage_count.values[rows, None])
        cosines[owners, places] = self._passages.cosines(self._first_passage.values[rows[owners]] + places, query)
        return cosines

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in (*self._columns, self._passage_row, *self._passages.columns))


# How a query's embedding matches the rows'.

_SAMPLE = 128
_PRIOR_ROWS, _PRIOR_SPREAD = 8, 0.12  # steadies the scale of a history too short to show its own


class MeaningMatch:
    """Cosines as standard scores within this history: `rough` for every row, `exact` for a few.

    A row with no vector yet gets `stand_in`, a guess from its words.
    """

    def __init__(self, vectors: Vectors, embedding: Embedding, stand_in: Floats) -> None:
        self.vectors = vectors
        self.direction = direction(embedding)
        self.present: Flags = vectors.present.values
        self._stand_in: Floats = stand_in
        self.complete = vectors.count == len(self.present)
        rows = np.flatnonzero(self.present)
        # The golden ratio spreads a sample evenly without falling in step with the turns of a conversation.
        sample = rows if len(rows) <= _SAMPLE else rows[(np.arange(_SAMPLE) * 0.618034 % 1 * len(rows)).astype(int)]
        self.usual = float(vectors.mean @ self.direction)
        """The cosine of the average row."""
        squares = float(np.square(vectors.wholes.cosines(sample, self.direction) - self.usual).sum())
        self._spread = ((squares + _PRIOR_ROWS * _PRIOR_SPREAD**2) / (len(sample) + _PRIOR_ROWS)) ** 0.5
        distances = vectors.differing_signs(embedding)
        known = distances[sample]
        rough = (known.mean() - distances) / max(float(known.std()), 1)
        self.rough: Floats = rough if self.complete else np.where(self.present, rough, stand_in)

    def exact(self, rows: Ints) -> Floats:
        return self._standard(rows, self.vectors.wholes.cosines(rows, self.direction))

    def best_passages(self, rows: Ints, exact: Floats) -> tuple[Floats, Ints]:
        """The score of each row's best passage, or its `exact` one if that is higher; and that passage's number.

        The number is -1 for a row that was read in one piece.
        """
        cosines = self.vectors.passage_cosines(rows, self.direction)
        best = cosines.max(axis=1)
        return np.maximum(self._standard(rows, best), exact), np.where(best > -2, cosines.argmax(axis=1), -1)

    def _standard(self, rows: Ints, cosines: Floats) -> Floats:
        scores: Floats = (cosines - self.usual) / self._spread
        return scores if self.complete else np.where(self.present[rows], scores, self._stand_in[rows])

    def cosines(self, exact: Floats) -> Floats:
        cosines: Floats = exact * self._spread + self.usual
        return cosines
