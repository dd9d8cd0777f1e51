"""Finding the messages and facts that bear on a query, through an index that is cached in the process."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate
from math import exp
from typing import Literal

from jiyi.memory.facts.expiry import lifetimes_of
from jiyi.memory.facts.known import Known
from jiyi.memory.recall.cache import Cache, UserIndex
from jiyi.memory.recall.embeddings import Embedding, Reranker
from jiyi.memory.recall.models import Stamped, Standby, embedder_of, former_of, reranker_of
from jiyi.memory.recall.ranking import Ranked
from jiyi.memory.recall.ranking.matching import Query
from jiyi.memory.recall.ranking.rows import key_of
from jiyi.memory.recall.repeats import repeating
from jiyi.memory.recall.upkeep import Upkeep
from jiyi.records import Fact, Hit, Message
from jiyi.settings import Settings
from jiyi.store import Database, Owner, UserRows
from jiyi.text import words

DEPTH = 30

_WEIGHT = 0.5
_QUERY_CHARACTERS = 300
_SHARPNESS = 0.25
"""Scores are logarithms of odds, but too sure of themselves on new data."""


def rerank(reranker: Reranker, query: str, ranked: list[Ranked], sources: Mapping[str, Message | Fact]) -> list[Ranked]:
    """Blend its scores into those of the first hits. It only adds, so the hits below them stay below."""
    top = ranked[:DEPTH]
    scores = reranker.scores(query[-_QUERY_CHARACTERS:], [_passage(sources[each.id]) for each in top])
    top = [each.plus("reranker", _WEIGHT * (score - min(scores))) for each, score in zip(top, scores, strict=True)]
    return sorted(top, key=lambda each: -each.score) + ranked[DEPTH:]


def _passage(source: Message | Fact) -> str:
    return f"{source.name}: {source.text}" if isinstance(source, Message) and source.name else source.text


def odds(ranked: Sequence[Ranked]) -> list[float]:
    """How likely each hit of one search is to be sought, against the best. They come in order."""
    return [exp(_SHARPNESS * (each.score - ranked[0].score)) for each in ranked]


def worth(ranked: Sequence[Ranked]) -> list[float]:
    """Their odds, lowered by their rank and by any doubt that the search has found something."""
    sure = max((each.relevance for each in ranked), default=0)
    return [sure * each / rank for rank, each in enumerate(odds(ranked), 1)]


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why a hit ranks where it does. Hits are in the order of their `points`, which are the sum of their `reasons`."""

    hit: Hit
    points: float
    reasons: dict[str, float]
    """What each kind of evidence added or took away, against an average candidate; the largest first."""


Found = list[tuple[Hit, Ranked]]
Among = Literal["none", "current", "past too"]
"""Which facts a search may find."""
Subject = tuple[Collection[str], int]
"""Some terms, and how many of them a message on that subject holds."""

_SPARE = 12
"""Hits that are ranked beyond those asked for, to take the places of answers that only repeat the user."""


