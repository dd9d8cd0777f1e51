"""Storing analyses and vectors, off the reply's path.

What is due is whatever lacks its row in the store, so any process takes up what another has left.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import TypeVar

from jiyi.memory import window
from jiyi.memory.background import Lane
from jiyi.memory.recall.cache import Cache, analysis_stamp
from jiyi.memory.recall.embeddings import Embedding
from jiyi.memory.recall.models import Stamped, Standby
from jiyi.memory.recall.ranking.rows import analyse
from jiyi.store import Database, Owner, UserRows, UserStore
from jiyi.store.messages import message_number
from jiyi.store.search_data import lacking_vectors

T = TypeVar("T")

_DELAY = 0.5  # seconds in which writes gather into one batch
_TURN_SECONDS = 5.0  # after which other users come first
_LAST_BATCH_SECONDS = 3.0
_ANALYSES, _VECTORS = 500, 128  # in a batch
_FEWEST_ANALYSES = 64  # fewer are made anew faster than they are stored
_MOST_MARKS = 10_000


@dataclass(slots=True)
class _Marks:
    """The ids up to which nothing is due. They only spare the store a search, and hold for one epoch and zone."""

    epoch: int
    zone: tzinfo
    analysed: str = ""
    embedded: dict[tuple[int, str], str] = field(default_factory=dict)
    """By stamp, and by the prefix of facts or of messages."""
    changed_over: bool = False


class Upkeep:
    def __init__(
        self, database: Database, cache: Cache, embedder: Standby[Stamped] | None, former: Standby[Stamped] | None
    ) -> None:
        """With a `former` embedder, a user keeps its vectors until they have all of the new one's."""
        self._database, self._cache, self._embedder, self._former = database, cache, embedder, former
        self.lane = Lane("search index", delay=_DELAY)
        self._marks: dict[Owner, _Marks] = {}
        self._put_off: set[Owner] = set()  # for want of the embedder
        self._closings = 0
        self._swept = self._wanted = False

    def remind(self, owner: Owner) -> None:
        self.lane.submit(owner, lambda: self._catch_up(owner))

    def resume(self, owner: Owner) -> None:
        """The embedder works, so do what was put off."""
        if owner in self._put_off:
            self._put_off.discard(owner)
            self.remind(owner)

    def erased(self) -> None:
        """Some user's text has been erased or reworded, so the next `flush` must look for what lacks a vector."""
        self._swept = False

    def flush(self, timeout: float | None) -> bool:
        """Wait for the embedder, if any user needs it, and for everything that is due."""
        self.lane.retry()
        if not self._embedder:
            return self.lane.wait(timeout)
        deadline = None if timeout is None else time.monotonic() + timeout
        self._embedder.retry()
        if not self._embedder.is_absent():
            for owner in self._put_off.copy():
                self.resume(owner)
        elif self._wanted:
            self._embedder.fetch(self._sweep_later)
        if not self._swept:
            self._sweep_later()
        waits = self.lane.wait, self._embedder.wait, self.lane.wait
        return all(wait(deadline and max(deadline - time.monotonic(), 0)) for wait in waits)

    def close(self, timeout: float | None) -> None:
        if not self.lane.wait(timeout and max(timeout - _LAST_BATCH_SECONDS, 0)):
            self._closings += 1
            self.lane.cancel()
            self.lane.wait(_LAST_BATCH_SECONDS)  # a process that ends while the model runs may crash
        self.lane.cancel()

    def _sweep_later(self) -> None:
        self.lane.submit("sweep", self._sweep)

    def _sweep(self) -> None:
        """Find what earlier processes and embedders have left."""
        self._swept = True
        if not self._embedder or self._database.is_new():
            return
        embedder = self._embedder.get()
        if not (embedder or self._embedder.is_absent()):
            self._swept = False
            return
        for name, guest, space in lacking_vectors(self._database, embedder.stamp if embedder else 0):
            self.remind(Owner(name, guest, space))

    def _catch_up(self, owner: Owner) -> None:
        closings, until = self._closings, time.monotonic() + _TURN_SECONDS
        for _ in self._batches(UserStore(self._database, owner)):
            if closings != self._closings:
                return
            if time.monotonic() > until:
                self.remind(owner)
                return

    def _batches(self, store: UserStore) -> Iterator[None]:
        while self._analyse(store):
            yield
        if not self._embedder:
            return
        if embedder := self._embedder.get():
            yield from self._embed_all(store, self._embedder, embedder)
            if self._former and self._embedder.get():  # it has not failed on the way
                self._finish_changing_over(store, embedder.stamp)
            return
        self._put_off.add(store.owner)
        if self._embedder.is_absent():
            with store.read() as rows:
                rounds = sum(session.rounds for session in rows.sessions.all())
                outgrown = rounds > window.ROUNDS or len(rows.facts.all()) > 2 * window.ROUNDS
            if outgrown:
                self._wanted = True
                self._embedder.fetch(self._sweep_later)
        if self._former and (former := self._former.get()):
            yield from self._embed_all(store, self._former, former)

    def _embed_all(self, store: UserStore, standby: Standby[Stamped], embedder: Stamped) -> Iterator[None]:
        for prefix in "fm":
            while self._embed(store, standby, embedder, prefix):
                yield

    def _finish_changing_over(self, store: UserStore, stamp: int) -> None:
        if (marks := self._marks.get(store.owner)) and not marks.changed_over:
            with store.read() as rows:
                is_due = rows.search_data.other_stamp(stamp) is not None
            if is_due:
                _write(store, marks.epoch, lambda rows: rows.search_data.drop_other_vectors(stamp))
            marks.changed_over = True

    def _analyse(self, store: UserStore) -> bool:
        """Store a batch. Return whether more may be due."""
        _, new = self._look(store, lambda rows, marks: rows.messages.searchable_ids(marks.analysed, _FEWEST_ANALYSES))
        if len(new) < _FEWEST_ANALYSES:
            return False
        with store.read() as rows:
            marks, cached = self._marks_of(rows), self._cache.peek(rows)
            stamp = analysis_stamp(marks.zone)
            due = rows.messages.unanalysed(stamp, marks.analysed, _ANALYSES)
        if len(due) < _FEWEST_ANALYSES:
            marks.analysed = f"m{message_number(due[0].id) - 1}" if due else marks.analysed
            return False
        ready = cached.unsaved if cached else {}
        made = {message.id: ready.pop(message.id, b"") or analyse(message, marks.zone) for message in due}
        if not _write(store, marks.epoch, lambda rows: rows.search_data.set_analyses(stamp, made)):
            return True
        marks.analysed = due[-1].id
        return len(due) == _ANALYSES

    def _embed(self, store: UserStore, standby: Standby[Stamped], embedder: Stamped, prefix: str) -> bool:
        """Store a batch of facts' or of messages' vectors. Return whether more may be due."""
        stamp = embedder.stamp

        def unembedded(rows: UserRows, marks: _Marks) -> dict[str, str]:
            return rows.search_data.unembedded(prefix, stamp, marks.embedded.get((stamp, prefix), ""), _VECTORS)

        marks, due = self._look(store, unembedded)
        if not due:
            return False
        try:
            vectors = _vectors(embedder, list(dict.fromkeys(due.values())))
        except Exception as error:  # an embedder that a caller hands in may raise anything
            standby.failed(error)
            self._put_off.add(store.owner)
            return False
        made = {key: vectors[text].to_bytes() for key, text in due.items() if text in vectors}
        beside = self._former is not None
        if not _write(store, marks.epoch, lambda rows: rows.search_data.set_vectors(stamp, made, beside_others=beside)):
            return True
        marks.embedded[stamp, prefix] = list(due)[-1]
        return len(due) == _VECTORS

    def _look(self, store: UserStore, look: Callable[[UserRows, _Marks], T]) -> tuple[_Marks, T]:
        """Read what follows the user's marks. That is done after every turn, so it takes one round trip."""
        last = self._marks.get(store.owner) or _Marks(0, store.zone)

        def read(rows: UserRows) -> tuple[_Marks, T]:
            self._cache.peek(rows)  # It lets go of what another process has forgotten.
            return (marks := self._marks_of(rows)), look(rows, marks)

        return store.read_retrying(read, ahead=lambda rows: look(rows, last))

    def _marks_of(self, rows: UserRows) -> _Marks:
        marks = self._marks.get(rows.owner)
        if not marks or (marks.epoch, marks.zone) != (rows.epoch, rows.zone):
            if len(self._marks) >= _MOST_MARKS:
                self._marks.clear()
            marks = self._marks[rows.owner] = _Marks(rows.epoch, rows.zone)
        return marks


def _write(store: UserStore, epoch: int, write: Callable[[UserRows], None]) -> bool:
    """Write, unless text has been erased since it was read."""
    with store.write(create=False, durable=False) as rows:
        if rows.epoch == epoch:
            write(rows)
        return rows.epoch == epoch


def _vectors(embedder: Stamped, texts: list[str]) -> dict[str, Embedding]:
    """By text. One that a working embedder refuses twice is left out, or it would hold up all after it."""
    try:
        return dict(zip(texts, embedder.embed(texts), strict=True))
    except Exception:
        embedder.probe()
    if len(texts) > 1:
        return _vectors(embedder, texts[: len(texts) // 2]) | _vectors(embedder, texts[len(texts) // 2 :])
    try:
        return {texts[0]: embedder.embed(texts)[0]}
    except Exception:
        embedder.probe()
        return {}
