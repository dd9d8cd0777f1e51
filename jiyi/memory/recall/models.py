"""The embedder and the reranker that the settings name."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from jiyi.errors import InputError, ModelError
from jiyi.forks import unshared
from jiyi.memory import embeddings
from jiyi.memory.embeddings import Embedder, Embedding, ForeignEmbedder, Progress, Reranker
from jiyi.memory.recall.standby import Standby
from jiyi.settings import Settings
from jiyi.store.derived import stamp_of

_ENDPOINT = "openai:"
_PROBE = "memory"
_BY_KEYWORDS = "Until it works, recall goes by keywords."

_loaded: WeakValueDictionary[Path, Embedder] = WeakValueDictionary()
"""Memories that are open together share a local model."""


class Stamped:
    """An embedder, with the stamp under which its vectors are stored. Vectors of another size never get through."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._size = len(embedder.embed_query(_PROBE).vector)
        self.stamp = stamp_of(f"{embedder.identity} {self._size}")

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        return [self._checked(embedding) for embedding in self._embedder.embed(texts)]

    def embed_query(self, text: str) -> Embedding:
        return self._checked(self._embedder.embed_query(text))

    def probe(self) -> None:
        """Raise unless it can embed a harmless text."""
        self.embed([_PROBE])

    def _checked(self, embedding: Embedding) -> Embedding:
        if embedding.vector.shape != (self._size,):
            raise ModelError(f"The embedder {self._embedder.identity} gave vectors of different sizes.")
        return embedding


def local_name(setting: str | None) -> str | None:
    """The hub name or folder in a setting, unless it names no model or an endpoint's."""
    name = (setting or "").strip()
    return None if _is_off(name) or name.lower().startswith(_ENDPOINT) else name


def embedder_of(settings: Settings, given: Any) -> Standby[Stamped] | None:
    """`given` is what `Memory` was handed, and wins over the settings."""
    if given is not None and not isinstance(given, str | os.PathLike):
        if not all(callable(getattr(given, name, None)) for name in ("embed_documents", "embed_query")):
            raise InputError(
                "embeddings must be a LangChain Embeddings, a hub name, a folder, 'openai:NAME' or 'none',"
                f" not {type(given).__name__}."
            )
        name = type(given).__name__
        unshared(getattr(given, "client", None))  # where `OpenAIEmbeddings` keeps its own
        return Standby(name, lambda _: Stamped(ForeignEmbedder(given)), lambda: False, _BY_KEYWORDS)
    name = (settings.embeddings if given is None else str(given)).strip()
    if _is_off(name):
        return None
    if not local_name(name):
        return Standby(name, lambda _: Stamped(_at_endpoint(name, settings)), lambda: False, _BY_KEYWORDS)
    return Standby(
        name, lambda progress: Stamped(_local(name, progress)), lambda: embeddings.must_download(name), _BY_KEYWORDS
    )


def reranker_of(settings: Settings) -> Standby[Reranker] | None:
    name = (settings.reranker or "").strip()
    if _is_off(name):
        return None
    return Standby(
        name,
        lambda progress: embeddings.load_reranker(name, progress=progress),
        lambda: embeddings.must_download(name),
        "Until it works, hits are not reranked.",
    )


def _is_off(name: str) -> bool:
    return name.lower() in ("", "none")


def _at_endpoint(name: str, settings: Settings) -> Embedder:
    from jiyi.memory.embeddings.endpoint import EndpointEmbeddings

    model = name[len(_ENDPOINT) :].strip()
    return ForeignEmbedder(EndpointEmbeddings(model, settings.base_url, settings.api_key), _ENDPOINT + model)


def _local(name: str, progress: Progress) -> Embedder:
    from jiyi.memory.embeddings.cache import folder_of

    if embeddings.is_ready(name) and (shared := _loaded.get(folder_of(name, None))):
        return shared
    embedder = _loaded[folder_of(name, None)] = embeddings.load(name, progress=progress)
    return embedder
