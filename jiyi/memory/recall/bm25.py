"""A keyword index that grows a text at a time."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_K1, _B = 1.2, 0.6


class Bm25:
    def __init__(self) -> None:
        self._postings: dict[str, array[int]] = {}  # position, count, position, count, ...
        self._lengths = array("i")

    def __len__(self) -> int:
        return len(self._lengths)

    def add(self, terms: Sequence[str]) -> None:
        for term, count in Counter(terms).items():
            self._postings.setdefault(term, array("i")).extend((len(self._lengths), count))
        self._lengths.append(len(terms))

    def weights(self, terms: Sequence[str]) -> dict[str, float]:
        """How rare each term is here."""
        holders = {term: len(self._postings.get(term, ())) // 2 for term in terms}
        return {term: math.log(1 + (len(self) - count + 0.5) / (count + 0.5)) for term, count in holders.items()}

    def scores(self, weights: dict[str, float]) -> NDArray[np.float64]:
        """One score per text, in the order added. A text that shares no term scores 0."""
        scores = np.zeros(len(self))
        lengths = np.array(self._lengths)
        mean = max(lengths.sum() / max(len(self), 1), 1)
        for term in weights.keys() & self._postings.keys():
            positions, counts = np.array(self._postings[term]).reshape(-1, 2).T
            damping = _K1 * (1 - _B + _B * lengths[positions] / mean)
            scores[positions] += weights[term] * counts * (_K1 + 1) / (counts + damping)
        return scores
