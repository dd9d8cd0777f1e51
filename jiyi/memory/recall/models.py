"""The embedder and the reranker that the settings name."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from jiyi.errors import InputError, JiyiError, ModelError
from jiyi.forks import renewed_in_child, unshared
from jiyi.memory.background import Lane, log
from jiyi.memory.recall import embeddings
from jiyi.memory.recall.embeddings import (
    Embedder,
    Embedding,
    ForeignEmbedder,
    Progress,
    Reranker,
    folder_of,
    is_watched,
    progress_bar,
)
from jiyi.settings import Settings
from jiyi.store.fork_gate import no_fork
from jiyi.store.search_data import stamp_of
from jiyi.text.catalogue import Phrase, joined

# A model that recall can do without: fetched in the background, loaded when first needed, rested after a failure.

T = TypeVar("T")

_REST_SECONDS = 60.0
_LOOK_SECONDS = 1.0  # between looks for a download that another process has finished
_FRAME_SECONDS = 0.1


class Standby(Generic[T]):
    def __init__(
        self,
        name: str,
        load: Callable[[Progress], T],
        must_download: Callable[[], bool],
        meanwhile: str,
    ) -> None:
        """`meanwhile` is a sentence that says how recall works without it."""
        self._name, self._load, self._must_download, self._meanwhile = name, load, must_download, meanwhile
        self._model: T | None = None
        self._resting_until = self._absent_until = 0.0
        self._warned = False
        self._progress = ("", 0, 0)
        self._downloads = Lane("model")
        self.renew()
        renewed_in_child(self, Standby.renew)

    def renew(self) -> None:
        self._loading, self._warning = threading.Lock(), threading.Lock()
        self._fetching = False

    def get(self) -> T | None:
        """The model, unless it has just failed or must be downloaded."""
        if self._model is None and not self.is_absent():
            with self._loading:
                if self._model is None and not self._is_resting():
                    self._try_loading()
        return None if self._is_resting() else self._model

    @property
    def loaded(self) -> T | None:
        return self._model

    def load(self) -> T:
        """The model, or the error that keeps it from loading."""
        return self._load(self._note_progress)

    def is_absent(self) -> bool:
        """Whether it is still to be downloaded."""
        if self._model is not None:
            return False
        if time.monotonic() >= self._absent_until:
            if not self._must_download():
                return False
            self._absent_until = time.monotonic() + _LOOK_SECONDS
        return True

    def fetch(self, then: Callable[[], object] = lambda: None) -> None:
        """Start the download, if there is one to do. `then` is called once the model is there."""
        if self._fetching or self._is_resting() or not self.is_absent():
            return
        self._fetching = True

        def download() -> None:
            if not self._warned:
                tell = log.warning if is_watched() else log.info
                news = Phrase("Downloading {name} in the background; `jiyi fetch` shows how far.", name=self._name)
                tell(joined(news, self._meanwhile))
            with self._loading:
                if self._model is None:
                    self._try_loading()
            self._fetching = False
            if self._model is not None:
                then()

        self._downloads.submit("download", download)

    def wait(self, timeout: float | None) -> bool:
        """Wait for a download that has started. Return whether it ended in time."""
        if self._downloads.wait(0):
            return True
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        with progress_bar() as show:
            while (left := deadline - time.monotonic()) > 0:
                if self._downloads.wait(min(left, _FRAME_SECONDS)):
                    return True
                show(*self._progress)
        return False

    def failed(self, error: Exception) -> None:
        """Rest the model, and warn unless it has been failing all along."""
        self._resting_until = time.monotonic() + _REST_SECONDS
        with self._warning:
            warned, self._warned = self._warned, True
        if not warned:
            unforeseen = Phrase("{name} failed: {error:.200}.", name=self._name, error=repr(error))
            log.warning(joined(error if isinstance(error, JiyiError) else unforeseen, self._meanwhile))

    def retry(self) -> None:
        self._resting_until = self._absent_until = 0.0

    def _is_resting(self) -> bool:
        return time.monotonic() < self._resting_until

    def _try_loading(self) -> None:
        try:
            self._model = self.load()
        except Exception as error:  # an embedder that a caller hands in may raise anything
            self.failed(error)

    def _note_progress(self, file: str, done: int, size: int) -> None:
        self._progress = file, done, size


# Finding the models that the settings name.

_ENDPOINT = "openai:"
_PROBE = "memory"
_MOST_ASKED = 1024
_BY_KEYWORDS = Phrase("Until it works, recall goes by keywords.")
_BY_FORMER = Phrase("Until it works, recall uses the embedder that it had before.")

_loaded: WeakValueDictionary[Path, Embedder] = WeakValueDictionary()
"""Memories that are open together share a local model."""


class Stamped:
    """An embedder, with the stamp under which its vectors are stored. Vectors of another size never get through."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._size = len(embedder.embed_query(_PROBE).vector)
        self.stamp = stamp_of(f"{embedder.identity} {self._size}")
        self._reads_alike: Callable[[str], bool] = getattr(embedder, "reads_alike", lambda _: False)
        self._asked: dict[bytes, Embedding] = {}
        self._last: tuple[bytes, Embedding] | None = None

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """A text that has just been searched for, as a turn's question has, is not embedded again."""
        made = [self._asked.pop(_digest(text), None) if self._asked else None for text in texts]
        missing = [text for text, known in zip(texts, made, strict=True) if not known]
        fresh = iter(self._embedder.embed(missing) if missing else ())
        return [known or self._checked(next(fresh)) for known in made]

    def embed_query(self, text: str) -> Embedding:
        """One turn may ask several times: for its tools, its user and each space."""
        key, last = _digest(text), self._last
        if last and last[0] == key:
            return last[1]
        embedding = self._checked(self._embedder.embed_query(text))
        if self._reads_alike(text):
            if len(self._asked) >= _MOST_ASKED:  # most were mere searches, which are never stored
                self._asked = {}
            self._asked[key], self._last = embedding, (key, embedding)
        return embedding

    def forget_queries(self) -> None:
        self._asked, self._last = {}, None

    def probe(self) -> None:
        """Raise unless it can embed a harmless text."""
        self.embed([_PROBE])

    def _checked(self, embedding: Embedding) -> Embedding:
        if embedding.vector.shape != (self._size,):
            raise ModelError(
                Phrase("The embedder {identity} gave vectors of different sizes.", identity=self._embedder.identity)
            )
        return embedding


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


