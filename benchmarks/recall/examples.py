"""The searches that the weights are fitted on: each question as it is, and in conditions that the sets lack."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

import numpy as np

from benchmarks.recall.sets import History, K, Question
from jiyi.memory.recall.ranking import Index
from jiyi.memory.recall.ranking.rows import Flags
from jiyi.memory.recall.ranking.signals import Mode, Signals

Condition = Literal["plain", "short", "translated", "unrelated", "another's"]

_ATTEMPTS = 30


@dataclass(frozen=True)
class Example:
    """One search. `right` marks the evidence among its shortlist, and `needed` of those make a full score."""

    set: str
    history: int
    condition: Condition
    signals: Signals
    right: Flags
    needed: int


def examples(histories: Sequence[History], mode: Mode) -> Iterator[Example]:
    for history in histories:
        chance = random.Random(f"{history.set} {history.number}")
        index, rows = history.index(mode), range(len(history.messages))
        for question in history.questions:
            yield _example(history, index, rows, question, mode, "plain")
            few = _short_history(history, question, chance)
            short = history.index(mode, few)
            yield _example(history, short, few, question, mode, "short")
            if mode != "keywords" and chance.random() < 0.5:
                yield _example(history, index, rows, _translated(question), mode, "translated")
            source, stray = unrelated(histories, history, chance)
            asked, held = (index, rows) if chance.random() < 0.6 else (short, few)
            yield _example(source, asked, held, stray, mode, "unrelated", into=history)
            if chance.random() < 0.5:
                source, stray = unrelated(histories, history, chance, alike=True)
                yield _example(source, index, rows, stray, mode, "another's", into=history)


def unrelated(
    histories: Sequence[History], history: History, chance: random.Random, *, alike: bool = False
) -> tuple[History, Question]:
    """A question about someone else, whose answer this history does not hold.

    It is from any set with equal chance; or with `alike`, from the history's own, if that has one.
    """
    names, own = sorted({each.set for each in histories}), {question.text for question in history.questions}
    for attempt in count():
        name = history.set if alike and attempt < _ATTEMPTS else chance.choice(names)
        source = chance.choice([each for each in histories if each.set == name])
        question = chance.choice(source.questions)
        shared = any(source.messages[int(row)].text in history.texts for row in question.evidence)
        if not shared and question.text not in own:  # some sets ask every history the same
            break
    return source, replace(question, evidence=frozenset())


def _short_history(history: History, question: Question, chance: random.Random) -> list[int]:
    """The evidence with a little of its surroundings, among a few stretches from elsewhere: a new user's history."""
    rows: set[int] = set()
    for row in sorted(map(int, question.evidence))[:3]:
        rows.update(range(row - chance.randint(0, 3), row + chance.randint(1, 3)))
    for _ in range(chance.choice((1, 2, 4, 10))):
        start = chance.randrange(len(history.messages))
        rows.update(range(start, start + chance.randint(1, 8)))
    return sorted(row for row in rows if 0 <= row < len(history.messages))


def _translated(question: Question) -> Question:
    """The question as if in another language: its meaning stays, and none of its words is found."""
    unknown = tuple(f"\0{number}" for number in range(len(question.query.terms)))
    names = tuple((f"\0{number}",) for number in range(len(question.query.names)))
    return replace(question, query=replace(question.query, terms=unknown, names=names, codes=()))


def _example(
    source: History,
    index: Index,
    rows: Sequence[int],
    question: Question,
    mode: Mode,
    condition: Condition,
    into: History | None = None,
) -> Example:
    examined = index.examine(question.query, source.embedding(question.embedded, mode))
    if not examined:
        raise ValueError(f"history {source.number} of {source.set} has no messages")
    found, signals = examined
    if signals.alike is not None:  # thousands of examples are held at once
        signals.alike = signals.alike.astype(np.float16)
    right = np.array([str(rows[row]) in question.evidence for row in found.rows])
    owner = into or source
    return Example(owner.set, owner.number, condition, signals, right, min(K, len(question.evidence)))
