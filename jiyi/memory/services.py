"""What the users of one memory share."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from jiyi.memory import forgetting
from jiyi.memory.background import Lane, Unsaved
from jiyi.memory.files import JsonFiles
from jiyi.memory.forgetting.cleaning import clean
from jiyi.memory.recall import Recall
from jiyi.memory.secrets import Masker
from jiyi.settings import Settings
from jiyi.store import Database, Owner
from jiyi.text import Language

Clock = Callable[[], datetime]

_MOST_ASKED = 10_000
_CLEAN_EVERY = 3600
"""Seconds. Without a retention period there is nothing to do: a user's own turns retire their lapsed facts."""


class Services:
    def __init__(
        self, database: Database, settings: Settings, clock: Clock | None, json_files: bool | None, embeddings: object
    ) -> None:
        self.database, self.settings = database, settings
        self._clock, self._zone = clock, settings.zone
        self.recall = Recall(database, settings, embeddings)
        self.summaries = Lane("summary", threads=4)
        self.files = JsonFiles(database, self.now, json_files, self.masker)
        self.unsaved = Unsaved()
        self.asked_to_erase: dict[tuple[Owner, str], Language] = {}
        """The sessions that this process has just asked, so that a yes in an outage is told that it failed."""
        self._syncing = Lane("disk", delay=0.2)
        self._cleaning, self._next_clean = Lane("clean-up"), 0.0
        self._lanes = [self.summaries, self._cleaning, self.files.lane, self._syncing]
        self._finish_erasures()

    def now(self) -> datetime:
        """In the users' time zone."""
        return (self._clock() if self._clock else datetime.now(UTC)).astimezone(self._zone)

    def masker(self) -> Masker:
        return Masker(bool(self.settings.mask_secrets))

    def note_asked(self, owner: Owner, session: str, language: Language) -> None:
        if len(self.asked_to_erase) >= _MOST_ASKED:
            self.asked_to_erase.clear()
        self.asked_to_erase[owner, session] = language

    def changed(self, owner: Owner) -> None:
        """Start what follows any write."""
        self.recall.changed(owner)
        self.files.changed()
        self._syncing.submit("sync", self.database.sync)
        if time.monotonic() >= self._next_clean:
            self._next_clean = time.monotonic() + _CLEAN_EVERY
            self._finish_erasures()
            if self.settings.retention_days:
                self._cleaning.submit("clean", lambda: clean(self))

    def _finish_erasures(self) -> None:
        """Take up what a killed process has left."""
        if forgetting.are_owed(self):
            self._cleaning.submit("leftovers", lambda: forgetting.finish(self))

    def flush(self, timeout: float | None) -> bool:
        self.files.notice()
        is_saved = self.unsaved.save_all()
        for lane in self._lanes:
            lane.retry()
        start = time.monotonic()
        ended = self._wait(timeout)
        return self.recall.flush(_left(timeout, start)) and ended and is_saved

    def close(self, timeout: float) -> None:
        self.unsaved.close()
        start = time.monotonic()
        self._wait(timeout)
        self.recall.close(_left(timeout, start))
        for lane in self._lanes:
            lane.cancel()
        self.database.close()

    def _wait(self, timeout: float | None) -> bool:
        start = time.monotonic()
        ended = [lane.wait(_left(timeout, start)) for lane in self._lanes]
        return all(ended)


def _left(timeout: float | None, start: float) -> float | None:
    return timeout and max(timeout - (time.monotonic() - start), 0)
