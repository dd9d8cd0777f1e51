"""Searching one user's rows, through an index that is cached in the process."""

import threading
from collections import OrderedDict
from collections.abc import Collection, Sequence
from datetime import datetime

import numpy as np

from jiyi.language.words import terms
from jiyi.memory.recall.bm25 import Bm25
from jiyi.records import Fact, Hit
from jiyi.settings import Settings
from jiyi.store import Database, Owner, UserRows

_CACHED_USERS = 256
_QUERY_CHARACTERS = 2000
_ASSISTANT_WEIGHT = 0.7
"""The assistant repeats the user at length, and what the user said is the better evidence."""


class _Index:
    def __init__(self, epoch: int) -> None:
        self.epoch, self.version, self.last = epoch, 0, ""
        self.lock = threading.Lock()
        self.ids: list[str] = []
        self.boosts: list[float] = []
        self.keywords = Bm25()

    def extend(self, rows: UserRows) -> None:
        if rows.version > self.version:
            for message in rows.messages.after(self.last):
                if message.role != "tool" and message.text:
                    self.keywords.add(terms(message.text))
                    self.ids.append(message.id)
                    self.boosts.append(1.0 if message.role == "user" else _ASSISTANT_WEIGHT)
                self.last = message.id
            self.version = rows.version


class Recall:
    def __init__(self, database: Database, settings: Settings, embeddings: object) -> None:
        self._indexes: OrderedDict[int, _Index] = OrderedDict()
        self._lock = threading.Lock()

    def search(
        self,
        rows: UserRows,
        query: str,
        k: int,
        *,
        now: datetime,
        facts: Sequence[Fact],
        messages: bool = True,
        exclude: Collection[str] = (),
    ) -> list[Hit]:
        """The best `k` among the user's messages and the given facts. Among equals the newer wins."""
        index = self._index(rows)
        with index.lock:
            index.extend(rows)
            weights = index.keywords.weights(terms(query[:_QUERY_CHARACTERS]))
            scores = index.keywords.scores(weights) * index.boosts
            best = len(scores) - 1 - np.argsort(-scores[::-1], kind="stable")[: (k + len(exclude)) * messages]
            scored = {index.ids[i]: float(scores[i]) for i in best if scores[i] > 0 and index.ids[i] not in exclude}
        hits = [
            Hit(found.id, "message", found.text, found.at, scored[found.id], found.role, found.name, found.session)
            for found in rows.messages.get(scored).values()
        ]
        stated = Bm25()
        for fact in facts:
            stated.add(terms(fact.text))
        hits += (
            Hit(fact.id, "fact", fact.text, fact.since, float(score))
            for fact, score in zip(facts, stated.scores(weights), strict=True)
            if score > 0
        )
        return sorted(hits, key=lambda hit: (hit.score, hit.at, len(hit.id), hit.id), reverse=True)[:k]

    def changed(self, owner: Owner) -> None:
        """A user's rows were written."""

    def flush(self, timeout: float | None) -> bool:
        return True

    def close(self, timeout: float | None) -> None:
        self._indexes.clear()

    def drop(self, user_id: int) -> None:
        with self._lock:
            self._indexes.pop(user_id, None)

    def _index(self, rows: UserRows) -> _Index:
        with self._lock:
            index = self._indexes.pop(rows.id, None)
            if index is None or index.epoch != rows.epoch:
                index = _Index(rows.epoch)
            self._indexes[rows.id] = index
            if len(self._indexes) > _CACHED_USERS:
                self._indexes.popitem(last=False)
            return index
