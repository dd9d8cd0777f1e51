"""The first stage: a cheap score for every row picks the few that are looked at closely."""

from dataclasses import dataclass

import numpy as np

from jiyi.memory.embeddings import Embedding
from jiyi.memory.ranking.analysis import TRAITS
from jiyi.memory.ranking.column import Flags, Floats, Ints
from jiyi.memory.ranking.date_match import DateMatch
from jiyi.memory.ranking.meaning_match import MeaningMatch
from jiyi.memory.ranking.query import Query
from jiyi.memory.ranking.rows import Rows
from jiyi.memory.ranking.vectors import Vectors
from jiyi.memory.ranking.word_match import WordMatch

SHORTLIST = 128

# These need only keep the right rows on the list, so they are round numbers and are not fitted.
_WORDS, _PREVIOUS_WORDS, _CONVERSATION_WORDS, _MEANING = 3.0, 1.0, 1.5, 0.8
_NEAR_DATE, _NAMING_DATE, _SPEAKER, _OTHER_ROLE, _SELF, _TASTE = 2.5, 1.0, 1.5, -1.5, 0.5, 1.0
_STAND_IN = 3.0  # the standard score of meaning that the best match of words is taken to have
_ALWAYS = 1000.0


@dataclass(frozen=True, slots=True)
class Shortlist:
    """The chosen rows, best first, with their first scores, and the matches that chose them."""

    rows: Ints
    scores: Floats
    words: WordMatch
    word_shares: Floats
    """Every row's BM25 as a share of the best."""
    dates: DateMatch
    meaning: MeaningMatch | None
    likeness: Floats
    """The chosen rows' standard scores of meaning; zeros without vectors."""


def shortlist(
    rows: Rows, vectors: Vectors | None, query: Query, embedding: Embedding | None, size: int, hidden: Flags | None
) -> Shortlist:
    words, dates = WordMatch(rows, query, hidden), DateMatch(rows, query)
    shares = words.scores / max(float(words.scores.max()), 1e-6)
    scores = _without_meaning(rows, query, words, shares, dates)
    meaning = MeaningMatch(vectors, embedding, _STAND_IN * shares) if vectors and embedding else None
    if meaning:
        scores += _MEANING * meaning.rough
    favour = np.zeros(len(rows), np.float32)
    exact = np.array(list(words.exact), np.intp)
    held = np.array(list(words.exact.values()))
    favour[exact[np.lexsort((exact, scores[exact], held))[-size // 4 :]]] = _ALWAYS
    if hidden is not None:
        favour[hidden] = -np.inf
    # Signs are a noisy guide to meaning, and the more rows there are, the more get ahead by chance.
    chosen = _best(scores + favour, 2 * size + len(rows) // 100 if meaning else size)
    chosen = chosen[np.isfinite(favour[chosen])]
    scores, likeness = scores[chosen], np.zeros(len(chosen), np.float32)
    if meaning:
        likeness = meaning.exact(chosen)
        scores += _MEANING * (likeness - meaning.rough[chosen])
    kept = np.lexsort((-chosen, -scores - favour[chosen]))[:size]
    kept = kept[np.argsort(-scores[kept], kind="stable")]
    return Shortlist(chosen[kept], scores[kept], words, shares, dates, meaning, likeness[kept])


def _without_meaning(rows: Rows, query: Query, words: WordMatch, shares: Floats, dates: DateMatch) -> Floats:
    conversation, traits = rows.conversation.values, rows.traits.values
    best = np.zeros(rows.conversations, np.float32)
    np.maximum.at(best, conversation, shares)
    scores: Floats = _WORDS * shares + _PREVIOUS_WORDS * shares[rows.previous.values]
    scores += (_CONVERSATION_WORDS * best)[conversation]
    scores += np.float32(_SELF) * (traits[:, TRAITS.index("self")] > 0)
    if query.periods:
        scores += _NEAR_DATE * dates.near + _NAMING_DATE * dates.naming
    for speaker in words.speakers:
        scores += np.float32(_SPEAKER) * (rows.speaker.values == speaker)
    if not query.asks["reply"]:
        scores += np.float32(_OTHER_ROLE) * rows.assistant.values
    if query.asks["advice"] or query.asks["taste"]:
        scores += np.float32(_TASTE) * (traits[:, TRAITS.index("taste")] > 0)
    return scores


def _best(scores: Floats, count: int) -> Ints:
    """The rows of the `count` highest scores, in no order. Of rows that tie for the last place, the latest."""
    if len(scores) <= count:
        return np.arange(len(scores))
    least = np.partition(scores, -count)[-count]
    above = np.flatnonzero(scores > least)
    return np.concatenate((above, np.flatnonzero(scores == least)[len(above) - count :]))
