"""The rows' embeddings, and how alike a query is to them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jiyi.memory.recall.embeddings.embedding import SKETCH_BITS, SKETCH_TOKENS, Embedding
from jiyi.memory.recall.ranking.rows import Column, Flags, Floats, Ints

_SKETCH_WORDS = SKETCH_BITS // 64


def _signs(vectors: NDArray[np.int8]) -> NDArray[np.uint64]:
    bits = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), np.bool_)
    bits[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(bits, axis=1).view(np.uint64)


def _sketches(embeddings: Sequence[Embedding]) -> NDArray[np.uint64]:
    joined = b"".join(embedding.sketch for embedding in embeddings)
    return np.frombuffer(joined, np.uint64).reshape(-1, SKETCH_TOKENS, _SKETCH_WORDS)


def direction(embedding: Embedding) -> Floats:
    vector = embedding.vector.astype(np.float32)
    return vector / max(float(np.sqrt(vector @ vector)), 1)


class Vectors:
    """Embeddings of one embedder, shaped like `example`. A row that has none yet is all zeros."""

    def __init__(self, example: Embedding) -> None:
        self.size, self.sketched = len(example.vector), bool(example.sketch)
        self.present = Column(np.bool_)
        self.count = 0
        self._vectors = Column(np.int8, self.size)
        self._scales = Column(np.float32)
        self._signs = [Column(np.uint64) for _ in range(-(-self.size // 64))]  # a column per word scans fastest
        self._sketches = Column(np.uint64, SKETCH_TOKENS * self.sketched, _SKETCH_WORDS)
        self._columns = [self.present, self._vectors, self._scales, self._sketches, *self._signs]
        self._sum = np.zeros(self.size)

    def fits(self, embedding: Embedding) -> bool:
        return (len(embedding.vector), bool(embedding.sketch)) == (self.size, self.sketched)

    def grow_to(self, length: int) -> None:
        for column in self._columns:
            column.grow_to(length)

    def set(self, rows: Ints, embeddings: Sequence[Embedding]) -> None:
        self._sum -= self.directions(rows).sum(axis=0)
        self.count += int(np.count_nonzero(~self.present.values[rows]))
        vectors = np.stack([embedding.vector for embedding in embeddings])
        self.present.values[rows] = True
        self._vectors.values[rows] = vectors
        self._scales.values[rows] = 1 / np.maximum(np.linalg.norm(vectors.astype(np.float32), axis=1), 1)
        for column, words in zip(self._signs, _signs(vectors).T, strict=True):
            column.values[rows] = words
        if self.sketched:
            self._sketches.values[rows] = _sketches(embeddings)
        self._sum += self.directions(rows).sum(axis=0)

    @property
    def mean(self) -> Floats:
        return (self._sum / self.count).astype(np.float32)

    def directions(self, rows: Ints) -> Floats:
        directions: Floats = self._vectors.values[rows].astype(np.float32)
        directions *= self._scales.values[rows, None]
        return directions

    def cosines(self, rows: Ints, query: Floats) -> Floats:
        cosines: Floats = (self._vectors.values[rows].astype(np.float32) @ query) * self._scales.values[rows]
        return cosines

    def differing_signs(self, query: Embedding) -> Floats:
        """For every row, a rough distance that costs a fifteenth of a cosine."""
        total = np.zeros(len(self.present.values), np.uint16)
        for column, word in zip(self._signs, _signs(query.vector[None])[0], strict=True):
            total += np.bitwise_count(column.values ^ word)
        return total.astype(np.float32)

    def token_likeness(self, rows: Ints, query: Embedding) -> Floats:
        """For each distinct token of the query's sketch and each row, the likeness (-1 to 1) of the nearest token."""
        asked = np.array(list(dict.fromkeys(map(tuple, _sketches([query])[0].tolist()))), np.uint64)
        held = np.ascontiguousarray(self._sketches.values[rows].T)
        differing = np.zeros((len(asked), SKETCH_TOKENS, len(rows)), np.uint16)
        for word in range(_SKETCH_WORDS):
            differing += np.bitwise_count(held[word] ^ asked[:, word, None, None])
        likeness: Floats = 1 - differing.min(axis=1).astype(np.float32) * (2 / SKETCH_BITS)
        return likeness

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self._columns)


# How a query's embedding matches the rows'.

_SAMPLE = 128
_PRIOR_ROWS, _PRIOR_SPREAD = 8, 0.12  # steadies the scale of a history too short to show its own


class MeaningMatch:
    """Cosines as standard scores within this history: `rough` for every row, `exact` for a few.

    A row with no vector yet gets `stand_in`, a guess from its words.
    """

    def __init__(self, vectors: Vectors, embedding: Embedding, stand_in: Floats) -> None:
        self.vectors, self.embedding = vectors, embedding
        self.direction = direction(embedding)
        self.present: Flags = vectors.present.values
        self._stand_in: Floats = stand_in
        self.complete = vectors.count == len(self.present)
        rows = np.flatnonzero(self.present)
        # The golden ratio spreads a sample evenly without falling in step with the turns of a conversation.
        sample = rows if len(rows) <= _SAMPLE else rows[(np.arange(_SAMPLE) * 0.618034 % 1 * len(rows)).astype(int)]
        self._mean = float(vectors.mean @ self.direction)
        squares = float(np.square(vectors.cosines(sample, self.direction) - self._mean).sum())
        self._spread = ((squares + _PRIOR_ROWS * _PRIOR_SPREAD**2) / (len(sample) + _PRIOR_ROWS)) ** 0.5
        distances = vectors.differing_signs(embedding)
        known = distances[sample]
        rough = (known.mean() - distances) / max(float(known.std()), 1)
        self.rough: Floats = rough if self.complete else np.where(self.present, rough, stand_in)

    def exact(self, rows: Ints) -> Floats:
        scores: Floats = (self.vectors.cosines(rows, self.direction) - self._mean) / self._spread
        return scores if self.complete else np.where(self.present[rows], scores, self._stand_in[rows])

    def cosines(self, exact: Floats) -> Floats:
        cosines: Floats = exact * self._spread + self._mean
        return cosines
