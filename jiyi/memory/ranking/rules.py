"""What is promised whatever the fitted weights say. A rule of order returns what it adds to every row's score."""

import numpy as np

from jiyi.memory.ranking.column import Flags, Floats
from jiyi.memory.ranking.rows import Rows
from jiyi.memory.ranking.shortlist import Shortlist
from jiyi.memory.ranking.signals import Signals

_MOST_LIFTED = 3
_MARGIN = 0.01
_WHOLE = 0.999
_LONG_HISTORY = 256  # messages
_MEANING_ALONE, _CHARACTERS_ALONE = 0.7, 0.5  # powers of the gain that a row with no whole word gets
_SAME_MEANING = 1.5  # standard scores of meaning that lie this close count as equal


def exact_first(found: Shortlist, scores: Floats) -> Floats:
    """Put the best few holders of the query's names and codes on top, those that hold more of them first."""
    lifted = scores.copy()
    if found.words.exact:
        held = np.array([found.words.exact.get(row, 0) for row in found.rows.tolist()])
        holders = np.lexsort((scores, held))[-_MOST_LIFTED:]
        holders = holders[held[holders] > 0]
        floor = np.delete(scores, holders).max(initial=-np.inf)
        for holder in holders:
            floor = lifted[holder] = max(scores[holder], floor + _MARGIN)
    return lifted - scores


def newer_first(rows: Rows, found: Shortlist, scores: Floats, coverage: Floats) -> Floats:
    """Among equals, hand the best score to the newest, and so on down.

    Equals have the same speaker, length, words of the query and fit to its dates, and mean about the same.
    """
    chosen = found.rows
    dated = np.maximum(found.dates.near[chosen], found.dates.naming[chosen])
    columns = found.words.scores, rows.length.values, rows.speaker.values, rows.assistant.values
    keys = np.array((dated, coverage.round(4), *(column[chosen] for column in columns)))
    order = np.lexsort((found.likeness, *keys))
    keys, likeness, matching = keys[:, order], found.likeness[order], coverage[order[1:]] > 0
    # With no word to go by, only the same meaning makes two messages equal.
    unlike = likeness[1:] - likeness[:-1] > np.where(matching, _SAME_MEANING, 1e-3) if found.meaning else ~matching
    apart = (keys[:, 1:] != keys[:, :-1]).any(axis=0) | unlike
    group = np.zeros(len(chosen), np.intp)
    group[order[1:]] = apart.cumsum()
    moved = np.zeros_like(scores)
    moved[np.lexsort((chosen, rows.seconds.values[chosen], group))] = scores[np.lexsort((scores, group))]
    return moved - scores


def placed_by_words(scores: Floats, word_scores: Floats, waiting: Flags) -> Floats:
    """Give a row that has no vector yet the score that goes with its place by words alone."""
    placed = np.empty_like(scores)
    placed[np.argsort(word_scores, kind="stable")] = np.sort(scores) + _MARGIN
    return np.where(waiting, placed - word_scores, 0)


def has_grounds(said: Signals) -> Flags:
    """With no vectors, whether a row has anything in common with the query.

    The words of its neighbours count, unless some message holds the whole query: then only those of its question do.
    """
    values, absolutes = said.values, said.absolutes
    borrowed = values[
        "neighbours.words_of_question" if said.context["coverage"] > _WHOLE else "neighbours.words_around"
    ]
    grounds: Flags = values["words.coverage"] + borrowed + absolutes["date"] + absolutes["taste"] > 0
    return grounds


def benefit_of_doubt(rows: Rows, found: Shortlist, relevance: Floats) -> Floats:
    """The relevances, raised in a short history: little in it matches by chance, and a whole word least of all."""
    if len(rows) >= _LONG_HISTORY:
        return relevance
    gain = _LONG_HISTORY / len(rows)
    lesser = gain ** (_MEANING_ALONE if found.meaning else _CHARACTERS_ALONE)
    raised = relevance * np.where(found.words.holding_a_word(found.rows), gain, lesser)
    return raised / (raised + 1 - relevance)
