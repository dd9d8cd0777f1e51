"""Fitting one mode's weights to examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from benchmarks.recall.examples import Example
from jiyi.memory.recall.ranking.rows import Floats
from jiyi.memory.recall.ranking.signals import SHORTLIST
from jiyi.memory.recall.ranking.weights import Weights, for_relevance

PENALTY = 0.05
GATE_PENALTY = 0.7  # strong, so that weights follow the query only where many questions agree
RELEVANCE_PENALTY = 0.002
SET_BALANCE = 0.5  # a set counts by this power of its size
SHARES = {"plain": 1.0, "short": 0.3, "translated": 0.3, "unrelated": 1.0}
NEVER_NEGATIVE = ("words.", "meaning.whole", "meaning.tokens", "meaning.best", "date.", "answers.", "speaker.named")
# What is believed before any data. The penalty pulls towards these, so a signal that the sets seldom use stays sound.
PRIOR = {
    "words.share": 1.5,
    "words.coverage": 1.5,
    "meaning.whole": 0.4,
    "neighbours.words_of_question": 0.7,
    "conversation.words": 1.0,
    "date.near": 1.5,
    "date.near_narrow": 1.5,
    "date.naming": 0.7,
    "speaker.named": 1.5,
    "speaker.assistant": -1.5,
    "speaker.assistant_asked_for": 0.7,
    "answers.time": 0.7,
    "answers.amount": 0.5,
    "answers.taste": 1.0,
}
RELEVANCE_BOUNDS = {"bias": (None, None)} | dict.fromkeys(("size", "commonplace", "strangers", "terms"), (None, 0))
_HITS = 3  # of each example, for the relevance model


def fit(examples: Sequence[Example]) -> Weights:
    ranking = _fit_ranking([each for each in examples if each.right.any()])
    return replace(ranking, relevance=_fit_relevance(examples, ranking))


def _importance(examples: Sequence[Example]) -> Floats:
    sizes = Counter(each.set for each in examples)
    importance: Floats = np.array([SHARES[each.condition] * sizes[each.set] ** (SET_BALANCE - 1) for each in examples])
    return importance / float(importance.sum())


def _fit_ranking(examples: Sequence[Example]) -> Weights:
    """Each piece of evidence must win a softmax against the rows that are not evidence."""
    names, parts = tuple(examples[0].signals.values), tuple(examples[0].signals.context)
    values = np.zeros((len(examples), len(names), SHORTLIST), np.float32)
    credit, wrong = np.zeros((2, len(examples), SHORTLIST))
    importance = _importance(examples)
    for number, each in enumerate(examples):
        size = len(each.right)
        own = np.array([each.signals.values[name] for name in names], np.float32)
        values[number, :, :size] = own - own.mean(axis=1, keepdims=True)
        credit[number, :size] = each.right * importance[number] / max(each.needed, each.right.sum())
        wrong[number, :size] = ~each.right
    # The least spread keeps a signal that the examples barely show from getting a huge weight.
    spreads = np.maximum(np.sqrt(importance @ np.square(values).mean(axis=2)), 0.03)
    values /= spreads[:, None].astype(np.float32)
    context = np.array([[each.signals.context[part] for part in parts] for each in examples])
    low, high = np.quantile(context, (0.002, 0.998), axis=0)
    context = context.clip(low, high)
    centre, scale = importance @ context, np.maximum(context.std(axis=0), 0.3)
    gating = np.column_stack((np.ones(len(examples)), (context - centre) / scale))
    floors = np.array([0 if name.startswith(NEVER_NEGATIVE) else -np.inf for name in names])
    penalties = np.array([PENALTY] + [GATE_PENALTY] * len(parts))
    prior = np.zeros((len(names), len(penalties)))
    prior[:, 0] = spreads * [PRIOR.get(name, 0) for name in names]

    def loss(flat: Floats) -> tuple[float, Floats]:
        gates = flat.reshape(len(names), -1)
        free = gating @ gates.T
        scores = (np.maximum(free, floors).astype(np.float32)[:, None] @ values)[:, 0].astype(np.float64)
        scores -= scores.max(axis=1, keepdims=True)
        odds = np.exp(scores) + 1e-300
        rivals = (odds * wrong).sum(axis=1, keepdims=True)
        pressure = credit / (odds + rivals)
        slope = odds * wrong * pressure.sum(axis=1, keepdims=True) - pressure * rivals
        by_weight = (values @ slope.astype(np.float32)[:, :, None])[:, :, 0] * (free > floors)
        total = (credit * (np.log(odds + rivals) - scores)).sum() + (penalties * (gates - prior) ** 2).sum() / 2
        return float(total), (by_weight.T @ gating + penalties * (gates - prior)).ravel()

    start = prior.copy()
    start[floors == 0, 0] += 0.1
    fitted = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 80, "ftol": 1e-5}).x
    gates = fitted.reshape(start.shape) / spreads[:, None]
    gates[:, 1:] /= scale
    gates[:, 0] -= gates[:, 1:] @ centre
    ranges = {part: (float(a), float(b)) for part, a, b in zip(parts, low, high, strict=True)}
    return Weights(names, gates, floors, ranges, {})


def _fit_relevance(examples: Sequence[Example], ranking: Weights) -> dict[str, float]:
    """Tell evidence from the best hits for an unrelated question, as if both were as common.

    The middle of a short history's ranking counts as irrelevant too: one good hit must not carry the others.
    """
    rows, labels, owners = [], [], []
    for each in examples:
        scores = ranking.contributions(each.signals).sum(axis=0)
        order, (own, overall) = np.argsort(-scores), for_relevance(each.signals, scores)
        names = [*overall, *own]
        places = list((order if each.condition == "unrelated" else order[each.right[order]])[:_HITS])
        if each.condition == "short" and len(wrong := order[~each.right[order]]):
            places += [wrong[len(wrong) // 4], wrong[len(wrong) // 2]]
        for place in places:
            rows.append([*overall.values(), *(column[place] for column in own.values())])
            labels.append(each.right[place])
            owners.append(each)
    values, right, importance = np.array(rows, np.float64), np.array(labels), _importance(owners)
    importance /= np.where(right, importance[right].sum(), importance[~right].sum())
    spreads = np.concatenate(([1], np.maximum(values[:, 1:].std(axis=0), 0.03)))
    values /= spreads
    penalties = np.array([0] + [RELEVANCE_PENALTY] * (len(names) - 1))

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = values @ weights
        total = importance @ (np.logaddexp(0, odds) - right * odds) + penalties @ weights**2 / 2
        return float(total), (importance * (1 / (1 + np.exp(-odds)) - right)) @ values + penalties * weights

    bounds = [RELEVANCE_BOUNDS.get(name, (0, None)) for name in names]
    fitted = minimize(loss, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return dict(zip(names, (fitted / spreads).tolist(), strict=True))
