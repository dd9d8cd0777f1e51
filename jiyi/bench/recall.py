"""How much of a recall set's evidence a search finds, and how much of it reaches the prompt."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import mean

from jiyi.bench.sets import Clock, History, scratch_memory
from jiyi.settings import Settings

K = 10


@dataclass(frozen=True)
class Scores:
    questions: int
    recall: float
    """The share of a question's evidence among ten hits. More than ten messages of evidence count as ten."""
    in_context: float
    """The same for the lines that `context` recalls. A fact counts as the message that it was taken from."""
    silent: float | None
    """How often a question about another history gets no line."""
    by_kind: dict[str, float]


def share(found: Collection[object], evidence: Collection[object]) -> float:
    return min(len(set(found) & set(evidence)) / min(K, len(set(evidence))), 1)


def score(histories: Sequence[History], settings: Settings, others: Sequence[History] = ()) -> Scores:
    """The questions that a history cannot answer come from `others`; by default, from the rest of `histories`."""
    by_kind, in_context, silent = defaultdict[str, list[float]](list), list[float](), list[bool]()
    clock, chance = Clock(), random.Random(0)
    with scratch_memory(settings, clock=clock) as memory:
        for number, history in enumerate(histories):
            user = memory.user(str(number))
            ids = history.store(user)
            memory.flush()
            sources = {fact.id: fact.source for fact in user.facts()}
            strays = _unanswerable(history, others or histories)
            for question in history.questions:
                clock.now, evidence = question.at, [ids[place] for place in question.evidence]
                hits = user.search(question.text, k=K, kind="message")
                by_kind[question.kind].append(share([hit.id for hit in hits], evidence))
                lines = user.context(question.text).recalled
                in_context.append(share([sources.get(hit.id, hit.id) for hit in lines], evidence))
                if strays:
                    silent.append(not user.context(chance.choice(strays)).recalled)
    recall = mean(value for values in by_kind.values() for value in values)
    kinds = {kind: mean(values) for kind, values in sorted(by_kind.items())}
    return Scores(len(in_context), recall, mean(in_context), mean(silent) if silent else None, kinds)


def _unanswerable(history: History, others: Sequence[History]) -> list[str]:
    held = {message.content for message in history.messages}
    return [
        question.text
        for other in others
        for question in other.questions
        if held.isdisjoint(other.messages[place].content for place in question.evidence)
    ]
