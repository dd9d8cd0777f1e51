"""Where converted models are kept, and how one gets there."""

import hashlib
import re
import shutil
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from jiyi.memory.recall.embeddings.embedding import Progress
from jiyi.store.fork_gate import no_fork

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_REVISIONS = {DEFAULT_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"}
"""Recall was tuned with these weights, and machines that share a store must have the same."""
_FORMAT = 1  # raised when `convert` writes something else
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def folder_of(model: str, cache: Path | None) -> Path:
    """Where a hub model or a local one lies once it is converted. The folder exists only if it is complete."""
    source = Path(model).expanduser()
    if source.is_dir():
        weights = source / "model.safetensors"
        if not weights.is_file():
            raise ValueError("the folder holds no model.safetensors")
        state = f"{weights.resolve()} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
        name = "folder-" + hashlib.sha256(state.encode(errors="replace")).hexdigest()[:16]
    elif _HUB_NAME.fullmatch(model):
        name = model.replace("/", "--")
    else:
        raise ValueError("it is neither a folder nor a hub name such as owner/model")
    return (cache or user_cache_path("jiyi", appauthor=False)) / "models" / f"{name}.{_FORMAT}"


def must_download(model: str, cache: Path | None) -> bool:
    return bool(_HUB_NAME.fullmatch(model)) and not Path(model).is_dir() and not folder_of(model, cache).exists()


def prepare(model: str, cache: Path | None, progress: Progress | None) -> Path:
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

    draft = Path(f"{folder}.draft")
    draft.mkdir(exist_ok=True)
    try:
        convert(source, draft)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