def local_name(setting: str | None) -> str | None:
    """The hub name or folder in a setting, unless it names no model or an endpoint's."""
    name = (setting or "").strip()
    return None if _is_off(name) or name.lower().startswith(_ENDPOINT) else name


def embedder_of(settings: Settings, given: Any) -> Standby[Stamped] | None:
    """`given` is what `Memory` was handed, and wins over the settings."""
    if given is not None and not isinstance(given, str | os.PathLike):
        if not all(callable(getattr(given, name, None)) for name in ("embed_documents", "embed_query")):
            raise InputError(
                Phrase(
                    "embeddings must be a LangChain Embeddings, a hub name, a folder, 'openai:NAME' or 'none', not"
                    " {kind}.",
                    kind=type(given).__name__,
                )
            )
        name = type(given).__name__
        unshared(getattr(given, "client", None))  # where `OpenAIEmbeddings` keeps its own
        return Standby(name, lambda _: Stamped(ForeignEmbedder(given)), lambda: False, _BY_KEYWORDS)
    name = (settings.embeddings if given is None else str(given)).strip()
    if _is_off(name):
        return None
    if not local_name(name):
        return Standby(name, lambda _: Stamped(_at_endpoint(name, settings)), lambda: False, _BY_KEYWORDS)
    return _local_standby(name, _BY_FORMER if former_of(settings, given) else _BY_KEYWORDS)


def former_of(settings: Settings, given: Any) -> Standby[Stamped] | None:
    """The default of earlier versions, if this machine has it and today's default is in use.

    It serves until today's has been downloaded, and after that for each user until all their vectors are made anew.
    """
    name, chosen = embeddings.FORMER_MODEL, settings.embeddings if given is None else given
    if not (isinstance(chosen, str) and chosen.strip() == embeddings.DEFAULT_MODEL and embeddings.is_ready(name)):
        return None
    return _local_standby(name, _BY_KEYWORDS)


def _local_standby(name: str, meanwhile: str) -> Standby[Stamped]:
    return Standby(
        name, lambda progress: Stamped(_local(name, progress)), lambda: embeddings.must_download(name), meanwhile
    )


def reranker_of(settings: Settings) -> Standby[Reranker] | None:
    name = (settings.reranker or "").strip()
    if _is_off(name):
        return None
    return Standby(
        name,
        lambda progress: embeddings.load_reranker(name, progress=progress),
        lambda: embeddings.must_download(name),
        Phrase("Until it works, hits are not reranked."),
    )


def _is_off(name: str) -> bool:
    return name.lower() in ("", "none")


def _at_endpoint(name: str, settings: Settings) -> Embedder:
    model = name[len(_ENDPOINT) :].strip()
    with no_fork():  # A child could not finish the import.
        from jiyi.memory.recall.embeddings.endpoint import EndpointEmbeddings

        return ForeignEmbedder(EndpointEmbeddings(model, settings.base_url, settings.api_key), _ENDPOINT + model)


def _local(name: str, progress: Progress) -> Embedder:
    if embeddings.is_ready(name) and (shared := _loaded.get(folder_of(name, None))):
        return shared
    embedder = _loaded[folder_of(name, None)] = embeddings.load(name, progress=progress)
    return embedder
