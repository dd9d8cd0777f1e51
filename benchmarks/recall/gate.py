"""Fail if recall has dropped on a fixed slice of each set:  python -m benchmarks.recall.gate SETS [--record]

It goes through the public API with the real embedder. The slices are small, and the weights were fitted on them, so
the figures guard against a fault and say little about quality.
"""

import argparse
import json
import sys
from pathlib import Path

from jiyi.bench.recall import score
from jiyi.bench.sets import History, read_set
from jiyi.memory.recall import embeddings
from jiyi.settings import Settings

RECORDED = Path(__file__).with_name("gate.json")
SLICES = {
    "lifebench": (1, 500),
    "locomo": (1, 700),
    "longmemeval": (10, 24),
    "madial_zh": (1, 200),
    "memora": (2, 400),
    "prefeval": (1, 400),
    "realmem": (1, 200),
}
"""For each set, how many histories, and how many messages of each. Long messages take most of the time."""

_SLACK = 0.02  # processors round int8 products differently, which can move a hit or two


def sliced(history: History, size: int) -> History:
    """Whole sessions, up to about `size` messages: first those with evidence, and the questions that they answer."""
    sessions = [message.session for message in history.messages]
    wanted = [sessions[place] for question in history.questions for place in question.evidence]
    kept: set[str] = set()
    for session in dict.fromkeys(wanted + sessions):
        if size > 0:
            kept.add(session)
            size -= sessions.count(session)
    places = {old: new for new, old in enumerate(old for old, session in enumerate(sessions) if session in kept)}
    questions = [
        question.model_copy(update={"evidence": [places[old] for old in question.evidence]})
        for question in history.questions
        if all(old in places for old in question.evidence)
    ]
    return History(messages=[history.messages[old] for old in places], questions=questions)


def dropped(figures: dict[str, float], recorded: dict[str, float]) -> list[str]:
    return [name for name, value in recorded.items() if figures[name] < value - _SLACK]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, help="the folder of the seven .jsonl.gz recall sets")
    parser.add_argument("--record", action="store_true", help="keep these figures as the ones to hold")
    args = parser.parse_args()
    embedder = embeddings.load()  # A model that cannot be fetched ends the check here, with the reason.
    slices = {
        name: [sliced(history, size) for history in read_set(args.sets / f"{name}.jsonl.gz")[:count]]
        for name, (count, size) in SLICES.items()
    }
    figures: dict[str, float] = {}
    for name, histories in slices.items():
        others = [history for other, own in slices.items() if other != name for history in own]
        scores = score(histories, Settings(time_zone="UTC"), others)
        own = {"recall": scores.recall, "in context": scores.in_context, "silent": scores.silent or 0}
        figures |= {f"{name} {figure}": round(value, 3) for figure, value in own.items()}
        print(f"{name:12} {scores.questions:3} questions:", *(f" {key} {own[key]:.3f}" for key in own), flush=True)
    if args.record:
        RECORDED.write_text(json.dumps(figures, indent=1) + "\n", encoding="utf-8")
    recorded = json.loads(RECORDED.read_bytes())
    for name in dropped(figures, recorded):
        print(f"With {embedder.identity}, {name} has dropped from {recorded[name]} to {figures[name]}.")
    return 1 if dropped(figures, recorded) else 0


if __name__ == "__main__":
    sys.exit(main())
