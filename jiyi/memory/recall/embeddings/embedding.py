"""What an embedder makes of a text, in the form in which it is stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from jiyi.errors import ModelError
from jiyi.text import clean
from jiyi.text.catalogue import Phrase

Progress = Callable[[str, int, int], None]
"""Called during a download with a file's name, the bytes that have arrived, and its size (0 if unknown)."""

_UNREAD_BYTES = 512  # what earlier versions put before a local model's vector


@dataclass(frozen=True, slots=True, eq=False)
class Embedding:
    """A text's direction. One vector blurs a long text, so a local model also gives those of its passages."""

    vector: NDArray[np.int8]
    passages: bytes = b""
    """Their vectors, one after another."""

    @classmethod
    def of(cls, vector: ArrayLike, passages: Sequence[ArrayLike] = ()) -> Self:
        return cls(_rounded(vector), b"".join(_rounded(each).tobytes() for each in passages))

    def to_bytes(self) -> bytes:
        return bytes([2 * (len(self.passages) // len(self.vector))]) + self.vector.tobytes() + self.passages

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        passages, is_earlier = divmod(blob[0], 2)
        start = 1 + is_earlier * _UNREAD_BYTES
        size = (len(blob) - start) // (1 + passages)
        return cls(np.frombuffer(blob, np.int8, size, start), blob[start + size :])


def _rounded(vector: ArrayLike) -> NDArray[np.int8]:
    values = np.nan_to_num(np.asarray(vector, np.float32), posinf=0, neginf=0)
    return np.asarray(np.rint(values * (127 / max(float(np.abs(values).max()), 1e-12))), np.int8)


class Embedder(Protocol):
    @property
    def identity(self) -> str:
        """Embeddings may be compared only if their embedders' identities are equal."""

    def embed(self, texts: Sequence[str]) -> list[Embedding]: ...

    def embed_query(self, text: str) -> Embedding: ...


class Reranker(Protocol):
    def scores(self, query: str, texts: Sequence[str]) -> list[float]: ...


# Any LangChain `Embeddings` as an embedder.

_MAX_CHARACTERS = 2000  # within the limit of every common service, in any language


class Embeddings(Protocol):
    def embed_documents(self, texts: list[str]) -> list[list[float]]: ...

    def embed_query(self, text: str) -> list[float]: ...


class ForeignEmbedder:
    """Unless it is given, the identity is the object's class with its model and dimensions, where it states them."""

    def __init__(self, embeddings: Embeddings, identity: str | None = None) -> None:
        self._embeddings = embeddings
        stated = (getattr(embeddings, name, None) for name in ("model", "model_name", "model_id", "dimensions", "size"))
        parts = [str(part) for part in stated if isinstance(part, str | int)]
        self.identity = identity or ":".join([type(embeddings).__name__, *parts])

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        vectors = self._embeddings.embed_documents([_fit(text) for text in texts]) if texts else []
        if len(vectors) != len(texts):
            raise ModelError(
                Phrase(
                    "The embedder {identity} gave {count} vectors for {texts} texts.",
                    identity=self.identity,
                    count=len(vectors),
                    texts=len(texts),
                )
            )
        return [Embedding.of(vector) for vector in vectors]

    def embed_query(self, text: str) -> Embedding:
        return Embedding.of(self._embeddings.embed_query(_fit(text)))


def _fit(text: str) -> str:
    return clean(text[:_MAX_CHARACTERS]) or " "  # services refuse an empty text
