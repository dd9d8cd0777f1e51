"""The window: the last rounds of a session, as many as fit. A round stays or goes whole.

A provider caches a prompt up to its first change. So a turn's window does not slide: it grows, and its oldest rounds
leave together, when a new summary changes the prompt anyway.
"""

import json
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from jiyi.memory.archive import Round
from jiyi.records import Message
from jiyi.settings import Settings
from jiyi.text.tokens import count_tokens, cut

ROUNDS = 8
"""The usual window, by which background work keeps its pace. The setting `rounds` says what a prompt holds."""
FRAME = 5
"""The tokens that a chat template spends around each message."""

_BLOCK = 6
"""The rounds by which a window may grow: as many as lie between two summaries."""
_FEWEST = 4
"""No cache is worth a window of fewer rounds."""
_SHORTEST_CUT = 16


def tokens_of(message: Message) -> int:
    tokens = FRAME + count_tokens(message.text + (message.tool_call_id or ""))
    for call in message.tool_calls:
        tokens += FRAME + count_tokens(call.id + call.name + json.dumps(call.args, ensure_ascii=False, default=str))
    return tokens


def last(rounds: Sequence[Round], count: int) -> list[Round]:
    return list(rounds[max(len(rounds) - count, 0) :])


def most_rounds(settings: Settings) -> int:
    """The limit of a turn's window. One that somebody has set is kept to."""
    return settings.rounds if "rounds" in settings.model_fields_set else ROUNDS + _BLOCK


def in_blocks(rounds: Sequence[Round], most: int, summarised: int, room: int, longest: int) -> list[Round]:
    """Of the `most` last rounds, those that have not left. The summary covers the rounds up to `summarised`.

    No state is needed, since each turn goes through the same rounds in the same way. Long ones leave a third of the
    `room` at a time.
    """
    stay = max(most - _BLOCK, ROUNDS)
    rounds, sizes = [whole for whole in rounds if whole[0].round > summarised - stay], deque[int]()
    for whole in rounds:
        sizes.append(sum(min(tokens_of(message), longest) for message in whole))
        if whole[0].round == summarised or sum(sizes) > room:
            while sum(sizes) > room * 2 // 3 and len(sizes) > _FEWEST:
                sizes.popleft()
    return last(rounds, len(sizes))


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
