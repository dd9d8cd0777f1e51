"""A chat that is quoted inside one message, as when a client asks for a title, for tags or for follow-ups.

The wording of such a call is the client's own affair. What gives it away is that the store knows the chat.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from jiyi.memory.resent.transcript import TELLING_CHARACTERS, answer_digest, question_digest
from jiyi.records import Message
from jiyi.store import UserRows
from jiyi.store.exchanges import Exchanges
from jiyi.text.own_words import split_words
from jiyi.text.tokens import count_tokens

_ROLE = re.compile(r"(?im)(?:^|(?<=>))[ \t*#-]{0,6}(?:(user|human|用户)|assistant|ai|bot|助手)\*{0,2} ?[:：]\*{0,2}")
_ROLE_TAG = re.compile(r"(?i)<(?:(user)|assistant)>")
_ROLE_FIELD = re.compile(r'"role":\s*"(?:(user)|assistant)",\s*"\w{1,20}":\s*(?=")')
_END = re.compile(r"\n+|</|\Z")
_QUESTION_END = re.compile(r"(?m)[?？]\s*$")
_LABEL = re.compile(r"\A[^:：\n]{1,30}[:：]")
_MOST_ENDS, _MOST_PIECES = 30, 500
_ROUNDS = 3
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
    for at in reversed(asked[-_ROUNDS:] if is_closed else asked[-1:]):
        questions, answers = turns[at][1], turns[at + 1][1] if at + 1 < len(turns) else []
        for question in questions:
            found = [known.exchange for known in Exchanges(rows).asking(question_digest(question), 0)]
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
    return any(count_tokens(piece[:100]) >= _FEWEST_TOKENS and rows.graves.holds(piece) for piece in pieces)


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
