"""The window: the last rounds of a session, as many as fit. A round stays or goes whole."""

import json
from collections.abc import Sequence
from dataclasses import replace

from jiyi.memory.archive import Round
from jiyi.records import Message
from jiyi.text.tokens import count_tokens, cut

ROUNDS = 8
"""The usual window, by which background work keeps its pace. The setting `rounds` says what a prompt holds."""
FRAME = 5
"""The tokens that a chat template spends around each message."""

_SHORTEST_CUT = 16


def tokens_of(message: Message) -> int:
    tokens = FRAME + count_tokens(message.text + (message.tool_call_id or ""))
    for call in message.tool_calls:
        tokens += FRAME + count_tokens(call.id + call.name + json.dumps(call.args, ensure_ascii=False, default=str))
    return tokens


def last(rounds: Sequence[Round], count: int) -> list[Round]:
    return list(rounds[max(len(rounds) - count, 0) :])


def fit(rounds: Sequence[Round], room: int, longest: int) -> list[Round]:
    """The newest rounds that fit in `room` tokens, with no message longer than `longest`.

    The last round matters most, so it is cut further sooner than left out.
    """
    kept: list[Round] = []
    for whole in reversed(rounds):
        limit = longest
        shortened, size = _shorten(whole, limit)
        while size > room and not kept and limit > _SHORTEST_CUT:
            limit = limit * 2 // 3
            shortened, size = _shorten(whole, limit)
        if size > room:
            break
        kept.append(shortened)
        room -= size
    return kept[::-1]


def _shorten(messages: Round, limit: int) -> tuple[Round, int]:
    size = sum(map(tokens_of, messages))
    if size <= limit:
        return messages, size
    shortened = tuple(replace(message, text=cut(message.text, limit)) for message in messages)
    return shortened, sum(map(tokens_of, shortened))
