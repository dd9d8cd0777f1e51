"""Fit the ranker's weights, or measure how well fitting carries over to histories that it has not seen.

python -m benchmarks.recall.fit SETS            write jiyi/memory/recall/ranking/weights.json
python -m benchmarks.recall.fit SETS --check    cross-validate by history, and leave one set out

With `--only`, just the sets that it names are fitted on, and all are measured.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import get_args

from platformdirs import user_cache_path

from benchmarks.recall import model, sets
from benchmarks.recall.baselines import baselines
from benchmarks.recall.examples import Example, examples, unrelated
from benchmarks.recall.sets import History, K, Question
from jiyi.memory.recall import embeddings, ranking
from jiyi.memory.recall.ranking import Ranked
from jiyi.memory.recall.ranking.signals import Mode
from jiyi.memory.recall.ranking.weights import Weights
from jiyi.memory.recall.selection import THRESHOLD

FOLDS = 5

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


def check(histories: Sequence[History], fitted_on: Sequence[History], mode: Mode, misses: bool) -> None:
    """Print recall@10 of whole searches. With the threshold of relevance: what is left of it, and how often a
    question gets no hit if it is from any other history, or from another of the same set."""
    seen = list(examples(fitted_on, mode))
    names = sorted({each.set for each in histories})
    folds: Mapping[str, Fold] = {
        "by history": lambda name, number: (number + names.index(name)) % FOLDS,
        "by set": lambda name, _: name,
    }
    for title, fold in folds.items():
        measured = (
            (history, _measure(histories, history, mode, weights, misses and title == "by history"))
            for history, weights in held_out(histories, seen, fold)
        )
        _report(f"{mode:9} {title:11}", measured)


def _report(title: str, measured: Iterable[tuple[History, Iterable[tuple[str, float]]]]) -> None:
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for history, own in measured:
        for figure, value in own:
            figures[figure][history.set].append(value)
    for figure, by_set in figures.items():
        values = "  ".join(f"{name} {mean(by_set[name]):.3f}" for name in sorted(by_set))
        print(f"{title:21} {figure:18} {values}", flush=True)


def _measure(
    histories: Sequence[History], history: History, mode: Mode, weights: Weights, misses: bool
) -> Iterator[tuple[str, float]]:
    index, chance = history.index(mode), random.Random(f"check {history.set} {history.number}")

    def search(source: History, question: Question) -> list[Ranked]:
        return index.search(question.query, source.embedding(question.embedded, mode), K, weights={mode: weights})

    for question in history.questions:
        hits = search(history, question)
        recall = question.recall([hit.id for hit in hits])
        yield "recall@10", recall
        yield "first is right", hits[0].id in question.evidence
        yield "above threshold", question.recall([hit.id for hit in hits if hit.relevance > THRESHOLD])
        for figure, alike in (("silent", False), ("silent, same set", True)):
            source, stray = unrelated(histories, history, chance, alike=alike)
            if not alike or source.set == history.set:
                yield figure, all(hit.relevance <= THRESHOLD for hit in search(source, stray))
        if misses and not recall:
            wanted = history.messages[min(map(int, question.evidence))].text
            print(f"missed in {history.set} ({question.kind}): {question.text}\n    {wanted[:200]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, help="a folder of .jsonl.gz recall sets")
    parser.add_argument("--cache", type=Path, default=user_cache_path("jiyi", appauthor=False) / "recall")
    parser.add_argument("--only", nargs="+", metavar="SET", help="fit on these alone, as when licences matter")
    parser.add_argument("--check", action="store_true", help="measure, and write nothing")
    parser.add_argument("--mode", choices=get_args(Mode), help="with --check: only this mode")
    parser.add_argument("--misses", action="store_true", help="with --check: list the questions that found nothing")
    args = parser.parse_args()
    if not any(args.sets.glob("*.jsonl.gz")):
        parser.error(f"{args.sets} holds no .jsonl.gz file")
    if unknown := [name for name in args.only or () if not (args.sets / f"{name}.jsonl.gz").is_file()]:
        parser.error(f"{args.sets} holds no {unknown[0]}.jsonl.gz")
    histories = sets.read(args.sets, args.cache, embeddings.load())
    fitted_on = [each for each in histories if not args.only or each.set in args.only]
    if not args.check:
        write_weights(fitted_on)
        return
    if len({each.set for each in fitted_on}) < 2:
        parser.error("--check needs at least two sets")
    _report("baseline", ((history, baselines(history)) for history in histories))
    for mode in [args.mode] if args.mode else get_args(Mode):
        check(histories, fitted_on, mode, args.misses)


if __name__ == "__main__":
    main()
