"""Cutting a long hit to the parts that bear on a query."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from jiyi.memory.recall import cues
from jiyi.memory.recall.embeddings.cutting import passages_of
from jiyi.text import fold, sentences
from jiyi.text.tokens import CUT_MARK, count_tokens, cut
from jiyi.text.words import terms

_QUERY_CHARACTERS = 2000
_PART_BYTES = 240  # a longer sentence is read in parts
_RIVAL = 0.4  # of the best part's worth, which another needs to be shown too
_ANSWERING = 1.5  # what a part gains by holding a number or a time, if one is asked for
_NEAREST = 0.3  # of the best part's worth, what one gains by lying in the nearest passage
_ANSWERS = {"amount": "amount", "when": "time"}
_MARK = count_tokens(CUT_MARK)


def matching_part(text: str, query: str, tokens: int, passage: int | None = None) -> str:
    """The sentences that share most with the query, each with the one after it, and as much around the best as fits.

    An answer often follows the sentence that names its subject, and a text may come back to a subject to correct it.
    Those in the `passage` that is nearest the query in meaning count for more, and need share no word with it.
    """
    if count_tokens(text) <= tokens:
        return text
    parts = list(_parts(text))
    worth = _worth(parts, query[:_QUERY_CHARACTERS])
    if passage is not None:
        gain = _NEAREST * (max(worth, default=0) or 1)
        worth = [each + gain * is_in for each, is_in in zip(worth, _in_passage(text, parts, passage), strict=True)]
    if not any(worth):
        return cut(text.strip(), tokens)
    least = _RIVAL * max(worth)
    best, *rivals = sorted((at for at in range(len(parts)) if worth[at] >= least), key=lambda at: -worth[at])
    kept, room = {best}, tokens - count_tokens(parts[best])

    def take(places: Iterable[int], spared: int = 0) -> None:
        nonlocal room
        for at in places:
            if at < len(parts) and at not in kept:
                size = count_tokens(parts[at]) + (0 if {at - 1, at + 1} & kept else _MARK)
                if size > room - spared:
                    return
                kept.add(at)
                room -= size

    take([best + 1])
    for rival in rivals:
        take([rival, rival + 1], tokens // 4)  # The best may be the heading of a list.
    take(range(best, len(parts)))
    take(range(best, -1, -1))
    runs = (
        "".join(parts[at] for at in run) for is_kept, run in groupby(range(len(parts)), kept.__contains__) if is_kept
    )
    return cut(CUT_MARK.join(run.strip() for run in runs), tokens)


def _parts(text: str) -> Iterator[str]:
    """Its sentences, each with the space before it, so that neighbours join as they were written."""
    start = 0
    for sentence in sentences(text):
        end = text.index(sentence, start) + len(sentence)
        step = _PART_BYTES if sentence.isascii() else _PART_BYTES // 3
        while end - start > step * 3 // 2:
            gap = max(text.rfind(mark, start + step // 2, start + step) for mark in " ，、")
            stop = gap + 1 if gap > 0 else start + step
            yield text[start:stop]
            start = stop
        yield text[start:end]
        start = end


def _in_passage(text: str, parts: Sequence[str], passage: int) -> list[bool]:
    """Whether the middle of each part lies in it."""
    sizes = [len(each) for each in passages_of(text)]
    start, end = sum(sizes[:passage]), sum(sizes[: passage + 1])
    return [start <= (first + last) / 2 < end for first, last in pairwise(accumulate(map(len, parts), initial=0))]


def _worth(parts: Sequence[str], query: str) -> list[float]:
    wanted, folded = set(terms(query)), fold(query)
    shared = [wanted and wanted.intersection(terms(part)) for part in parts]
    holders = Counter(term for each in shared for term in each)  # A word that is everywhere points nowhere.
    sought = [cues.SAYS[says] for asks, says in _ANSWERS.items() if cues.holds(cues.ASKS[asks], folded)]
    return [
        sum(1 / holders[term] for term in sorted(each))
        * (_ANSWERING if each and any(cues.holds(cue, fold(part)) for cue in sought) else 1)
        for part, each in zip(parts, shared, strict=True)
    ]
