"""Embedders: a local BERT model on onnxruntime, or any LangChain `Embeddings`."""

from pathlib import Path
from typing import TYPE_CHECKING

from jiyi.errors import ModelError
from jiyi.memory.embeddings.embedding import Embedder, Embedding
from jiyi.memory.embeddings.foreign import ForeignEmbedder

if TYPE_CHECKING:
    import httpx

    from jiyi.memory.embeddings.hub import Progress

__all__ = ["DEFAULT_MODEL", "Embedder", "Embedding", "ForeignEmbedder", "is_ready", "load"]

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def is_ready(model: str = DEFAULT_MODEL, *, cache: Path | None = None) -> bool:
    """Whether `load` needs neither to download nor to convert."""
    from jiyi.memory.embeddings.cache import folder_of

    try:
        return folder_of(model, cache).exists()
    except (ValueError, OSError):
        return False


def load(
    model: str = DEFAULT_MODEL,
    *,
    cache: Path | None = None,
    client: "httpx.Client | None" = None,
    progress: "Progress | None" = None,
    threads: int = 0,
) -> Embedder:
    """Load a hub model or a local folder. The first time, fetch and convert it into `cache` (by default the user's).

    `threads=0` uses every core. Any failure is a `ModelError`.
    """
    try:
        from jiyi.memory.embeddings.cache import prepare
        from jiyi.memory.embeddings.local import LocalEmbedder

        folder = prepare(model, cache, client, progress)
        try:
            return LocalEmbedder(folder, threads)
        except Exception as error:
            raise OSError(f"its copy is unreadable, so delete {folder} ({error})") from error
    except Exception as error:  # onnxruntime, safetensors and tokenizers raise classes with no narrower base
        raise ModelError(f"The embedding model {model} could not be loaded: {' '.join(str(error).split())}.") from error
