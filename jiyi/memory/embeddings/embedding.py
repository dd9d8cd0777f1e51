"""What an embedder makes of a text, in the form in which it is stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Progress = Callable[[str, int, int], None]
"""Called during a download with a file's name, the bytes that have arrived, and its size (0 if unknown)."""

SKETCH_TOKENS = 16
SKETCH_BITS = 256
_SKETCH_BYTES = SKETCH_TOKENS * SKETCH_BITS // 8


@dataclass(frozen=True, slots=True, eq=False)
class Embedding:
    """A text's direction, and from a local model a sketch: the signs of the vectors of its rarest tokens.

    One vector blurs a text that speaks of several things; the sketch lets a query's word find its like within it.
    """

    vector: NDArray[np.int8]
    sketch: bytes = b""

    @classmethod
    def of(cls, vector: ArrayLike, sketch: bytes = b"") -> Self:
        values = np.nan_to_num(np.asarray(vector, np.float32), posinf=0, neginf=0)
        return cls(np.rint(values * (127 / max(float(np.abs(values).max()), 1e-12))).astype(np.int8), sketch)

    def to_bytes(self) -> bytes:
        return bytes([bool(self.sketch)]) + self.sketch + self.vector.tobytes()

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        start = 1 + blob[0] * _SKETCH_BYTES
        return cls(np.frombuffer(blob, np.int8, offset=start), blob[1:start])


class Embedder(Protocol):
    @property
    def identity(self) -> str:
        """Embeddings may be compared only if their embedders' identities are equal."""

    def embed(self, texts: Sequence[str]) -> list[Embedding]: ...

    def embed_query(self, text: str) -> Embedding: ...


class Reranker(Protocol):
    def scores(self, query: str, texts: Sequence[str]) -> list[float]: ...
