"""What the ranker must beat: BM25, the cosine of whole messages, and the plain sum of their standard scores."""

from collections.abc import Iterator

import numpy as np

from benchmarks.recall.sets import History, K
from jiyi.memory.recall.embeddings import Embedding
from jiyi.memory.recall.ranking.rows import Floats
from jiyi.memory.recall.ranking.vectors import direction


def baselines(history: History) -> Iterator[tuple[str, float]]:
    """Each one's name and recall@10, for every question."""
    index = history.index("keywords")
    directions = np.array([_direction(history, message.text) for message in history.messages])
    for question in history.questions:
        if not (examined := index.examine(question.query, None)):
            return
        words, cosines = examined[0].words.scores, directions @ _direction(history, question.embedded)
        both = _standard(words) + _standard(cosines)
        for name, scores in (("BM25", words), ("vectors", cosines), ("their sum", both)):
            yield name, question.recall([str(row) for row in np.argsort(-scores, kind="stable")[:K]])


def _direction(history: History, text: str) -> Floats:
    return direction(Embedding.from_bytes(history.embeddings[text]))


def _standard(scores: Floats) -> Floats:
    return np.asarray((scores - scores.mean()) / max(float(scores.std()), 1e-9))
