"""Fetching a model's files into the cache of huggingface-hub, which other programs share."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError
from huggingface_hub.utils.tqdm import tqdm

from jiyi.memory.recall.embeddings.embedding import Progress
from jiyi.text.catalogue import Phrase

_OPTIONAL = ("sentence_bert_config.json", "1_Pooling/config.json")
_PROMPTS = "config_sentence_transformers.json"
_ABANDONED_SECONDS = 600


def download(name: str, revision: str | None = None, progress: Progress | None = None) -> Path:
    """The folder that holds the model's files. Where the hub cannot be reached, they must be in the cache already."""
    # The library reads this once, when it is imported, which may be before `.env` is.
    endpoint = os.environ.get("HF_ENDPOINT", "").strip().rstrip("/") or "https://huggingface.co"
    unreachable = None
    with _explained("config.json"):
        try:  # One plain request first, since a download would retry a blocked hub for minutes.
            url = hf_hub_url(name, "config.json", revision=revision, endpoint=endpoint)
            get_hf_file_metadata(url, endpoint=endpoint)
        except HfHubHTTPError:
            raise
        except Exception as error:  # HF_HUB_OFFLINE, or a fault of the library's HTTP client
            unreachable = error
    fetch = partial(hf_hub_download, name, revision=revision, endpoint=endpoint, local_files_only=bool(unreachable))
    with _explained("config.json", unreachable):
        folder = Path(fetch("config.json", tqdm_class=_reporting("config.json", progress))).parent
    _remove_abandoned(folder.parent.parent / "blobs")
    # The pinned models have no prompts, but without the other two files they would give other vectors.
    for file in _OPTIONAL if revision else (*_OPTIONAL, _PROMPTS):
        with _explained(file, unreachable):
            try:
                fetch(file, tqdm_class=_reporting(file, progress))
            except RemoteEntryNotFoundError:
                continue
            except LocalEntryNotFoundError as error:
                if revision or not (unreachable or _is_plain_404(error.__cause__)):
                    raise
    for file in ("tokenizer.json", "model.safetensors"):
        with _explained(file, unreachable):
            fetch(file, tqdm_class=_reporting(file, progress))
    return folder


def _is_plain_404(error: BaseException | None) -> bool:
    """A mirror may say that a file is missing without the header by which the library knows it."""
    return isinstance(error, HfHubHTTPError) and error.response.status_code == 404


@contextmanager
def _explained(file: str, unreachable: Exception | None = None) -> Iterator[None]:
    try:
        yield
    except HfHubHTTPError as error:
        host, status = error.response.url.host, error.response.status_code
        raise OSError(
            Phrase(
                "{host} answered {status} for {file}; check the model's name, and run `hf auth login` if it is private",
                host=host,
                status=status,
                file=file,
            )
        ) from error
    except Exception as error:
        reason = str(unreachable or error) or type(unreachable or error).__name__
        raise OSError(
            Phrase(
                "{file} did not arrive ({reason}); try again, or set HF_ENDPOINT to a mirror", file=file, reason=reason
            )
        ) from error


def _remove_abandoned(blobs: Path) -> None:
    """A process that ends in mid-download leaves a partial file, which the library neither resumes nor removes."""
    for file in blobs.glob("*.incomplete"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _ABANDONED_SECONDS:
                file.unlink()


def _reporting(file: str, progress: Progress | None) -> type[tqdm]:
    """A bar that draws nothing and tells `progress`, since a download in the background must not write to the chat."""

    class Bar(tqdm):
        monitor_interval = 0
        furthest = 0  # The library may count one file on two bars.

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += int(n or 0)
            Bar.furthest = max(Bar.furthest, self.n)
            if progress:
                progress(file, Bar.furthest, int(self.total or 0))

    return Bar
