"""JSON from a web service, by a deadline."""

import json
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from typing import TypeVar

import httpx
from pydantic import BaseModel, ConfigDict, ValidationError

from jiyi import forks
from jiyi.tools.results import ToolError

MAX_BYTES = 1_000_000


class Body(BaseModel):
    """The base of the shapes that services send."""

    model_config = ConfigDict(allow_inf_nan=False)


Shape = TypeVar("Shape", bound=BaseModel)


class Web:
    """Shares one HTTP client among the tools. It is made at first use, because loading certificates is slow."""

    def __init__(self, client: httpx.Client | None = None, patience: float = 5) -> None:
        self._client = forks.unshared(client)
        self._patience = patience
        self._lock = forks.Lock()

    def deadline(self) -> float:
        """The moment by which all the requests of a tool call that starts now must be over."""
        return time.monotonic() + self._patience

    def get(self, service: str, url: str, query: Mapping[str, str], shape: type[Shape], deadline: float) -> Shape:
        # httpx times each read, which bounds neither a name look-up nor a reply that drips. So the caller waits on a
        # thread, and a daemon one, which cannot hold up the process's exit.
        outcome: Future[tuple[int, bytes]] = Future()

        def download() -> None:
            try:
                outcome.set_result(self._download(url, query, deadline))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=download, name="jiyi-web", daemon=True).start()
        try:
            status, body = outcome.result(deadline - time.monotonic())
        except (TimeoutError, httpx.TimeoutException):
            raise ToolError("unavailable", f"{service} did not answer within {self._patience:g} seconds.") from None
        except Exception as error:  # A broken proxy or certificate setting raises outside httpx's own errors.
            # Only the kind is named: the error's text can quote the URL, which holds the key.
            raise ToolError(
                "unavailable", f"{service} could not be reached ({type(error).__name__}). Check the network or proxy."
            ) from None
        if status == 429:
            raise ToolError("rate_limited", f"{service}'s limit on requests is used up. Try again later.")
        if status != 200:
            raise ToolError("unavailable", f"{service} answered HTTP {status}{_reason(body, query)}.")
        try:
            return shape.model_validate_json(body)
        except ValidationError:
            raise ToolError("unavailable", f"{service} sent a reply that could not be read. Try again later.") from None

    def _download(self, url: str, query: Mapping[str, str], deadline: float) -> tuple[int, bytes]:
        with self._lock:
            if self._client is None:
                self._client = forks.unshared(httpx.Client())
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        body = bytearray()
        with self._client.stream("GET", url, params=query, timeout=seconds) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > MAX_BYTES:
                    return response.status_code, b""
            return response.status_code, bytes(body)


def _reason(body: bytes, query: Mapping[str, str]) -> str:
    """The service's own words for a refusal, if it gave any."""
    try:
        refusal = json.loads(body)
        reason = str(refusal.get("reason") or refusal["message"])
    except (ValueError, AttributeError, KeyError, RecursionError):
        return ""
    if key := query.get("apikey"):
        reason = reason.replace(key, "***")
    return ": " + " ".join(reason.split())[:120].rstrip(".")
