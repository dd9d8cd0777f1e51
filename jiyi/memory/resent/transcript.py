"""A conversation as a client sent it, and the digests by which its rounds are known again."""

from collections.abc import Sequence
from dataclasses import dataclass

from jiyi.language.secrets import mask
from jiyi.memory.archive import Round, in_turns
from jiyi.records import Message
from jiyi.store.columns import digest

REACH = 200
"""How many of the last rounds are read. It bounds the work of one call."""
TRAIL = 3

_TELLING_CHARACTERS = 40


@dataclass(frozen=True, slots=True)
class Sent:
    messages: Round
    words: str
    """The question as it is stored, with no secret that a digest could give away."""
    question: int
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
        self.opening = opening[-1:] if opening and opening[-1].role == "assistant" and len(rounds) <= REACH else ()
        self.rounds: list[Sent] = []
        history, previous = 0, ""
        for whole in rounds[-REACH:]:
            words, last = mask(whole[0].text, previous).text, _last_answer(whole)
            previous = last.text if last else ""
            question, answer = _number(words.strip()), answer_digest(whole)
            self.rounds.append(Sent(whole, words, question, answer, history, len(previous) >= _TELLING_CHARACTERS))
            history = _number(f"{history} {question} {answer}")

    @property
    def current(self) -> Sent:
        """The question, with the tool calls and results that have followed it so far."""
        return self.rounds[-1]

    def trail(self, position: int) -> list[list[int]]:
        """The rounds just before that one, the nearest first."""
        return [[sent.question, sent.answer] for sent in reversed(self.rounds[max(position - TRAIL, 0) : position])]


def answer_digest(messages: Sequence[Message]) -> int:
    """Of the last thing that the assistant said; 0 if it said nothing."""
    last = _last_answer(messages)
    return _number(" ".join([*mask(last.text).text.split(), *(call.id for call in last.tool_calls)])) if last else 0


def _last_answer(messages: Sequence[Message]) -> Message | None:
    return next((message for message in reversed(messages) if message.role == "assistant"), None)


def _number(text: str) -> int:
    return int(digest(text)[:15], 16)
