"""From signals to an order: the fitted weights, and the rules that hold whatever those say."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np

from jiyi.memory.recall.ranking.rows import TRAITS, Flags, Floats, Rows
from jiyi.memory.recall.ranking.signals import Mode, Shortlist, Signals, Values

# The fitted weights, which benchmarks/recall/fit.py writes to weights.json.


@dataclass(frozen=True, slots=True)
class Weights:
    """A score is a weighted sum of signals, and each weight is itself a weighted sum of the query's context."""

    signals: tuple[str, ...]
    gates: Floats
    """A row per signal: its plain weight, then what each part of the context adds to that."""
    floors: Floats
    """The least weight of each signal: zero for a match, which must never count against a message."""
    context: Mapping[str, tuple[float, float]]
    """The range that each part had in fitting. Outside it nothing is known, so values are held within it."""
    answerable: Mapping[str, float] = field(default_factory=dict)
    """A logistic model over `of_search`: whether the history holds anything on the query at all."""
    relevance: Mapping[str, float] = field(default_factory=dict)
    """A logistic model over `of_rows`: if it does, whether a row is part of that."""

    def contributions(self, signals: Signals) -> Floats:
        """A row per signal and a column per message, measured from the shortlist's average message."""
        context = [min(max(signals.context[name], low), high) for name, (low, high) in self.context.items()]
        weights = np.maximum(self.gates @ np.array([1, *context]), self.floors)
        parts: Floats = _table(signals.values, self.signals)
        parts -= parts.sum(axis=1, keepdims=True) / parts.shape[1]
        parts *= weights[:, None]
        return np.concatenate((parts, second_look(signals, parts.sum(axis=0))))

    @property
    def names(self) -> tuple[str, ...]:
        """Of the rows of `contributions`."""
        return (*self.signals, *SECOND_LOOK)

    def chances(self, signals: Signals, scores: Floats) -> tuple[float, Floats]:
        """That the query is answerable, and for each row that it is then relevant.

        Judged as one, a bar high enough for silence would also cut the weaker evidence of a question that is answered.
        """
        overall = of_search(signals, scores)
        odds = sum(weight * overall[name] for name, weight in self.answerable.items())
        own = np.dot(list(self.relevance.values()), _table(of_rows(signals, scores), self.relevance))
        return float(_chance(np.float64(odds))), _chance(own)

    def to_json(self) -> dict[str, Any]:
        rounded = [[float(f"{value:.4g}") for value in row] for row in self.gates]
        return {
            "context": {name: [round(end, 3) for end in ends] for name, ends in self.context.items()},
            "signals": dict(zip(self.signals, rounded, strict=True)),
            "never_negative": [name for name, floor in zip(self.signals, self.floors, strict=True) if floor == 0],
            "answerable": {name: round(weight, 3) for name, weight in self.answerable.items()},
            "relevance": {name: round(weight, 3) for name, weight in self.relevance.items()},
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        floors = np.array([0 if name in data["never_negative"] else -np.inf for name in data["signals"]])
        gates = np.array(list(data["signals"].values()))
        return cls(tuple(data["signals"]), gates, floors, data["context"], data["answerable"], data["relevance"])


# The second look: the best rows are probably right, so they speak for the rows that are like them or next to them.

SECOND_LOOK = ("related.to_the_best", "neighbours.of_the_best")
_ALIKE, _NEARBY, _REACH = 5.5, 1.5, 3
_BEST = 16


def second_look(said: Signals, scores: Floats) -> Floats:
    """A row for each name in `SECOND_LOOK`. The best speak for themselves too, so that no follower overtakes them."""
    best = np.argsort(-scores)[:_BEST]
    shares = np.exp(scores[best] - scores[best[0]])
    shares /= shares.sum()
    parts = np.zeros((2, len(scores)))
    if said.alike is not None:
        parts[0] = _ALIKE * (said.alike[:, best] @ shares)
    parts[1] = _NEARBY * np.sqrt(
        np.square(_REACH / (_REACH + np.abs(said.places[:, None] - said.places[best]))) @ shares
    )
    parts -= parts.sum(axis=1, keepdims=True) / len(scores)
    return parts


def of_search(signals: Signals, scores: Floats) -> dict[str, float]:
    """What is known of the whole search, and of its best rows."""
    shares = np.exp(scores - scores.max())
    own = {"score": scores, **signals.absolutes}
    best = _table(own, own) @ shares / shares.sum()
    return {"bias": 1.0, **signals.overall, **dict(zip(own, best.tolist(), strict=True))}


def of_rows(signals: Signals, scores: Floats) -> Values:
    ones = np.ones(len(scores))
    return {"bias": ones, "size": ones * signals.overall["size"], "score": scores, **signals.absolutes}


def _chance(log_odds: Any) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def _table(values: Values, names: Collection[str]) -> Floats:
    return np.concatenate([values[name] for name in names], dtype=np.float64).reshape(len(names), -1)


@cache
def shipped() -> Mapping[Mode, Weights]:
    data = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    return {mode: Weights.from_json(weights) for mode, weights in data.items()}


# What is promised whatever the fitted weights say. A rule of order returns what it adds to every row's score.

_MOST_LIFTED = 3
_MARGIN = 0.01
_WHOLE = 0.999
_FAR_BEHIND, _FAR_RELEVANCE = 6.0, 0.3
_LONG_HISTORY = 256  # messages
_SAME_MEANING = 1.5  # standard scores of meaning that lie this close count as equal
_MANNER = [place for place, name in enumerate(TRAITS) if name not in ("denial", "time", "event", "amount")]
"""The traits of wording that an update has in common with what it replaces."""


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

    Equals have the same speaker, length, manner, words of the query and fit to its dates, and mean about the same.
    """
    chosen = found.rows
    dated = np.maximum(found.dates.near[chosen], found.dates.naming[chosen])
    columns = found.words.scores, rows.length.values, rows.speaker.values, rows.assistant.values
    manner = rows.traits.values[chosen][:, _MANNER] @ 8.0 ** np.arange(len(_MANNER))  # one key sorts faster than ten
    keys = np.array((dated, coverage.round(4), manner, *(column[chosen] for column in columns)))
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


def most_relevance(scores: Floats) -> Floats:
    """A row far behind the best may stand out from the rest and still be beside the point.

    Such rows hold some of the evidence, so they stay above the bar for the prompt.
    """
    return _FAR_RELEVANCE + (1 - _FAR_RELEVANCE) * _chance(scores - scores.max() + _FAR_BEHIND)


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


def benefit_of_doubt(rows: Rows, found: Shortlist, said: Signals, answerable: float) -> Floats:
    """That chance for each row. Little in a short history matches by accident, so there it is raised.

    That is for the rows with a whole word of the query, or for all if the user asks about themselves.
    """
    if len(rows) >= _LONG_HISTORY:
        return np.full(len(found.rows), answerable)
    favoured = found.words.holding_a_word(found.rows) | bool(said.context["asks.self"])
    raised: Floats = answerable * np.where(favoured, (_LONG_HISTORY / len(rows)) ** 0.5, 1)
    return raised / (raised + 1 - answerable)
