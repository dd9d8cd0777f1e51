"""How well the configured model answers a recall set from memory, in its own judgement."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from jiyi.agent.models import ModelGuard, configured_model
from jiyi.agent.prompt import system_message
from jiyi.bench.sets import Clock, History, Question, scratch_memory
from jiyi.errors import InputError
from jiyi.settings import Settings
from jiyi.text.prompts import prompt
from jiyi.text.tokens import cut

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
        raise InputError("Measuring answers needs a model. Set OPENAI_API_KEY or MODEL_BASE_URL.")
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
                said = write(system_message(prompt("assistant"), context).text, context.recalled_block + context.query)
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
