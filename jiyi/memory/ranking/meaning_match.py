"""How a query's embedding matches the rows'."""

import numpy as np

from jiyi.memory.embeddings import Embedding
from jiyi.memory.ranking.column import Flags, Floats, Ints
from jiyi.memory.ranking.vectors import Vectors, direction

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
