"""Any LangChain `Embeddings` as an embedder."""

from collections.abc import Sequence
from typing import Protocol

from jiyi.errors import ModelError
from jiyi.memory.embeddings.embedding import Embedding
from jiyi.text import clean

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
            raise ModelError(f"The embedder {self.identity} gave {len(vectors)} vectors for {len(texts)} texts.")
        return [Embedding.of(vector) for vector in vectors]

    def embed_query(self, text: str) -> Embedding:
        return Embedding.of(self._embeddings.embed_query(_fit(text)))


def _fit(text: str) -> str:
    return clean(text[:_MAX_CHARACTERS]) or " "  # services refuse an empty text
