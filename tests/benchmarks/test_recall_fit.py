import gzip
import json
import random
from dataclasses import replace
from statistics import mean

import pytest

from benchmarks.recall import fit, model, sets
from benchmarks.recall.baselines import baselines
from benchmarks.recall.examples import examples
from jiyi.memory.recall.embeddings import Embedding
from jiyi.memory.recall.ranking.weights import Weights, shipped


class Noise:
    """An embedder that knows nothing, and counts its texts."""

    identity, texts = "noise:1", 0

    def embed(self, texts):
        self.texts += len(texts)
        made = [random.Random(text) for text in texts]
        return [Embedding.of([chance.gauss() for _ in range(64)]) for chance in made]

    def embed_query(self, text):
        return self.embed([text])[0]


def history(number):
    """Each answer lies two messages after the words that its question uses: something to be learnt."""
    messages = [
        {"session": f"s{row // 8}", "at": "2025-01-01T00:00:00+00:00", "role": "user", "content": f"w{number}x{row}"}
        for row in range(96)
    ]
    questions = [
        {"text": f"w{number}x{row} absent", "kind": "k", "at": "2025-02-01T00:00:00+00:00", "evidence": [row + 2]}
        for row in range(96)
        if row % 8 < 6
    ]
    return {"messages": messages, "questions": questions}


@pytest.fixture
def histories(tmp_path):
    with gzip.open(tmp_path / "made.jsonl.gz", "wt", encoding="utf-8") as file:
        file.writelines(json.dumps(history(number)) + "\n" for number in range(2))
    return sets.read(tmp_path, tmp_path / "cache", Noise())


def test_fitting_learns_what_holds_in_a_history_that_it_has_not_seen(histories):
    seen = list(examples(histories, "keywords"))
    for left_out, weights in fit.held_out(histories, seen, lambda _, number: number):
        stored = {"keywords": Weights.from_json(json.loads(json.dumps(weights.to_json())))}
        index = left_out.index("keywords")
        # The first place goes to the exact code.
        second = [index.search(each.query, weights=stored)[1].id in each.evidence for each in left_out.questions]
        assert mean(second) > 0.9


def test_the_baselines_find_what_words_or_meaning_give_away(histories):
    first = histories[0]
    by_word = replace(first.questions[0], evidence=frozenset({"0"}))
    by_meaning = replace(by_word, embedded=first.messages[50].text, evidence=frozenset({"50"}))
    found = [dict(baselines(replace(first, questions=[question]))) for question in (by_word, by_meaning)]
    assert [(each["BM25"], each["their sum"]) for each in found] == [(1, 1), (0, 1)]
    assert found[1]["vectors"] == 1


def test_embeddings_are_made_once(histories, tmp_path):
    embedder = Noise()
    assert sets.read(tmp_path, tmp_path / "cache", embedder)[0].embeddings == histories[0].embeddings
    assert embedder.texts == 0


@pytest.mark.parametrize("mode", ["keywords", "vectors"])
def test_the_shipped_weights_were_fitted_on_todays_signals(histories, mode):
    signals, weights = next(examples(histories, mode)).signals, shipped()[mode]
    assert set(weights.signals) == set(signals.values)
    assert set(weights.context) == set(signals.context)
    assert set(weights.answerable) == {"bias", "score", *signals.absolutes, *signals.overall}
    assert set(weights.relevance) == {"bias", "size", "score", *signals.absolutes}
    assert model.PRIOR.keys() <= set(shipped()["vectors"].signals)
