"""Turns that were answered while the store could not be written. They wait in this process, and are saved in order."""

import logging
import threading
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from jiyi.errors import StoreError
from jiyi.forks import renewed_in_child
from jiyi.store import Owner

log = logging.getLogger("jiyi")

MOST_TURNS = 1000
MOST_CHARACTERS = 20_000_000
RETRY_SECONDS = 2.0


class Unsaved:
    def __init__(self) -> None:
        self._reset()
        renewed_in_child(self, Unsaved._reset)  # The parent saves its own turns.

    def _reset(self) -> None:
        self._turns: dict[Owner, deque[tuple[int, Callable[[], object]]]] = {}
        self._saving: weakref.WeakValueDictionary[Owner, threading.Lock] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def add(self, owner: Owner, characters: int, save: Callable[[], object]) -> bool:
        """Return False if the queue is full. A turn that is in it has been promised a place, so none makes way."""
        with self._lock:
            sizes = [size for turns in self._turns.values() for size, _ in turns]
            if len(sizes) >= MOST_TURNS or sum(sizes) + characters > MOST_CHARACTERS:
                return False
            self._turns.setdefault(owner, deque()).append((characters, save))
            self._retry_later()
            return True

    def save(self, owner: Owner) -> None:
        """Save a user's turns, or raise the `StoreError` that still prevents it."""
        if owner not in self._turns:
            return
        with self._lock:
            saving = self._saving.setdefault(owner, threading.Lock())
        with saving:
            while turns := self._turns.get(owner):
                try:
                    turns[0][1]()
                except StoreError:
                    raise
                except Exception as error:  # It would hold up this user's turns for good.
                    log.error("A turn that waited for the store cannot be saved: %s", type(error).__name__)
                with self._lock:
                    turns.popleft()
                    if not turns:
                        self._turns.pop(owner, None)

    def save_all(self) -> bool:
        """Return whether none is left. One failure is taken to hold for all, since each can be a long wait."""
        with suppress(StoreError):
            for owner in list(self._turns):
                self.save(owner)
        return not self._turns

    def close(self) -> None:
        if not self.save_all():
            lost = sum(map(len, self._turns.values()))
            log.warning("The store is still down. Answered turns that are not saved: %d.", lost)
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = None

    def _retry_later(self) -> None:
        if self._timer is None and self._turns:
            timer = threading.Timer(RETRY_SECONDS, self._retry)
            timer.name, timer.daemon = "jiyi-unsaved", True
            with suppress(RuntimeError):  # The interpreter is exiting, and `close` has the last try.
                timer.start()
                self._timer = timer

    def _retry(self) -> None:
        self.save_all()
        with self._lock:
            if self._timer is threading.current_thread():  # else it has been closed
                self._timer = None
                self._retry_later()
