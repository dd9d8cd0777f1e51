"""Quality on a recall set: what is found, and how well the model answers from it."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from statistics import mean
from typing import Self

from jiyi.agent.models import ModelGuard, configured_model
from jiyi.bench.sets import Clock, History, Question, scratch_memory
from jiyi.errors import InputError
from jiyi.memory.prompt import system_text
from jiyi.settings import Settings
from jiyi.text.catalogue import Phrase
from jiyi.text.prompts import prompt
from jiyi.text.tokens import cut

# How much of a recall set's evidence a search finds, and how much of it reaches the prompt.

K = 10


@dataclass(frozen=True)
class Prompted:
    """What `context` gave for some questions, on average."""

    evidence: float
    """The share of all of a question's evidence, however much it is, that has a recalled line."""
    tokens: float
    """Of the whole context: the standing facts and the question too."""

    @classmethod
    def mean_of(cls, each: Sequence[Self]) -> Self:
        return cls(mean(one.evidence for one in each), mean(one.tokens for one in each))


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
    prompted: Prompted
    prompted_by_kind: dict[str, Prompted]


def share(found: Collection[object], evidence: Collection[object]) -> float:
    return min(len(set(found) & set(evidence)) / min(K, len(set(evidence))), 1)


def score(histories: Sequence[History], settings: Settings, others: Sequence[History] = ()) -> Scores:
    """The questions that a history cannot answer come from `others`; by default, from the rest of `histories`."""
    by_kind, in_context, silent = defaultdict[str, list[float]](list), list[float](), list[bool]()
    prompted = defaultdict[str, list[Prompted]](list)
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
                context = user.context(question.text)
                shown = {sources.get(hit.id, hit.id) for hit in context.recalled}
                in_context.append(share(shown, evidence))
                prompted[question.kind].append(Prompted(mean(id in shown for id in set(evidence)), context.tokens))
                if strays:
                    silent.append(not user.context(chance.choice(strays)).recalled)
    recall = mean(value for values in by_kind.values() for value in values)
    kinds = {kind: mean(values) for kind, values in sorted(by_kind.items())}
    overall = Prompted.mean_of([one for each in prompted.values() for one in each])
    prompts = {kind: Prompted.mean_of(prompted[kind]) for kind in kinds}
    return Scores(len(in_context), recall, mean(in_context), mean(silent) if silent else None, kinds, overall, prompts)


def _unanswerable(history: History, others: Sequence[History]) -> list[str]:
    held = {message.content for message in history.messages}
    return [
        question.text
        for other in others
        for question in other.questions
        if held.isdisjoint(other.messages[place].content for place in question.evidence)
    ]


# How well the configured model answers a recall set from memory, in its own judgement.

_EVIDENCE_TOKENS = 4000
_VERDICT = re.compile(r"^\W*(correct|wrong)\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    question: str
    kind: str
    answer: str
    correct: bool | None
    """None if the judge's reply was no verdict."""
    tokens: int
    """What memory put in the prompt."""


def answer(histories: Sequence[History], settings: Settings, most: int) -> Iterator[Answer]:
    """Ask a fixed sample of the questions, at two model calls each. No question or answer is stored."""
    write = None if settings.offline else ModelGuard(configured_model(settings)).writer
    if write is None:
        raise InputError(Phrase("Measuring answers needs a model. Set OPENAI_API_KEY or MODEL_BASE_URL."))
    asked = [(number, question) for number, history in enumerate(histories) for question in history.questions]
    sample = sorted(random.Random(0).sample(asked, min(most, len(asked))), key=itemgetter(0))
    clock = Clock()
    with scratch_memory(settings, clock=clock) as memory:
        for number, pairs in groupby(sample, key=itemgetter(0)):
            user = memory.user(str(number))
            histories[number].store(user)
            memory.flush()
            for _, question in pairs:
                clock.now = question.at
                context = user.context(question.text)
                said = write(system_text(prompt("assistant"), context), context.recalled_block + context.query)
                verdict = write(prompt("judge"), _case(histories[number], question, said))
                found = _VERDICT.match(verdict.strip().rpartition("\n")[2])
                correct = found[1].lower() == "correct" if found else None
                yield Answer(question.text, question.kind, said, correct, context.tokens)


def _case(history: History, question: Question, said: str) -> str:
    messages = [history.messages[place] for place in question.evidence]
    evidence = [
        {
            "at": str(each.at),
            "from": each.name or each.role,
            "text": cut(each.content, _EVIDENCE_TOKENS // len(messages)),
        }
        for each in messages
    ]
    case = {"question": question.text, "asked_at": str(question.at), "evidence": evidence, "answer": said}
    return json.dumps(case | ({} if question.answer is None else {"reference": question.answer}), ensure_ascii=False)
