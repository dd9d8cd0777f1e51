"""Loading embedders and rerankers. A local model is fetched and converted once, into the user's cache."""

import hashlib
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from jiyi.errors import ModelError
from jiyi.memory.recall.embeddings.embedding import Embedder, Embedding, ForeignEmbedder, Progress, Reranker
from jiyi.store.fork_gate import no_fork
from jiyi.text.catalogue import Phrase, message_of

__all__ = [
    "DEFAULT_MODEL",
    "FORMER_MODEL",
    "Embedder",
    "Embedding",
    "ForeignEmbedder",
    "Progress",
    "Reranker",
    "folder_of",
    "is_ready",
    "is_watched",
    "load",
    "load_reranker",
    "must_download",
    "progress_bar",
]

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
FORMER_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_REVISIONS = {
    DEFAULT_MODEL: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    FORMER_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
"""Recall was tuned with these weights, and machines that share a store must have the same."""
_FORMAT = 1  # raised when `convert` writes something else
_USAGE = ("1_Pooling/config.json", "config_sentence_transformers.json")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def folder_of(model: str, cache: Path | None) -> Path:
    """Where a hub model or a local one lies once it is converted. The folder exists only if it is complete."""
    source = Path(model).expanduser()
    if source.is_dir():
        weights = source / "model.safetensors"
        if not weights.is_file():
            raise ValueError(Phrase("the folder holds no model.safetensors"))
        state = f"{weights.resolve()} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
        # A change of pooling or prompts needs a new copy too.
        state += "".join(file.read_bytes().hex() for name in _USAGE if (file := source / name).is_file())
        name = "folder-" + hashlib.sha256(state.encode(errors="replace")).hexdigest()[:16]
    elif _HUB_NAME.fullmatch(model):
        name = model.replace("/", "--")
    else:
        raise ValueError(Phrase("it is neither a folder nor a hub name such as owner/model"))
    return (cache or user_cache_path("jiyi", appauthor=False)) / "models" / f"{name}.{_FORMAT}"


def is_ready(model: str = DEFAULT_MODEL, *, cache: Path | None = None) -> bool:
    """Whether `load` needs neither to download nor to convert."""
    try:
        return folder_of(model, cache).exists()
    except (ValueError, OSError):
        return False


def must_download(model: str) -> bool:
    """Whether it is a hub model that has not been fetched."""
    try:
        return bool(_HUB_NAME.fullmatch(model)) and not Path(model).is_dir() and not folder_of(model, None).exists()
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
    with _prepared(Phrase("embedding model"), model, cache, progress) as folder:
        from jiyi.memory.recall.embeddings.local import LocalEmbedder

        with _readable(folder):
            return LocalEmbedder(folder, threads)


def load_reranker(model: str, *, cache: Path | None = None, progress: Progress | None = None) -> Reranker:
    """Load a cross-encoder, as `load` does an embedder."""
    with _prepared(Phrase("reranker"), model, cache, progress) as folder:
        from jiyi.memory.recall.embeddings.local import LocalReranker

        if not (folder / "head.npz").exists():
            raise ValueError(Phrase("it is not a cross-encoder that gives one score"))
        with _readable(folder):
            return LocalReranker(folder)


@contextmanager
def _prepared(what: str, model: str, cache: Path | None, progress: Progress | None) -> Iterator[Path]:
    try:
        folder = _converted(model, cache, progress)
        with no_fork():  # Loading imports onnxruntime, often on a background thread.
            yield folder
    except Exception as error:  # onnxruntime, safetensors and tokenizers raise classes with no narrower base
        reason = message_of(error)
        reason = reason if isinstance(reason, Phrase) else " ".join(reason.split())
        raise ModelError(
            Phrase("The {what} {model} could not be loaded: {reason}.", what=what, model=model, reason=reason)
        ) from error


@contextmanager
def _readable(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise OSError(
            Phrase("its copy is unreadable, so delete {folder} ({error})", folder=folder, error=error)
        ) from error


def _converted(model: str, cache: Path | None, progress: Progress | None) -> Path:
    """Fetch and convert the model, unless that is done. Of several processes, one works and the others wait."""
    folder = folder_of(model, cache)
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if folder.exists():
            return folder
        source = Path(model).expanduser()
        if not source.is_dir():
            with no_fork():  # A child could not finish the import.
                from jiyi.memory.recall.embeddings.hub import download
            source = download(model, _REVISIONS.get(model), progress)
            shutil.rmtree(f"{folder}.download", ignore_errors=True)  # where earlier versions left a partial download
        _convert(source, folder)
    return folder


def _convert(source: Path, folder: Path) -> None:
    from jiyi.memory.recall.embeddings.convert import convert  # onnx is slow to import, and needed only once
    from jiyi.memory.recall.embeddings.local import LocalEmbedder

    draft = Path(f"{folder}.draft")
    draft.mkdir(exist_ok=True)
    try:
        convert(source, draft)
        if not (draft / "head.npz").exists():
            LocalEmbedder(draft)  # It notes its centre now, so that the finished folder is only ever read.
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def is_watched() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A download's progress, drawn on stderr, if that is a terminal."""
    if not is_watched():
        yield lambda *_: None
        return
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.DownloadColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda file, done, size: bar.update(task, description=file, completed=done, total=size or None)
