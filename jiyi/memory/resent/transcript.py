"""A conversation as a client sent it, and the digests by which its rounds are known again."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from jiyi.memory.archive import Round, gist, in_turns
from jiyi.memory.secrets import mask
from jiyi.records import Message
from jiyi.store.columns import digest_number

_ROUNDS, _CHARACTERS = 200, 500_000
"""How far back a history is read. What is new in it is stored in one transaction, for which other writers wait."""
_TRAIL = 3
TELLING_CHARACTERS = 40
_MOST_MEMOS = 100_000

_memos: dict[int, tuple[int, int]] = {}
"""The digest of each text as it was sent, and its digests without its secrets. Finding those each call is slow."""


@dataclass(frozen=True, slots=True)
class Sent:
    messages: Round
    question: int
    """Of the speaker and the typed words, so that a time stamp which a client adds makes no other question."""
    verbatim: int
    """Of the question's whole text, by which earlier releases knew it."""
    answer: int
    history: int
    """Of the rounds before it; 0 if there are none."""
    is_telling: bool
    """Whether the answer is long enough to identify the round by itself."""


class Transcript:
    def __init__(self, messages: Sequence[Message]) -> None:
        """What comes before the user's first message, such as an app's greeting, is the `opening`."""
        rounds = in_turns(messages)
        opening = rounds.pop(0) if rounds[0][0].role != "user" else ()
        sizes = accumulate(sum(len(message.text) for message in whole) for whole in reversed(rounds[-_ROUNDS:-1]))
        reach = 1 + max(sum(size <= _CHARACTERS for size in sizes), 1)
        self.opening = opening[-1:] if opening and opening[-1].role == "assistant" and len(rounds) <= reach else ()
        self.rounds: list[Sent] = []
        history, previous = 0, ""
        for whole in rounds[-reach:]:
            verbatim, question = _digests(whole[0].text, previous, whole[0].name, is_question=True)
            answer = answer_digest(whole)
            previous = last.text if (last := _last_answer(whole)) else ""
            self.rounds.append(Sent(whole, question, verbatim, answer, history, len(previous) >= TELLING_CHARACTERS))
            history = digest_number(f"{history} {question} {answer}")

    @property
    def current(self) -> Sent:
        """The question, with the tool calls and results that have followed it so far."""
        return self.rounds[-1]

    @property
    def prompting(self) -> str:
        """The answer before the question, which may have asked for a secret."""
        last = _last_answer(self.rounds[-2].messages if len(self.rounds) > 1 else self.opening)
        return last.text if last else ""

    def trail(self, position: int) -> list[list[int]]:
        """The rounds just before that one, the nearest first."""
        return [[sent.question, sent.answer] for sent in reversed(self.rounds[max(position - _TRAIL, 0) : position])]


def question_digest(text: str) -> int:
    return _digests(text, is_question=True)[1]


def answer_digest(messages: Sequence[Message]) -> int:
    """Of the last thing that the assistant said; 0 if it said nothing."""
    last = _last_answer(messages)
    return digest_number(f"{_digests(last.text)[0]} {[call.id for call in last.tool_calls]}") if last else 0


def _digests(text: str, previous: str = "", name: str | None = None, *, is_question: bool = False) -> tuple[int, int]:
    """Of the text and of its gist, without secrets: the store has the rest, so a digest would give a short one away."""
    sent = digest_number(f"{is_question} {name!r} {len(previous)} {previous}{text}")
    if (found := _memos.get(sent)) is None:
        if len(_memos) >= _MOST_MEMOS:
            _memos.clear()
        masked = mask(text, previous).text
        words = gist(masked, name) if is_question else masked
        found = _memos[sent] = digest_number(" ".join(masked.split())), digest_number(" ".join(words.split()))
    return found


def _last_answer(messages: Sequence[Message]) -> Message | None:
    return next((message for message in reversed(messages) if message.role == "assistant"), None)
