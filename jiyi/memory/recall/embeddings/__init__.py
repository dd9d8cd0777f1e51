"""Embedders and rerankers: local models on onnxruntime, or any LangChain `Embeddings`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jiyi.errors import ModelError
from jiyi.memory.recall.embeddings.cache import DEFAULT_MODEL
from jiyi.memory.recall.embeddings.embedding import Embedder, Embedding, ForeignEmbedder, Progress, Reranker
from jiyi.store.fork_gate import no_fork

__all__ = [
    "DEFAULT_MODEL",
    "Embedder",
    "Embedding",
    "ForeignEmbedder",
    "Progress",
    "Reranker",
    "is_ready",
    "load",
    "load_reranker",
    "must_download",
]


def is_ready(model: str = DEFAULT_MODEL, *, cache: Path | None = None) -> bool:
    """Whether `load` needs neither to download nor to convert."""
    from jiyi.memory.recall.embeddings.cache import folder_of

    try:
        return folder_of(model, cache).exists()
    except (ValueError, OSError):
        return False


def must_download(model: str) -> bool:
    """Whether it is a hub model that has not been fetched."""
    from jiyi.memory.recall.embeddings import cache

    try:
        return cache.must_download(model, None)
    except OSError:  # loading it will say what is wrong
        return False


def load(
    model: str = DEFAULT_MODEL,
    *,
    cache: Path | None = None,
    progress: Progress | None = None,
    threads: int = 0,
) -> Embedder:
    """Load a hub model or a local folder. The first time, fetch and convert it into `cache` (by default the user's).

    A batch of texts is spread over `threads`; by default, one a core up to four. Any failure is a `ModelError`.
    """
    with _prepared("embedding model", model, cache, progress) as folder:
        from jiyi.memory.recall.embeddings.local import LocalEmbedder

        with _readable(folder):
            return LocalEmbedder(folder, threads)


def load_reranker(model: str, *, cache: Path | None = None, progress: Progress | None = None) -> Reranker:
    """Load a cross-encoder, as `load` does an embedder."""
    with _prepared("reranker", model, cache, progress) as folder:
        from jiyi.memory.recall.embeddings.local import LocalReranker

        if not (folder / "head.npz").exists():
            raise ValueError("it is not a cross-encoder that gives one score")
        with _readable(folder):
            return LocalReranker(folder)


@contextmanager
def _prepared(what: str, model: str, cache: Path | None, progress: Progress | None) -> Iterator[Path]:
    try:
        from jiyi.memory.recall.embeddings.cache import prepare

        folder = prepare(model, cache, progress)
        with no_fork():  # Loading imports onnxruntime, often on a background thread.
            yield folder
    except Exception as error:  # onnxruntime, safetensors and tokenizers raise classes with no narrower base
        raise ModelError(f"The {what} {model} could not be loaded: {' '.join(str(error).split())}.") from error


@contextmanager
def _readable(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise OSError(f"its copy is unreadable, so delete {folder} ({error})") from error
