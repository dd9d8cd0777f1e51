"""Deciding what to recall for a turn: which hits are worth their tokens, and what they need to make sense."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain

from jiyi.memory.notes import note_of
from jiyi.memory.ranking.index import Ranked
from jiyi.memory.recall import cues
from jiyi.memory.recall.excerpts import Wording, matching_part
from jiyi.memory.recall.search import Found, Recall, hit_of
from jiyi.records import Fact, Hit, Message
from jiyi.store import UserRows
from jiyi.text import fold
from jiyi.text.redaction import is_blank
from jiyi.text.tokens import count_tokens

THRESHOLD = 0.2
"""The relevance that a hit needs."""

_CANDIDATES = 12
_MOST, _BEST = 10, 4
_HIT_TOKENS = 200
_NEIGHBOUR_TOKENS = 80
_EARLIER_CHARACTERS = 200
_SHORT_REPLY_TOKENS = 30


def recalled(
    recall: Recall,
    rows: UserRows,
    query: str,
    tokens: int,
    *,
    now: datetime,
    facts: Sequence[Fact],
    window: Sequence[Message],
    shown: Collection[str],
) -> list[Hit]:
    """The best hits that fit in `tokens`. `shown` holds the ids of what the prompt has anyway."""
    if cues.is_small_talk(fold(query[:100])):
        return []
    found: dict[str, tuple[Hit, Ranked]] = {}
    queries = list(_readings(query, window))
    for text in queries:
        for pair in recall.find(rows, text, _CANDIDATES, now=now, facts=facts, exclude=shown, least=THRESHOLD):
            if pair[0].id not in found or pair[0].score > found[pair[0].id][0].score:
                found[pair[0].id] = pair
    if not found:
        return []
    best = sorted((pair for pair in found.values() if not is_blank(pair[0].text)), key=lambda pair: -pair[0].score)
    fresh = _without_repeats(best, query, [message.text for message in window if message.id in shown])
    return _fitted(_with_neighbours(rows, fresh, shown), " ".join(queries), tokens)


def _readings(query: str, window: Sequence[Message]) -> Iterator[str]:
    """The query; and if it leans on the turn before it, the query with each side of that turn."""
    yield query
    if window and cues.is_follow_up(fold(query[:200])):
        last = {message.role: message.text for message in window if message.text}
        for role in ("user", "assistant"):
            if role in last:
                yield f"{query} {last[role][:_EARLIER_CHARACTERS]}"


def _without_repeats(found: Found, query: str, shown: Sequence[str]) -> Found:
    """Leave out a hit that says what a better one, the query or the window says."""
    seen, fresh = list[Wording](), Found()
    asked = Wording.of(query).words
    for hit, ranked in found:
        if hit.text in shown:
            continue
        wording = Wording.of(hit.text, hit.name)
        if wording.words != asked and not any(map(wording.repeats, seen)):
            seen.append(wording)
            fresh.append((hit, ranked))
    return fresh[:_MOST]


def _with_neighbours(rows: UserRows, found: Found, shown: Collection[str]) -> Iterator[tuple[Hit, list[Hit]]]:
    """Each hit, and the lines that it needs with it in the order said."""
    wanted = {hit.id: _needs(hit, ranked) for hit, ranked in found}
    stored = rows.messages.get(key for keys in wanted.values() for key in keys if key and key not in shown)
    for hit, _ in found:
        before, after = (
            [hit_of(stored[key], hit.score)] if key in stored and _is_other_side(stored[key], hit) else []
            for key in wanted[hit.id]
        )
        yield hit, [*before, hit, *after]


def _needs(hit: Hit, ranked: Ranked) -> tuple[str, str]:
    """The ids of the neighbours that it needs: a short reply its question, and a question its answer."""
    is_short = count_tokens(hit.text[:400]) <= _SHORT_REPLY_TOKENS
    asks = hit.text.rstrip().endswith(cues.QUESTION_ENDINGS)
    return (ranked.is_reply and is_short and ranked.previous) or "", (asks and ranked.next) or ""


def _is_other_side(neighbour: Message, hit: Hit) -> bool:
    return (neighbour.role, neighbour.name) != (hit.role, hit.name)


def _fitted(groups: Iterable[tuple[Hit, list[Hit]]], query: str, tokens: int) -> list[Hit]:
    """The hits that fit, then their neighbours, with every line cut to the part that matches."""
    groups, chosen = list(groups), dict[str, Hit]()
    hits = [(hit, _HIT_TOKENS) for hit, _ in groups]
    # The best hits' neighbours are worth more than the last hits.
    neighbours = [[(line, _NEIGHBOUR_TOKENS) for line in lines] for _, lines in groups]
    order = chain(hits[:_BEST], *neighbours[:_BEST], hits[_BEST:], *neighbours[_BEST:])
    for line, most in order:
        if line.id not in chosen and (short := _cut(line, query, min(most, tokens // 2))).text:
            size = count_tokens(note_of(short).line())
            if size <= tokens:
                chosen[line.id] = short
                tokens -= size
    kept = dict.fromkeys(line.id for hit, lines in groups if hit.id in chosen for line in lines if line.id in chosen)
    return [chosen[key] for key in kept]


def _cut(hit: Hit, query: str, tokens: int) -> Hit:
    text = matching_part(hit.text, query, tokens)
    return hit if text is hit.text else replace(hit, text=text)
