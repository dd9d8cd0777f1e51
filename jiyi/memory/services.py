"""What jiyi's own code works with: the services that a memory's users share, and one user's handle on them."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from jiyi.memory.background import Lane, Quiet, Unsaved
from jiyi.memory.context import Context, Material
from jiyi.memory.facts import expiry
from jiyi.memory.facts.known import Known
from jiyi.memory.files import JsonFiles
from jiyi.memory.filters import NO_FILTER, Filter
from jiyi.memory.recall import Among, Found, Recall
from jiyi.memory.secrets import Masker
from jiyi.memory.summary import Writer
from jiyi.records import Fact, HitKind
from jiyi.settings import Settings
from jiyi.store import Database, Owner, UserRows, UserStore
from jiyi.store.redis import Redis
from jiyi.store.redis.windows import Windows
from jiyi.text import Language

Clock = Callable[[], datetime]

_MOST_ASKED = 10_000
_HOUR = 3600


class Services:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        clock: Clock | None,
        json_files: bool | None,
        embeddings: object,
        hourly: Callable[["Services"], None],
        writer: Writer | None = None,
    ) -> None:
        """`hourly` is called after a write, at most once an hour. `writer` is the memory's own model."""
        self.database, self.settings = database, settings
        self._clock, self._hourly = clock, hourly
        database.zone = settings.zone
        self.redis = Redis(settings.redis_url, database) if settings.redis_url else None
        self.windows = Windows(self.redis) if self.redis else None
        database.after_write = self.windows.extend if self.windows else None
        self.recall = Recall(database, settings, embeddings)
        self.summaries = Lane("summary", threads=4)
        self.writer, self.quiet = writer, Quiet(timedelta(minutes=settings.quiet_minutes), self.now, self.summaries)
        self.remembered: dict[Owner, list[str]] = {}
        """The ids of facts that the model has yet to check against older ones."""
        self.files = JsonFiles(database, self.now, json_files, self.masker)
        self.unsaved = Unsaved()
        self.asked_to_erase: dict[tuple[Owner, str], Language] = {}
        """The sessions that this process has just asked, so that a yes in an outage is told that it failed."""
        self.prompted: dict[tuple[Owner, str, datetime], tuple[Material, Context]] = {}
        """By its question, the memory of each turn that a client may come back to with a tool's result."""
        self._syncing = Lane("disk", delay=0.2)
        self.cleaning, self._next_clean = Lane("clean-up"), 0.0
        self._lanes = [self.summaries, self.cleaning, self.files.lane, self._syncing]
        self.watchers: list[Callable[[Mapping[str, Any]], None]] = []

    def now(self) -> datetime:
        """In the time zone of the settings. `Handle.now` is in the user's own."""
        return (self._clock() if self._clock else datetime.now(UTC)).astimezone(self.database.zone)

    def masker(self) -> Masker:
        return Masker(bool(self.settings.mask_secrets))

    def lanes(self) -> list[Lane]:
        return [*self._lanes, self.recall.upkeep.lane]

    def traced(self, details: Mapping[str, Any]) -> None:
        """Tell the watchers of a turn's trace, whether or not it will be stored, or of a part that is added later."""
        for watcher in self.watchers:
            watcher(details)

    def note_asked(self, owner: Owner, session: str, language: Language) -> None:
        if len(self.asked_to_erase) >= _MOST_ASKED:
            self.asked_to_erase.clear()
        self.asked_to_erase[owner, session] = language

    def changed(self, owner: Owner, *, is_question: bool = False) -> None:
        """Start what follows any write. A question is indexed together with its answer."""
        if not is_question:
            self.recall.changed(owner)
        self.files.changed()
        if self.database.folder:  # A server syncs each commit itself.
            self._syncing.submit("sync", self.database.sync)
        if self.windows and self.windows.are_owed:
            self.cleaning.submit("redis", self.windows.try_again)
        if time.monotonic() >= self._next_clean:
            self._next_clean = time.monotonic() + _HOUR
            self._hourly(self)

    def flush(self, timeout: float | None) -> bool:
        self.files.import_edits()
        is_saved = self.unsaved.save_all()
        for lane in self._lanes:
            lane.retry()
        self.quiet.look()
        start = time.monotonic()
        ended = self._wait(timeout)
        return self.recall.flush(_left(timeout, start)) and ended and is_saved

    def close(self, timeout: float) -> None:
        self.unsaved.close()
        self.quiet.close()
        start = time.monotonic()
        self._wait(timeout)
        self.recall.close(_left(timeout, start))
        for lane in self._lanes:
            lane.cancel()
        self.database.close()
        if self.redis:
            self.redis.close()

    def _wait(self, timeout: float | None) -> bool:
        start = time.monotonic()
        ended = [lane.wait(_left(timeout, start)) for lane in self._lanes]
        return all(ended)


