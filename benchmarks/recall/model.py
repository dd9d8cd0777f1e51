"""Fitting one mode's weights to examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from benchmarks.recall.examples import Example
from benchmarks.recall.sets import K
from jiyi.memory.recall.ranking.rows import Floats, Ints
from jiyi.memory.recall.ranking.signals import SHORTLIST
from jiyi.memory.recall.ranking.weights import Weights, of_rows, of_search
from jiyi.memory.recall.selection import THRESHOLD

PENALTY = 0.035
GATE_PENALTY = 0.7  # strong, so that weights follow the query only where many questions agree
RARELY_SEEN, RARELY_SEEN_PENALTY = ("neighbours.", "date.", "speaker."), 9  # times the above; few sets show these
DOUBT = 0.2  # labels are noisy, so evidence that nothing speaks for counts less: by this power of its chance
RELEVANCE_PENALTY = 0.004
ANSWERABLE_PENALTY = 0.03  # strong, or it learns to tell the sets apart, and silences new kinds of data
KEPT = 0.965  # of the evidence in the top ten, the share that must pass the threshold
SET_BALANCE = 0.3  # a set counts by this power of its size
SHARES = {"plain": 1.0, "short": 0.3, "translated": 0.3, "unrelated": 1.0, "another's": 0.5}
MEANINGS = ("meaning.whole", "meaning.passage", "meaning.distinctive")
NEVER_NEGATIVE = ("words.", "date.", "answers.", "speaker.named", *MEANINGS)
# What is believed before any data. The penalty pulls towards these, so a signal that the sets seldom use stays sound.
PRIOR = {
    "words.share": 1.5,
    "words.coverage": 1.5,
    "meaning.whole": 0.4,
    "neighbours.words_of_question": 0.7,
    "neighbours.words_added": 1.0,
    "neighbours.words_around": 1.0,
    "neighbours.meaning_of_question": 0.2,
    "conversation.words": 1.0,
    "date.within": 0.5,
    "date.near": 1.5,
    "date.near_narrow": 1.5,
    "date.naming": 1.4,
    "speaker.named": 2.0,
    "speaker.named_first": 0.5,
    "speaker.assistant": -1.5,
    "speaker.assistant_asked_for": 1.5,
    "answers.time": 0.7,
    "answers.amount": 0.5,
    "answers.taste": 1.0,
}
AGAINST_RELEVANCE = ("size", "commonplace", "strangers", "terms", "assistant", "asking")
RELEVANCE_BOUNDS = {"bias": (None, None)} | dict.fromkeys(AGAINST_RELEVANCE, (None, 0))
_GAIN = 1.6  # makes up for what `DOUBT` takes from the loss
_HITS = 3  # of each example, for the relevance model


def fit(examples: Sequence[Example]) -> Weights:
    return _with_relevance(examples, _fit_ranking([each for each in examples if each.right.any()]))


def _importance(examples: Sequence[Example], balance: float = SET_BALANCE) -> Floats:
    sizes = Counter(each.set for each in examples)
    importance: Floats = np.array([SHARES[each.condition] * sizes[each.set] ** (balance - 1) for each in examples])
    return importance / float(importance.sum())


def _fit_ranking(examples: Sequence[Example]) -> Weights:
    """Each piece of evidence must win a softmax against the rows that are not evidence."""
    names, parts = tuple(examples[0].signals.values), tuple(examples[0].signals.context)
    values = np.zeros((len(examples), len(names), SHORTLIST), np.float32)
    credit, wrong = np.zeros((2, len(examples), SHORTLIST), np.float32)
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
    factors = [RARELY_SEEN_PENALTY if name.startswith(RARELY_SEEN) else 1 for name in names]
    penalties = np.outer(factors, [PENALTY] + [GATE_PENALTY] * len(parts))
    steps = 1 / np.sqrt(penalties + 0.3)  # in these units the loss curves about alike in every direction
    prior = np.zeros(penalties.shape)
    prior[:, 0] = spreads * [PRIOR.get(name, 0) for name in names]

    owners, places = np.nonzero(credit)
    credit = credit[owners, places]

    def loss(flat: Floats) -> tuple[float, Floats]:
        gates = flat.reshape(steps.shape) * steps
        free = gating @ gates.T
        scores = (np.maximum(free, floors).astype(np.float32)[:, None] @ values)[:, 0]
        odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -60))
        slope, own = odds * wrong, odds[owners, places].astype(np.float64)
        rivals = slope.sum(axis=1)[owners]
        belief = (own / (own + rivals)) ** DOUBT
        pressure = _GAIN * credit * belief / (own + rivals)
        slope *= np.bincount(owners, pressure, len(slope))[:, None]
        slope[owners, places] = -pressure * rivals
        by_weight = (values @ slope[:, :, None])[:, :, 0] * (free > floors)
        total = _GAIN * credit @ (1 - belief) / DOUBT + (penalties * (gates - prior) ** 2).sum() / 2
        return float(total), ((by_weight.T @ gating + penalties * (gates - prior)) * steps).ravel()

    start = prior.copy()
    start[floors == 0, 0] += 0.1
    options = {"maxiter": 60, "ftol": 1e-4}
    fitted = minimize(loss, (start / steps).ravel(), jac=True, method="L-BFGS-B", options=options).x
    gates = fitted.reshape(steps.shape) * steps / spreads[:, None]
    gates[:, 1:] /= scale
    gates[:, 0] -= gates[:, 1:] @ centre
    ranges = {part: (float(a), float(b)) for part, a, b in zip(parts, low, high, strict=True)}
    return Weights(names, gates, floors, ranges)


def _with_relevance(examples: Sequence[Example], weights: Weights) -> Weights:
    scored = [(each, weights.contributions(each.signals).sum(axis=0)) for each in examples]
    weights = replace(weights, answerable=_fit_answerable(scored), relevance=_fit_rows(scored))
    # Move the bar to where it loses a set share of the evidence that is found. Silence is whatever that leaves.
    needs, owners = [], []
    for each, scores in scored:
        if each.condition == "plain":
            answerable, chances = weights.chances(each.signals, scores)
            least = np.minimum(THRESHOLD / chances[_found(each, scores)], 1 - 1e-9)
            needs += list(logit(least) - logit(answerable))
            owners += [each] * len(least)
    sizes = Counter(each.set for each in examples if each.condition == "plain")
    shares = [1 / each.needed / sizes[each.set] for each in owners]
    shift = float(np.quantile(needs, KEPT, weights=shares, method="inverted_cdf"))
    return replace(weights, answerable={**weights.answerable, "bias": weights.answerable["bias"] + shift})


def _found(each: Example, scores: Floats) -> Ints:
    """The evidence among the top ten."""
    top = np.argsort(-scores)[:K]
    return top[each.right[top]]


def _fit_answerable(scored: Sequence[tuple[Example, Floats]]) -> dict[str, float]:
    """Tell the searches that find their evidence from those of a question about someone else."""
    cases = [
        (of_search(each.signals, scores), each.needed > 0, each)
        for each, scores in scored
        if not each.needed or len(_found(each, scores))
    ]
    return _fit_logistic(cases, ANSWERABLE_PENALTY)


def _fit_rows(scored: Sequence[tuple[Example, Floats]]) -> dict[str, float]:
    """Tell evidence from the middle of the ranking: one good hit must not carry the others."""
    cases = []
    for each, scores in scored:
        order, own = np.argsort(-scores), of_rows(each.signals, scores)
        if each.right.any() and len(wrong := order[~each.right[order]]):
            places = [*np.flatnonzero(each.right)[:_HITS], wrong[len(wrong) // 2], wrong[len(wrong) * 3 // 4]]
            cases += [({name: own[name][place] for name in own}, each.right[place], each) for place in places]
    return _fit_logistic(cases, RELEVANCE_PENALTY)


def _fit_logistic(cases: Sequence[tuple[dict[str, float], bool, Example]], penalty: float) -> dict[str, float]:
    """As if both answers were as common, and all sets as large."""
    rows, labels, owners = zip(*cases, strict=True)
    names, values, right = list(rows[0]), np.array([list(row.values()) for row in rows], np.float64), np.array(labels)
    importance = _importance(owners, 0)
    importance /= np.where(right, importance[right].sum(), importance[~right].sum())
    centres = np.concatenate(([0], values[:, 1:].mean(axis=0)))
    spreads = np.concatenate(([1], np.maximum(values[:, 1:].std(axis=0), 0.03)))
    values = (values - centres) / spreads
    penalties = np.array([0] + [penalty] * (len(names) - 1))

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = values @ weights
        total = importance @ (np.logaddexp(0, odds) - right * odds) + penalties @ weights**2 / 2
        return float(total), (importance * (expit(odds) - right)) @ values + penalties * weights

    bounds = [RELEVANCE_BOUNDS.get(name, (0, None)) for name in names]
    fitted = minimize(loss, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", bounds=bounds).x / spreads
    fitted[0] -= fitted @ centres
    return dict(zip(names, fitted.tolist(), strict=True))
