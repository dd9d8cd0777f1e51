"""Users' indexes, kept in the process and checked against the store on every use."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from datetime import datetime, tzinfo

from jiyi.forks import renewed_in_child
from jiyi.memory.facts.expiry import Lifetimes
from jiyi.memory.facts.known import Known
from jiyi.memory.recall.embeddings import Embedding
from jiyi.memory.recall.ranking import Index
from jiyi.memory.recall.ranking.rows import ANALYSIS_VERSION, analyse
from jiyi.records import Fact, Message
from jiyi.store import UserRows
from jiyi.store.messages import Copies
from jiyi.store.search_data import stamp_of
from jiyi.text.tokens import count_tokens

PAGE = 2000
_MOST_PUT_OFF = 64
_COPIED_BYTES = 4 * 2**20

_EMPTY_BYTES = 16_000
_SMALL_BYTES = 1000
_MOST_UNSAVED = 1000
_MOST_COUNTED = 200_000  # tokens; no prompt holds a longer history
_LINE_TOKENS = 8  # the least that quoting adds to a message


def analysis_stamp(zone: tzinfo) -> int:
    return stamp_of(f"{ANALYSIS_VERSION} {zone}")


class UserIndex:
    """One user's messages and facts in one epoch and time zone. Hold `lock` to use it.

    A fact is indexed as something that the user said alone, so that it ranks on the same scale as messages.
    """

    def __init__(self, epoch: int, zone: tzinfo) -> None:
        self.epoch, self.lock = epoch, threading.Lock()
        self.index = Index(zone)
        self.copies = Copies(_COPIED_BYTES)
        self.known: Known | None = None
        self.tokens = self.own_tokens = 0
        """Of all messages, and of the user's. They tell whether a whole history is worth reading for a prompt."""
        self._facts: set[str] = set()
        """Those in the index."""
        self._searched: tuple[Mapping[str, Fact], set[str]] | None = None
        self.unsaved: dict[str, bytes] = {}
        """Analyses made here, which the background work stores without making them again."""
        self.zone, self._stamp = zone, analysis_stamp(zone)
        self._facts_version = -1
        self._version = self._vectors_version = self._last_vector = 0
        self.vectors_stamp: int | None = None
        self._last_message = ""
        self._early: dict[str, Embedding] = {}  # of what is not in the index yet

    @property
    def nbytes(self) -> int:
        small_things = len(self.unsaved) + len(self._early) + len(self.known or ())
        return _EMPTY_BYTES + self.index.nbytes + self.copies.nbytes + _SMALL_BYTES * small_things

    def read_facts(self, rows: UserRows, lifetimes: Lifetimes, now: datetime) -> Known:
        changed = rows.facts.changed(self._facts_version) if rows.version > self._facts_version else []
        self._facts_version = max(rows.version, self._facts_version)
        self.known = (Known(lifetimes) if self.known is None else self.known).at(now, changed)
        return self.known

    def read_messages(self, rows: UserRows, unwanted: set[str]) -> None:
        """Take in the new messages, unless none is wanted yet: so the window's come in batches, not on every turn."""
        new = rows.messages.searchable_ids(self._last_message, _MOST_PUT_OFF) if unwanted else []
        if unwanted and len(new) < _MOST_PUT_OFF and unwanted.issuperset(new):
            return
        while rows.version > self._version:
            if page := rows.messages.analysed(self._stamp, self._last_message, PAGE):
                self.index.add([message for message, _ in page], [data or self._analyse(each) for each, data in page])
                self._last_message = page[-1][0].id
                self._give_early(message.id for message, _ in page)
                self._count(message for message, _ in page)
            if len(page) < PAGE:
                self._version = rows.version

    def read_vectors(self, rows: UserRows, stamp: int) -> None:
        if stamp != self.vectors_stamp:
            self.index.drop_embeddings()
            self.vectors_stamp, self._vectors_version, self._last_vector, self._early = stamp, 0, 0, {}
        while rows.version > self._vectors_version:
            page, self._last_vector = rows.search_data.vectors(stamp, self._last_vector, PAGE)
            made = {key: Embedding.from_bytes(data) for key, data in page.items()}
            self.index.set_embeddings(made)
            self._early |= {key: each for key, each in made.items() if key not in self.index}
            if len(page) < PAGE:
                self._vectors_version = rows.version

    def read_ahead(self, rows: UserRows, vectors_stamp: int | None) -> None:
        """The first statements of the three methods above."""
        rows.facts.changed(self._facts_version)
        rows.messages.searchable_ids(self._last_message, _MOST_PUT_OFF)
        if self._version:  # A whole history is fetched only for a search, which small talk does not make.
            rows.messages.analysed(self._stamp, self._last_message, PAGE)
        if vectors_stamp is not None and self._vectors_version:
            rows.search_data.vectors(vectors_stamp, self._last_vector, PAGE)

    def other_facts(self, facts: Mapping[str, Fact]) -> set[str]:
        """Put these facts in the index, and return the ids of the others that it holds."""
        if not self._searched or self._searched[0] is not facts:
            ids = sorted(facts.keys() - self._facts, key=lambda id: int(id[1:]))
            self.index.add([Message("user", facts[id].text, facts[id].since, id=id, session=f"\0{id}") for id in ids])
            self._facts.update(ids)
            self._give_early(ids)
            self._searched = facts, self._facts.difference(facts)
        return self._searched[1]

    def is_fact(self, id: str) -> bool:
        return id in self._facts

    def _count(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if self.own_tokens > _MOST_COUNTED:
                return
            size = count_tokens(message.text) + _LINE_TOKENS
            self.tokens += size
            self.own_tokens += size if message.role == "user" else 0

    def _give_early(self, ids: Iterable[str]) -> None:
        if self._early:
            self.index.set_embeddings({key: self._early.pop(key) for key in ids if key in self._early})

    def _analyse(self, message: Message) -> bytes:
        data = analyse(message, self.zone)
        if len(self.unsaved) < _MOST_UNSAVED:
            self.unsaved[message.id] = data
        return data


class Cache:
    """The most recently used indexes, within a number of bytes. The last one stays, whatever its size."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self.renew()
        renewed_in_child(self, Cache.renew)

    def renew(self) -> None:
        self._lock = threading.Lock()
        self.indexes: OrderedDict[int, UserIndex] = OrderedDict()
        self._sizes: dict[int, int] = {}
        self.nbytes = 0

    def get(self, rows: UserRows) -> UserIndex:
        with self._lock:
            cached = self.indexes.get(rows.id)
            if cached and cached.epoch > rows.epoch:  # this reader began before something was forgotten
                return UserIndex(rows.epoch, rows.zone)
            if not cached or cached.epoch < rows.epoch or cached.zone != rows.zone:
                cached = self.indexes[rows.id] = UserIndex(rows.epoch, rows.zone)
            self.indexes.move_to_end(rows.id)
            rows.messages.use_copies(cached.copies)
            return cached

    def peek(self, rows: UserRows) -> UserIndex | None:
        """The user's index if it is cached. One of an earlier epoch is dropped."""
        with self._lock:
            cached = self.indexes.get(rows.id)
            if cached and cached.epoch < rows.epoch:
                self._remove(rows.id)
            return cached if cached and (cached.epoch, cached.zone) == (rows.epoch, rows.zone) else None

    def weigh(self, user_id: int, index: UserIndex) -> None:
        """Count an index that has grown, and make room for it."""
        size = index.nbytes
        with self._lock:
            if self.indexes.get(user_id) is index:
                self.nbytes += size - self._sizes.get(user_id, 0)
                self._sizes[user_id] = size
            while self.nbytes > self._most_bytes and len(self.indexes) > 1:
                self._remove(next(iter(self.indexes)))

    def drop(self, user_id: int) -> None:
        with self._lock:
            self._remove(user_id)

    def clear(self) -> None:
        with self._lock:
            for user_id in list(self.indexes):
                self._remove(user_id)

    def _remove(self, user_id: int) -> None:
        self.indexes.pop(user_id, None)
        self.nbytes -= self._sizes.pop(user_id, 0)
