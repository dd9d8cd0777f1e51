"""A model that recall can do without: fetched in the background, loaded when first needed, rested after a failure."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from jiyi.errors import JiyiError
from jiyi.forks import renewed_in_child
from jiyi.memory.embeddings import Progress
from jiyi.memory.embeddings.bar import is_watched, progress_bar
from jiyi.memory.later import Lane, log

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
                tell("Downloading %s in the background; `jiyi fetch` shows how far. %s", self._name, self._meanwhile)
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
            reason = str(error) if isinstance(error, JiyiError) else f"{self._name} failed: {error!r:.200}."
            log.warning("%s %s", reason, self._meanwhile)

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
