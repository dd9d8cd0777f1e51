"""A conversation as a client sent it, and the digests by which its rounds are known again."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, islice

from jiyi.forks import cached_property
from jiyi.memory.archive import Round, gist, split_into_rounds
from jiyi.memory.secrets import mask
from jiyi.records import Message
from jiyi.store import UserRows
from jiyi.store.columns import digest_number
from jiyi.text.own_words import split_words
from jiyi.text.tokens import count_tokens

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
        """They end with the question, or with the tool calls and results that have followed it."""
        self._rounds = split_into_rounds(messages)
        self.earlier = self._rounds[:-1]
        """All the rounds before the question. The first may be only an app's greeting."""
        self.has_steps = any(len(whole) > 1 for whole in self._rounds[-1:])
        """Whether the model has been asked this question before, and is now to go on."""

    @property
    def follows(self) -> str | None:
        """The user's message before the question."""
        return self.earlier[-1][0].text if self.earlier and self.earlier[-1][0].role == "user" else None

    @property
    def opening(self) -> Round:
        """What the assistant said before the user's first message, unless that lies too far back."""
        first = self._rounds[0]
        is_greeting = first[0].role != "user" and first[-1].role == "assistant"
        return first[-1:] if is_greeting and len(self.rounds) == len(self.earlier) else ()

    @cached_property
    def rounds(self) -> list[Sent]:
        """The last rounds with their digests, the question's too."""
        rounds = [whole for whole in self._rounds if whole[0].role == "user"]
        sizes = accumulate(sum(len(message.text) for message in whole) for whole in reversed(rounds[-_ROUNDS:-1]))
        reach = 1 + max(sum(size <= _CHARACTERS for size in sizes), 1)
        sent, history, previous = [], 0, ""
        for whole in rounds[-reach:]:
            verbatim, question = _digests(whole[0].text, previous, whole[0].name, is_question=True)
            answer = answer_digest(whole)
            previous = last.text if (last := _last_answer(whole)) else ""
            sent.append(Sent(whole, question, verbatim, answer, history, len(previous) >= TELLING_CHARACTERS))
            history = digest_number(f"{history} {question} {answer}")
        return sent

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


# A chat that is quoted inside one message, as when a client asks for a title, for tags or for follow-ups.
# The wording of such a call is the client's own affair. What gives it away is that the store knows the chat.

_ROLE = re.compile(r"(?im)(?:^|(?<=>))[ \t*#-]{0,6}(?:(user|human|用户)|assistant|ai|bot|助手)\*{0,2} ?[:：]\*{0,2}")
_ROLE_TAG = re.compile(r"(?i)<(?:(user)|assistant)>")
_ROLE_FIELD = re.compile(r'"role":\s*"(?:(user)|assistant)",\s*"\w{1,20}":\s*(?=")')
_END = re.compile(r"\n+|</|\Z")
_QUESTION_END = re.compile(r"(?m)[?？]\s*$")
_LABEL = re.compile(r"\A[^:：\n]{1,30}[:：]")
_MOST_ENDS, _MOST_PIECES = 30, 500
_QUOTED_ROUNDS = 3
"""How many of the last quoted rounds are looked up. One that was not stored, such as a yes to erasing, is unknown."""
_FEWEST_TOKENS = 4
"""Shorter words, such as "Hi" or "yes", are said again without being quoted."""


def quotes_known_chat(rows: UserRows, message: Message) -> bool:
    """Whether the message quotes a round that this store was asked, and no person asks anything beside it."""
    turns = _turns(message.text)
    asked = [position for position, (is_users, _) in enumerate(turns) if is_users]
    first = _ROLE.search(message.text)
    if not asked or (first and _QUESTION_END.search(message.text[: first.start()])):
        return False
    # With no answer after them, the last words may be new ones, ahead of which a client has put its history.
    is_closed = asked[-1] < len(turns) - 1 and bool(turns[-1][1])
    for at in reversed(asked[-_QUOTED_ROUNDS:] if is_closed else asked[-1:]):
        questions, answers = turns[at][1], turns[at + 1][1] if at + 1 < len(turns) else []
        for question in questions:
            found = [known.exchange for known in rows.exchanges.asking(question_digest(question), 0)]
            given = {exchange.answer for exchange in found}
            for answer in answers if found else ():
                if answer_digest([Message("assistant", answer, message.at)]) in given:
                    return not _QUESTION_END.search(answers[-1][len(answer) :])
            # Clients cut long answers short, and may ask for a title before there is any.
            is_early = len(turns) == 1 and any(not (one.history or one.answer) for one in found)
            if found and (is_early or len(question) >= TELLING_CHARACTERS):
                return True
    return False


def quotes_forgotten(rows: UserRows, text: str) -> bool:
    """Whether the message holds, beside its sender's own words, an earlier message that has been forgotten."""
    if not rows.epoch:
        return False
    pieces = {piece.strip() for piece in islice(_pieces(text), _MOST_PIECES)}
    return any(count_tokens(piece[:100]) >= _FEWEST_TOKENS and rows.tombstones.holds(piece) for piece in pieces)


def _pieces(text: str) -> Iterator[str]:
    """The stretches of a text that may each be a whole earlier message. Own words may be said anew, and are none."""
    yield from (reading for _, readings in reversed(_turns(text)) for reading in readings)
    own = split_words(text).own
    for line in text.splitlines():
        unlabelled = _LABEL.sub("", line).strip()
        readings = (line, unlabelled, unlabelled.strip('"“”'), re.sub("<[^<>]{1,80}>", "", line))
        yield from (reading for reading in readings if reading.strip() not in own)


def _turns(text: str) -> list[tuple[bool, list[str]]]:
    """Of each quoted message, whether it is a user's, and the ways to read it, the longest last."""
    turns = []
    for field in _ROLE_FIELD.finditer(text):
        with suppress(ValueError):
            turns.append((bool(field[1]), [json.JSONDecoder().raw_decode(text, field.end())[0]]))
    labels = [] if turns else list(_ROLE.finditer(text)) or list(_ROLE_TAG.finditer(text))
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        said = text[label.end() : following and following.start()].strip()
        said = re.sub(r"</\w{1,12}>\Z", "", said) if following else said
        # The client's own words may follow the last message, and nothing marks where they begin.
        ends = [end.start() for end in _END.finditer(said)] if following is None else [len(said)]
        turns.append((bool(label[1]), [said[:end] for end in ends[-_MOST_ENDS:] if end]))
    return turns
