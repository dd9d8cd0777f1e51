"""Deciding what to recall for a turn: which hits are worth their tokens, and what they need to make sense."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from typing import Self

from jiyi.memory.facts.known import Known
from jiyi.memory.notes import note_of
from jiyi.memory.recall import Among, Found, Recall, cues, hit_of
from jiyi.memory.recall.cues import DENIALS
from jiyi.memory.recall.ranking import Ranked
from jiyi.records import Hit, Message
from jiyi.store import UserRows
from jiyi.text import fold, sentences
from jiyi.text.redaction import is_blank
from jiyi.text.tokens import count_tokens, cut
from jiyi.text.words import terms

# Comparing the texts of hits, and cutting a long one to the part that matters.

_COMPARED_CHARACTERS = 2000
_SAME_SHARE = 0.8
_PART, _PART_STEP = 300, 250  # characters; a long sentence is read in overlapping parts


@dataclass(frozen=True, slots=True)
class Wording:
    """Who said which words, in order, whatever the case, script or punctuation."""

    speaker: str | None
    words: list[str]
    distinct: set[str]

    @classmethod
    def of(cls, text: str, speaker: str | None = None) -> Self:
        words = cues.WORD.findall(fold(text[:_COMPARED_CHARACTERS]))
        return cls(speaker, words, set(words))

    def repeats(self, other: Self) -> bool:
        """Whether it is `other` again, or most of it. One new word, such as a number or a "not", may be the point."""
        if self.speaker != other.speaker or not self.words or not other.distinct.issuperset(self.distinct):
            return False
        if len(self.words) < _SAME_SHARE * len(other.words):
            return False
        remaining = iter(other.words)
        return all(word in remaining for word in self.words) and self._denials() == other._denials()

    def _denials(self) -> int:
        return sum(word in DENIALS for word in self.words)


def matching_part(text: str, query: str, tokens: int) -> str:
    """The sentence that shares most with the query, with as many of those after it, then before it, as fit."""
    if count_tokens(text) <= tokens:
        return text
    wanted = set(terms(query[:_COMPARED_CHARACTERS]))
    parts = [each[start : start + _PART] for each in sentences(text) for start in range(0, len(each), _PART_STEP)]
    if not parts:
        return ""
    shared = [wanted.intersection(terms(part)) for part in parts]
    holders = Counter(term for each in shared for term in each)  # a word that is everywhere points nowhere
    best = max(range(len(parts)), key=lambda place: sum(1 / holders[term] for term in shared[place]))
    first, last, room = best, best, tokens - count_tokens(parts[best])
    while last + 1 < len(parts) and (size := count_tokens(parts[last + 1]) + 1) <= room:
        last, room = last + 1, room - size
    while first and (size := count_tokens(parts[first - 1]) + 1) <= room:
        first, room = first - 1, room - size
    return cut(" ".join(parts[first : last + 1]), tokens)


# Choosing the hits.

THRESHOLD = 0.2
"""The relevance that a hit needs."""

_CANDIDATES = 12
_MOST, _BEST = 10, 4
_MOST_PAST = 4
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
    facts: Known,
    window: Sequence[Message],
    shown: Collection[str],
    first: Sequence[Hit] = (),
    is_answered: bool = False,
    least: float = THRESHOLD,
) -> list[Hit]:
    """The best hits that fit in `tokens`. `shown` holds the ids of what the prompt has anyway.

    The lines in `first` were chosen otherwise. They get up to two thirds of the room, and stand in the order said.
    If the query `is_answered` by them, nothing is searched for.
    """
    each = min(max(tokens * 2 // 3 // max(len(first), 1), _NEIGHBOUR_TOKENS // 2), _HIT_TOKENS)
    lead = _fitted(((line, [line]) for line in first), query, tokens * 2 // 3, each)
    lead.sort(key=lambda line: (line.at, int(line.id[1:])))
    if is_answered or cues.is_small_talk(fold(query[:100])):
        return lead
    tokens, shown = tokens - sum(map(_size, lead)), {*shown, *(line.id for line in lead)}
    found: dict[str, tuple[Hit, Ranked]] = {}
    queries = list(_readings(query, window))
    looks_back = len(facts) > len(facts.current) and cues.looks_back(fold(query[:200]))
    among: Among = "past too" if looks_back else "current"
    hidden = {id for id in shown if not facts.replaced_by(id)} if looks_back else shown
    for text in queries:
        hits = recall.find(rows, text, _CANDIDATES, now=now, facts=facts, among=among, exclude=hidden, least=least)
        for pair in hits:
            if pair[0].id not in found or pair[0].score > found[pair[0].id][0].score:
                found[pair[0].id] = pair
    if not found:
        return lead
    best = sorted((pair for pair in found.values() if not is_blank(pair[0].text)), key=lambda pair: -pair[0].score)
    fresh = _without_repeats(
        _with_history(best, facts, shown) if looks_back else best,
        query,
        [message.text for message in window if message.id in shown],
    )
    return lead + _fitted(_with_neighbours(rows, fresh, shown, facts), " ".join(queries), tokens)


def _readings(query: str, window: Sequence[Message]) -> Iterator[str]:
    """The query; and if it leans on the turn before it, the query with each side of that turn."""
    yield query
    if window and cues.is_follow_up(fold(query[:200])):
        last = {message.role: message.text for message in window if message.text}
        for role in ("user", "assistant"):
            if role in last:
                yield f"{query} {last[role][:_EARLIER_CHARACTERS]}"


def _with_history(found: Found, facts: Known, standing: Collection[str]) -> Found:
    """In the place of a fact that the prompt holds anyway, what it replaced: "Where did I work before?"

    A past fact adds nothing beside the message that stated it, and many would crowd the messages out.
    """
    messages, past, kept = {hit.id for hit, _ in found if hit.kind == "message"}, set[str](), Found()
    for hit, ranked in found:
        earlier = [hit_of(fact, hit.score, facts) for fact in facts.replaced_by(hit.id) if hit.id in facts.current]
        for line in (*([] if hit.id in standing else [hit]), *earlier):
            if fact := facts.past.get(line.id):
                if fact.source in messages or fact.id in past or len(past) == _MOST_PAST:
                    continue
                past.add(fact.id)
            kept.append((line, ranked))
    return kept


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


def _with_neighbours(
    rows: UserRows, found: Found, shown: Collection[str], facts: Known
) -> Iterator[tuple[Hit, list[Hit]]]:
    """Each hit, and the lines that it needs with it in the order said."""
    wanted = {hit.id: _needs(hit, ranked) for hit, ranked in found}
    stored = rows.messages.get(key for keys in wanted.values() for key in keys if key and key not in shown)
    for hit, _ in found:
        before, after = (
            [hit_of(stored[key], hit.score, facts)] if key in stored and _is_other_side(stored[key], hit) else []
            for key in wanted[hit.id]
        )
        # A job that comes up again brings what was learnt from it.
        learnt = (one for one in facts.taken_from(hit.id) if one.kind == "lesson" and not one.until)
        yield hit, [*before, hit, *after, *(hit_of(one, hit.score, facts) for one in learnt if one.id not in shown)]


def _needs(hit: Hit, ranked: Ranked) -> tuple[str, str]:
    """The ids of the neighbours that it needs: a short reply its question, and a question its answer."""
    is_short = count_tokens(hit.text[:400]) <= _SHORT_REPLY_TOKENS
    asks = hit.text.rstrip().endswith(cues.QUESTION_ENDINGS)
    return (ranked.is_reply and is_short and ranked.previous) or "", (asks and ranked.next) or ""


def _is_other_side(neighbour: Message, hit: Hit) -> bool:
    return (neighbour.role, neighbour.name) != (hit.role, hit.name)


def _fitted(groups: Iterable[tuple[Hit, list[Hit]]], query: str, tokens: int, each: int = _HIT_TOKENS) -> list[Hit]:
    """The hits that fit, then their neighbours, with every line cut to the part that matches."""
    groups, chosen = list(groups), dict[str, Hit]()
    hits = [(hit, each) for hit, _ in groups]
    # The best hits' neighbours are worth more than the last hits.
    neighbours = [[(line, _NEIGHBOUR_TOKENS) for line in lines] for _, lines in groups]
    order = chain(hits[:_BEST], *neighbours[:_BEST], hits[_BEST:], *neighbours[_BEST:])
    for line, most in order:
        if line.id not in chosen and (short := _cut(line, query, min(most, tokens // 2))).text:
            size = _size(short)
            if size <= tokens:
                chosen[line.id] = short
                tokens -= size
    kept = dict.fromkeys(line.id for hit, lines in groups if hit.id in chosen for line in lines if line.id in chosen)
    return [chosen[key] for key in kept]


def _size(line: Hit) -> int:
    return count_tokens(note_of(line).line())


def _cut(hit: Hit, query: str, tokens: int) -> Hit:
    text = matching_part(hit.text, query, tokens)
    return hit if text is hit.text else replace(hit, text=text)
