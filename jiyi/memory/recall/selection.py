"""Which hits are worth their tokens in a prompt."""

from collections.abc import Sequence
from dataclasses import replace

from jiyi.language.text import fold, sentences
from jiyi.language.tokens import count_tokens, cut
from jiyi.language.words import terms
from jiyi.memory.notes import note_of
from jiyi.records import Hit

CANDIDATES = 12
_MOST = 8
_HIT_TOKENS = 200
_SHARE_OF_BEST = 0.35


def select(hits: Sequence[Hit], query: str, tokens: int) -> list[Hit]:
    """The best hits that fit, with no repeats, and each cut to the part that matches."""
    seen, fresh = {fold(query).strip()}, []
    for hit in hits:
        if (text := fold(hit.text).strip()) not in seen:
            seen.add(text)
            fresh.append(hit)
    chosen: list[Hit] = []
    for hit in fresh[:_MOST]:
        if hit.score >= fresh[0].score * _SHARE_OF_BEST:
            short = replace(hit, text=matching_part(hit.text, query, min(_HIT_TOKENS, tokens // 2)))
            if short.text and (size := count_tokens(note_of(short).line())) <= tokens:
                chosen.append(short)
                tokens -= size
    return chosen


def matching_part(text: str, query: str, tokens: int) -> str:
    """The sentence that shares most with the query, and as many of those after it as fit."""
    if count_tokens(text) <= tokens:
        return text
    wanted = set(terms(query[:2000]))
    parts = [sentence[start : start + 300] for sentence in sentences(text) for start in range(0, len(sentence), 250)]
    first = max(range(len(parts)), key=lambda i: len(wanted.intersection(terms(parts[i]))))
    part = parts[first]
    for following in parts[first + 1 :]:
        if count_tokens(f"{part} {following}") > tokens:
            break
        part += f" {following}"
    return cut(part, tokens)
