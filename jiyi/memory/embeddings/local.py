"""The embedder and the reranker that run in this process."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jiyi.memory.embeddings.embedding import SKETCH_BITS, SKETCH_TOKENS, Embedding
from jiyi.memory.embeddings.encoder import Encoder

_PAIR_TOKENS = 192


class LocalEmbedder:
    def __init__(self, folder: Path, threads: int = 0) -> None:
        self._encoder = Encoder(folder, threads)
        self.identity = f"bert-int8:{self._encoder.about['weights'][:16]}:{self._encoder.max_tokens}"

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        return self._encoder.run([self._encoder.tokens(text) for text in texts], _embedding)

    def embed_query(self, text: str) -> Embedding:
        return self.embed([text])[0]


class LocalReranker:
    """A cross-encoder, which reads a query and a text together."""

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self._encoder = Encoder(folder, threads, _PAIR_TOKENS)
        with np.load(folder / "head.npz") as head:
            self._head = dict(head)

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        """For each text, the log odds that it answers the query."""
        return self._encoder.run([self._encoder.tokens(query, text) for text in texts], self._score)

    def _score(self, _tokens: list[int], vectors: NDArray[np.float32]) -> float:
        pooled = np.tanh(self._head["pool_weight"] @ vectors[0] + self._head["pool_bias"])
        return float((self._head["score_weight"] @ pooled + self._head["score_bias"])[0])


def _embedding(tokens: list[int], vectors: NDArray[np.float32]) -> Embedding:
    if vectors.shape[1] < SKETCH_BITS:
        return Embedding.of(vectors.mean(axis=0))
    # Vocabularies list common tokens first. A short text repeats its tokens to fill the sketch.
    _, positions = np.unique(tokens, return_index=True)
    rarest = np.resize(positions[::-1], SKETCH_TOKENS)
    return Embedding.of(vectors.mean(axis=0), np.packbits(vectors[rarest, :SKETCH_BITS] > 0).tobytes())
