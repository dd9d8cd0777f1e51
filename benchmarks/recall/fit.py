"""Fit the ranker's weights, or measure how well fitting carries over to histories that it has not seen.

python -m benchmarks.recall.fit SETS            write jiyi/memory/recall/ranking/weights.json
python -m benchmarks.recall.fit SETS --check    cross-validate by history, and leave one set out
"""

import argparse
import json
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import get_args

from platformdirs import user_cache_path

from benchmarks.recall import model, sets
from benchmarks.recall.examples import Example, examples, unrelated
from benchmarks.recall.sets import History, K
from jiyi.memory.recall import embeddings, ranking
from jiyi.memory.recall.ranking.signals import Mode
from jiyi.memory.recall.ranking.weights import Weights

FOLDS = 5
THRESHOLDS = (0.2, 0.3, 0.5)

Fold = Callable[[str, int], object]


def write_weights(histories: Sequence[History]) -> None:
    fitted = {mode: model.fit(list(examples(histories, mode))).to_json() for mode in get_args(Mode)}
    # A line for each signal, so that a change can be read.
    text = re.sub(r"\[[^\]]*\]", lambda found: json.dumps(json.loads(found[0])), json.dumps(fitted, indent=1))
    Path(ranking.__file__).with_name("weights.json").write_text(text + "\n", encoding="utf-8")


def held_out(histories: Sequence[History], seen: Sequence[Example], fold: Fold) -> Iterator[tuple[History, Weights]]:
    """Each history, with weights that were fitted without its fold."""
    for left_out in dict.fromkeys(fold(each.set, each.number) for each in histories):
        weights = model.fit([each for each in seen if fold(each.set, each.history) != left_out])
        yield from ((each, weights) for each in histories if fold(each.set, each.number) == left_out)


def check(histories: Sequence[History], mode: Mode, misses: bool) -> None:
    """Print recall@10 of whole searches. Per threshold of relevance: what is left of it, and how often an unrelated
    question gets no hit."""
    seen = list(examples(histories, mode))
    names = sorted({each.set for each in histories})
    folds: Mapping[str, Fold] = {
        "by history": lambda name, number: (number + names.index(name)) % FOLDS,
        "by set": lambda name, _: name,
    }
    for title, fold in folds.items():
        figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for history, weights in held_out(histories, seen, fold):
            for figure, value in _measure(histories, history, mode, weights, misses and title == "by history"):
                figures[figure][history.set].append(value)
        for figure, by_set in figures.items():
            values = "  ".join(f"{name} {mean(by_set[name]):.3f}" for name in names)
            print(f"{mode:9} {title:11} {figure:18} {values}", flush=True)


def _measure(
    histories: Sequence[History], history: History, mode: Mode, weights: Weights, misses: bool
) -> Iterator[tuple[str, float]]:
    index, chance = history.index(mode), random.Random(f"check {history.set} {history.number}")
    for question in history.questions:
        hits = index.search(question.query, history.embedding(question.embedded, mode), K, weights={mode: weights})
        source, stray = unrelated(histories, history, chance)
        strays = index.search(stray.query, source.embedding(stray.embedded, mode), K, weights={mode: weights})
        recall = question.recall([hit.id for hit in hits])
        yield "recall@10", recall
        yield "first is right", hits[0].id in question.evidence
        for threshold in THRESHOLDS:
            yield f"recall from {threshold}", question.recall([hit.id for hit in hits if hit.relevance >= threshold])
            yield f"silent below {threshold}", all(hit.relevance < threshold for hit in strays)
        if misses and not recall:
            wanted = history.messages[min(map(int, question.evidence))].text
            print(f"missed in {history.set} ({question.kind}): {question.text}\n    {wanted[:200]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, help="a folder of .jsonl.gz recall sets")
    parser.add_argument("--cache", type=Path, default=user_cache_path("jiyi", appauthor=False) / "recall")
    parser.add_argument("--check", action="store_true", help="measure, and write nothing")
    parser.add_argument("--mode", choices=get_args(Mode), help="with --check: only this mode")
    parser.add_argument("--misses", action="store_true", help="with --check: list the questions that found nothing")
    args = parser.parse_args()
    if not any(args.sets.glob("*.jsonl.gz")):
        parser.error(f"{args.sets} holds no .jsonl.gz file")
    histories = sets.read(args.sets, args.cache, embeddings.load())
    if not args.check:
        write_weights(histories)
        return
    if len({each.set for each in histories}) < 2:
        parser.error("--check needs at least two sets")
    for mode in [args.mode] if args.mode else get_args(Mode):
        check(histories, mode, args.misses)


if __name__ == "__main__":
    main()