class Handle:
    """One user's memory, from the inside. It checks no argument: callers get a `UserMemory`, which does."""

    def __init__(self, services: Services, owner: Owner) -> None:
        self.services, self.owner, self.settings = services, owner, services.settings
        self.store = UserStore(services.database, owner)
        self.lifetimes = expiry.lifetimes_of(owner, self.settings.expiry)

    def now(self) -> datetime:
        """In the user's time zone, which each of this handle's transactions reads. Asking costs no statement."""
        return self.services.now().astimezone(self.store.zone)

    def zone(self) -> tzinfo:
        """The user's time zone, for a caller that has no transaction of its own."""
        with self.read() as rows:
            return rows.zone

    @contextmanager
    def read(self) -> Iterator[UserRows]:
        """`store.read`, after taking in any edit of the JSON files."""
        self.services.files.import_edits()
        with self.store.read() as rows:
            yield rows

    @contextmanager
    def write(self) -> Iterator[UserRows]:
        """The same for `store.write`. Afterwards it starts the background work."""
        self.services.files.import_edits()
        with self.store.write() as rows:
            yield rows
        self.services.changed(self.owner)

    def in_force(self, rows: UserRows) -> list[Fact]:
        """The facts that have neither been replaced nor lapsed."""
        return expiry.in_force(rows.facts.all(), self.lifetimes, self.now())

    def known(self, rows: UserRows) -> Known:
        """The same from the cache, with the past ones. Only for rows that are being read: a write may be undone."""
        return self.services.recall.known(rows, self.now())

    def facts(self, only: Filter, *, history: bool) -> list[Fact]:
        with self.read() as rows:
            if history:
                found = expiry.with_ends(rows.facts.all(history=True), self.lifetimes, self.now())
            else:
                found = self.in_force(rows)
            return only.facts(found, only.messages(rows), rows.zone) if only else found

    def search(
        self, query: str, k: int, now: datetime | None = None, kind: HitKind | None = None, only: Filter = NO_FILTER
    ) -> Found:
        """The filter is applied here, before anything is ranked, so that it costs no hit its place."""
        with self.read() as rows:
            among: Among = "none" if kind == "message" else "current"
            known, now = self.known(rows), now or self.now()
            picked = only.ids(rows, known.current.values()) if only else None
            found = self.services.recall.find(
                rows, query, k, now=now, facts=known, among=among, messages=kind != "fact", picked=picked
            )
            return _with_origins(rows, found, known)


def _with_origins(rows: UserRows, found: Found, known: Known) -> Found:
    """Each hit with its space, and each fact with the metadata of the message that it came from."""
    space = rows.owner.name if rows.owner.space else None
    sources = {fact.id: fact.source for hit, _ in found if (fact := known.current.get(hit.id)) and fact.source}
    said = rows.messages.get(sources.values())
    metadata = {id: said[source].metadata for id, source in sources.items() if source in said}
    if not (space or any(metadata.values())):
        return found
    return [(replace(hit, space=space, metadata=metadata.get(hit.id, hit.metadata)), rank) for hit, rank in found]


def _left(timeout: float | None, start: float) -> float | None:
    return timeout and max(timeout - (time.monotonic() - start), 0)
