"""Fetching a model's files from the Hugging Face hub or a mirror of it.

huggingface-hub throws a partial file away when its process ends, and the weights are too large to start over.
"""

import os
from pathlib import Path

import httpx

from jiyi.memory.recall.embeddings.embedding import Progress

_NEEDED = ("config.json", "tokenizer.json", "model.safetensors")
_OPTIONAL = ("sentence_bert_config.json", "1_Pooling/config.json")


def download(name: str, folder: Path, client: httpx.Client, progress: Progress | None = None) -> None:
    """Fetch what `folder` lacks, going on from where an earlier try stopped. `HF_ENDPOINT` names a mirror."""
    endpoint = os.environ.get("HF_ENDPOINT", "").strip().rstrip("/") or "https://huggingface.co"
    for file in _OPTIONAL + _NEEDED:
        if (folder / file).exists():
            continue
        try:
            _fetch(f"{endpoint}/{name}/resolve/main/{file}", folder / file, client, progress)
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            if status != httpx.codes.NOT_FOUND or file in _NEEDED:
                raise OSError(f"{error.request.url.host} answered {status} for {file}") from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            reason = str(error) or type(error).__name__
            raise OSError(f"{file} did not arrive ({reason}); try again, or set HF_ENDPOINT to a mirror") from error


def _fetch(url: str, target: Path, client: httpx.Client, progress: Progress | None) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial, version = target.with_suffix(".part"), target.with_suffix(".etag")
    headers = {"Accept-Encoding": "identity"}  # a range counts the bytes as they are sent
    if token := os.environ.get("HF_TOKEN", "").strip():
        headers["Authorization"] = f"Bearer {token}"
    if partial.exists() and version.exists():
        headers["Range"] = f"bytes={partial.stat().st_size}-"
        if etag := version.read_text(encoding="utf-8"):
            headers["If-Range"] = etag  # a file that has changed since comes whole
    with client.stream("GET", url, headers=headers, follow_redirects=True) as response:
        if response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE and "Range" in headers:
            partial.unlink()
            _fetch(url, target, client, progress)
            return
        response.raise_for_status()
        with partial.open("ab" if response.status_code == httpx.codes.PARTIAL_CONTENT else "wb") as file:
            version.write_text(response.headers.get("ETag", ""), encoding="utf-8")
            size = file.tell() + int(response.headers.get("Content-Length", -file.tell()))
            for chunk in response.iter_bytes():
                file.write(chunk)
                if progress:
                    progress(target.name, file.tell(), size)
    partial.replace(target)
    version.unlink()