class Recall:
    def __init__(self, database: Database, settings: Settings, embeddings: object) -> None:
        self._lifetimes = settings.expiry
        self.embedder, self._reranker = embedder_of(settings, embeddings), reranker_of(settings)
        self.cache = Cache(settings.cache_mb * 2**20)
        self._former = former_of(settings, embeddings)
        self.upkeep = Upkeep(database, self.cache, self.embedder, self._former)

    def known(self, rows: UserRows, now: datetime) -> Known:
        """The user's facts. Only for rows that are being read: a write may be undone."""
        if not rows.id:
            return Known()
        cached = self.cache.get(rows)
        with cached.lock:
            before, known = cached.known, cached.read_facts(rows, lifetimes_of(rows.owner, self._lifetimes), now)
            if known is not before:
                self.cache.weigh(rows.id, cached)
        return known

    def read_ahead(self, rows: UserRows) -> None:
        """What `known` and `find` read to bring the cache up to date."""
        embedder = self.embedder.loaded if self.embedder else None
        cached = self.cache.indexes.get(rows.id) or UserIndex(0, rows.zone)
        cached.read_ahead(rows, embedder.stamp if embedder else None)

    def find(
        self,
        rows: UserRows,
        query: str,
        k: int,
        *,
        now: datetime,
        facts: Known,
        among: Among = "current",
        messages: bool = True,
        picked: Collection[str] | None = None,
        exclude: Collection[str] = (),
        least: float = 0.0,
        least_worth: float = 0.0,
        subject: Subject | None = None,
    ) -> Found:
        """The best `k` of the user's messages and facts whose relevance is above `least`, with rankings.

        If a filter has `picked` ids, nothing else is ranked. Past the first few, a hit needs `least_worth` too.
        If the user keeps coming back to the `subject`, what they said of it is sure to be relevant.
        """
        if not (rows.id and k and query.strip()):
            return []
        by_id = {} if among == "none" else facts.current if among == "current" else facts.current_and_past
        cached = self._caught_up(rows, by_id, set(exclude))
        with cached.lock:
            hidden = {*exclude, *cached.other_facts(by_id)}
            if not (cached.index.holds_other_than(hidden) and (messages or by_id)):
                return []
        embedding = self._embedding(rows, cached, query)
        asked, depth = Query.read(query, now.astimezone(rows.zone)), max(k, DEPTH) if self._reranker else k
        with cached.lock:
            hidden.update(cached.other_facts(by_id))
            only = (None if messages else by_id) if picked is None else [id for id in picked if messages or id in by_id]
            sure = cached.index.recurring(*subject) if subject else ()
            ranked = cached.index.search(
                asked, embedding, depth + _SPARE, exclude=hidden, among=only, least=least, sure=sure
            )
            self.cache.weigh(rows.id, cached)
        if least_worth:
            del ranked[max(sum(each >= least_worth for each in worth(ranked)), _SPARE) :]
        ranked, stored = _worth_showing(rows, ranked, depth, by_id, facts)
        sources = {each.id: by_id.get(each.id) or stored[each.id] for each in ranked}
        ranked = self._reranked(query, ranked, sources)
        del ranked[k:]
        # A score is a relevance, raised where a later hit's is higher, so that scores fall from first to last.
        scores = reversed([*accumulate((each.relevance for each in reversed(ranked)), max)])
        return [(hit_of(sources[each.id], next(scores), facts), each) for each in ranked]

    def later(self, rows: UserRows, id: str, words: Mapping[str, float], exclude: Collection[str]) -> list[str]:
        """The ids of the user's messages on the same thing as a hit and after it, the newest first."""
        cached = self.cache.get(rows)
        with cached.lock:
            return [key for key in cached.index.later(id, words, exclude) if not cached.is_fact(key)]

    def sizes(self, rows: UserRows, unwanted: Collection[str]) -> tuple[int, int]:
        """About how many tokens the user's own messages take, and how many all messages do. It reads no text twice."""
        cached = self._caught_up(rows, None, set(unwanted)) if rows.id else None
        return (cached.own_tokens, cached.tokens) if cached else (0, 0)

    def changed(self, owner: Owner) -> None:
        """A user's rows were written."""
        self.upkeep.remind(owner)

    def flush(self, timeout: float | None) -> bool:
        start = time.monotonic()
        if self._reranker:
            self._reranker.retry()
            self._reranker.fetch()
        ended = self.upkeep.flush(timeout)
        left = timeout and max(timeout - (time.monotonic() - start), 0)
        return (not self._reranker or self._reranker.wait(left)) and ended

    def close(self, timeout: float | None) -> None:
        """It never waits for a download."""
        self.upkeep.close(timeout)
        self.cache.clear()

    def drop(self, user_id: int) -> None:
        """Let go of all that this process holds of a user's text."""
        self.cache.drop(user_id)
        self.upkeep.erased()
        for standby in (self.embedder, self._former):
            if standby and standby.loaded:
                standby.loaded.forget_queries()
        words.clear_cache()
        key_of.cache_clear()

    def _caught_up(self, rows: UserRows, facts: Mapping[str, Fact] | None, unwanted: set[str]) -> UserIndex:
        cached = self.cache.get(rows)
        with cached.lock:
            is_new = not cached.index
            cached.read_messages(rows, unwanted)
            if facts is not None:
                cached.other_facts(facts)
            if is_new:
                self.cache.weigh(rows.id, cached)
        if is_new:  # another process may have left work undone, or a forgetting may have overtaken this reader
            self.upkeep.remind(rows.owner)
        return cached

    def _embedding(self, rows: UserRows, cached: UserIndex, query: str) -> Embedding | None:
        standby = self._embedder_for(rows, cached)
        if not (standby and (embedder := standby.get())):
            return None
        with cached.lock:
            cached.read_vectors(rows, embedder.stamp)
            if not cached.index.has_embeddings:
                return None
            text = cached.index.to_embed(query)
        try:
            return embedder.embed_query(text)
        except Exception as error:  # an embedder that a caller hands in may raise anything
            standby.failed(error)
            return None

    def _embedder_for(self, rows: UserRows, cached: UserIndex) -> Standby[Stamped] | None:
        """The one whose vectors the user has."""
        if not (self.embedder and (new := self.embedder.get())):
            return self._former
        self.upkeep.resume(rows.owner)
        if self._former and cached.vectors_stamp != new.stamp:
            other = rows.search_data.other_stamp(new.stamp)
            if other is not None and (former := self._former.get()) and former.stamp == other:
                return self._former
        return self.embedder

    def _reranked(self, query: str, ranked: list[Ranked], sources: Mapping[str, Message | Fact]) -> list[Ranked]:
        if not self._reranker or len(ranked) < 2:
            return ranked
        if not (reranker := self._reranker.get()):
            self._reranker.fetch()
            return ranked
        try:
            return rerank(reranker, query, ranked, sources)
        except Exception as error:  # onnxruntime's errors have no narrower base
            self._reranker.failed(error)
            return ranked


def _worth_showing(
    rows: UserRows, ranked: list[Ranked], count: int, facts: Mapping[str, Fact], known: Known
) -> tuple[list[Ranked], dict[str, Message]]:
    """The first `count` hits that are not a mere repeat, with their messages. Later ones are read only to fill gaps."""
    kept: list[Ranked] = []
    stored: dict[str, Message] = {}
    while ranked and (gap := count - len(kept)):
        batch, ranked = ranked[:gap], ranked[gap:]
        stored |= rows.messages.get(each.id for each in batch if each.id not in facts)
        repeats = repeating(rows, batch, stored, known)
        # An index that another thread has extended may hold what this reader cannot see yet.
        kept += (each for each in batch if each.id in facts or (each.id in stored and each.id not in repeats))
    return kept, stored


def hit_of(source: Message | Fact, score: float, known: Known) -> Hit:
    """With what has become of the facts that it states."""
    if isinstance(source, Fact):
        hit = Hit(source.id, "fact", source.text, source.since, score, fact_kind=source.kind)
        return replace(hit, starts=source.starts, ends=source.ends, updates=known.updates_of(source))
    whose = source.role, source.name, source.session
    updates = known.updates_to(source)
    return Hit(source.id, "message", source.text, source.at, score, *whose, updates=updates, metadata=source.metadata)
