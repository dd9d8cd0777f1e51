"""The fitted weights, which benchmarks/recall/fit.py writes to weights.json."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np

from jiyi.memory.ranking.column import Floats
from jiyi.memory.ranking.signals import Mode, Signals, Values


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
    relevance: Mapping[str, float]
    """A logistic model over what `for_relevance` gives."""

    def contributions(self, signals: Signals) -> Floats:
        """A row per signal and a column per message, measured from the shortlist's average message."""
        context = [min(max(signals.context[name], low), high) for name, (low, high) in self.context.items()]
        weights = np.maximum(self.gates @ np.array([1, *context]), self.floors)
        parts: Floats = _table(signals.values, self.signals)
        parts -= parts.sum(axis=1, keepdims=True) / parts.shape[1]
        parts *= weights[:, None]
        return parts

    def relevances(self, signals: Signals, scores: Floats) -> Floats:
        own, overall = for_relevance(signals, scores)
        names = [name for name in self.relevance if name in own]
        odds = np.dot([self.relevance[name] for name in names], _table(own, names))
        odds += sum(self.relevance.get(name, 0) * value for name, value in overall.items())
        return np.asarray(1 / (1 + np.exp(-odds)))

    def to_json(self) -> dict[str, Any]:
        rounded = [[float(f"{value:.4g}") for value in row] for row in self.gates]
        return {
            "context": {name: [round(end, 3) for end in ends] for name, ends in self.context.items()},
            "signals": dict(zip(self.signals, rounded, strict=True)),
            "never_negative": [name for name, floor in zip(self.signals, self.floors, strict=True) if floor == 0],
            "relevance": {name: round(weight, 3) for name, weight in self.relevance.items()},
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        floors = np.array([0 if name in data["never_negative"] else -np.inf for name in data["signals"]])
        gates = np.array(list(data["signals"].values()))
        return cls(tuple(data["signals"]), gates, floors, data["context"], data["relevance"])


def for_relevance(signals: Signals, scores: Floats) -> tuple[Values, dict[str, float]]:
    """What relevance is judged by: for each row, and for all alike."""
    return {"score": scores, **signals.absolutes}, {"bias": 1.0, **signals.overall}


def _table(values: Values, names: Collection[str]) -> Floats:
    return np.concatenate([values[name] for name in names], dtype=np.float64).reshape(len(names), -1)


@cache
def shipped() -> Mapping[Mode, Weights]:
    data = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    return {mode: Weights.from_json(weights) for mode, weights in data.items()}
