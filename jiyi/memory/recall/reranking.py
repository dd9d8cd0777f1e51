"""A second look at the best hits, by a cross-encoder."""

from collections.abc import Mapping

from jiyi.memory.embeddings import Reranker
from jiyi.memory.ranking.index import Ranked
from jiyi.records import Fact, Message

DEPTH = 30

_WEIGHT = 0.5
_QUERY_CHARACTERS = 300


def rerank(reranker: Reranker, query: str, ranked: list[Ranked], sources: Mapping[str, Message | Fact]) -> list[Ranked]:
    """Blend its scores into those of the first hits. It only adds, so the hits below them stay below."""
    top = ranked[:DEPTH]
    scores = reranker.scores(query[-_QUERY_CHARACTERS:], [_passage(sources[each.id]) for each in top])
    top = [each.plus("reranker", _WEIGHT * (score - min(scores))) for each, score in zip(top, scores, strict=True)]
    return sorted(top, key=lambda each: -each.score) + ranked[DEPTH:]


def _passage(source: Message | Fact) -> str:
    return f"{source.name}: {source.text}" if isinstance(source, Message) and source.name else source.text
