"""Following a subject through a history. Nothing is embedded: the index has all that is needed."""

from collections.abc import Collection, Mapping

import numpy as np

from jiyi.memory.recall.embeddings import Embedding
from jiyi.memory.recall.ranking.rows import TRAITS, Flags, Floats, Ints, Rows, keys_of
from jiyi.memory.recall.ranking.vectors import MeaningMatch, Vectors

# A subject that the user keeps coming back to. Its words are then common and no row stands out, so relevance is low.

_FEWEST, _SHARE, _PLENTY = 4, 0.05, 64  # rows


def recurring_rows(rows: Rows, words: Collection[str], needed: int) -> Ints:
    """The user's statements that hold `needed` of the words, if those are many. Otherwise none."""
    keys = keys_of(words)
    holding: Ints = np.flatnonzero(np.bincount(rows.postings.find(keys, keys)[0]) >= needed)
    holding = holding[
        ~rows.assistant.values[holding] & (rows.traits.values[holding, TRAITS.index("last_question")] == 0)
    ]
    many: Ints = holding if len(holding) >= min(max(_FEWEST, _SHARE * len(rows)), _PLENTY) else holding[:0]
    return many


# What the user said of the same thing after a message.

# Either is enough alone, and each makes up for the other.
_ENOUGH_WORDS = 0.2  # of the weight of the message's words
_ENOUGH_MEANING, _ANY_MEANING = 4.0, 1.5  # standard scores within this history

_PRIOR_ROWS = 20
_RARE = 4.5  # the weight of a word that about one row in a hundred holds
_MOST_HOLDERS = 500  # A commoner word says little, and is slow to look up.
_CLOSE_LOOKS = 32
_RIVAL = 0.7  # of the best row's likeness


def later_rows(rows: Rows, vectors: Vectors | None, row: int, words: Mapping[str, float], hidden: Flags | None) -> Ints:
    """The user's later rows that are most like this one, whose `words` are given with weights. The newest first."""
    seconds = rows.seconds.values
    is_later = (seconds > seconds[row]) | ((seconds == seconds[row]) & (np.arange(len(rows)) > row))
    is_later &= ~rows.assistant.values
    if not rows.assistant.values[row]:
        is_later &= rows.speaker.values == rows.speaker.values[row]
    if hidden is not None:
        is_later &= ~hidden
    if not len(later := np.flatnonzero(is_later)):
        return later
    likeness = _shared(rows, words)[later] / _ENOUGH_WORDS
    if vectors and vectors.present.values[row]:
        own = Embedding.of(vectors.wholes.directions(np.array([row]))[0])
        meaning = MeaningMatch(vectors, own, np.full(len(rows), _ANY_MEANING, np.float32))
        close = np.argsort(likeness + _gain(meaning.rough[later]), kind="stable")[-_CLOSE_LOOKS:]
        later, likeness = later[close], likeness[close] + _gain(meaning.exact(later[close]))
    alike = later[likeness >= max(1, _RIVAL * likeness.max())]
    newest_first: Ints = alike[np.lexsort((alike, seconds[alike]))[::-1]]
    return newest_first


def _gain(meaning: Floats) -> Floats:
    return (meaning - _ANY_MEANING) / (_ENOUGH_MEANING - _ANY_MEANING)


def _shared(rows: Rows, words: Mapping[str, float]) -> Floats:
    """For every row, the share of the words that it holds. A rare one counts more, and a common one alone is chance."""
    keys, given = keys_of(words), np.array(list(words.values()))
    counts = rows.postings.count(keys, keys)
    weights = np.log((len(rows) + _PRIOR_ROWS) / (counts + 0.5)) * given
    few = counts <= _MOST_HOLDERS
    holders, _ = rows.postings.find(keys[few], keys[few])
    shared, number = (np.bincount(holders, each[few].repeat(counts[few]), len(rows)) for each in (weights, given))
    shares: Floats = shared * ((number > 1) | (shared > _RARE)) / max(float(weights.sum()), 1e-6)
    return shares
