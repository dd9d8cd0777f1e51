"""Deciding what to recall for a turn: which hits are worth their tokens, and what they need to make sense."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo
from functools import partial
from itertools import chain
from typing import NamedTuple, Self

from jiyi.memory.facts.known import Known
from jiyi.memory.notes import note_of
from jiyi.memory.recall import Among, Found, Recall, Subject, cues, hit_of, odds, worth
from jiyi.memory.recall.cues import DENIALS
from jiyi.memory.recall.excerpts import matching_part
from jiyi.memory.recall.fitting import Room, all_fit, fitted, says_something, whole_history
from jiyi.memory.recall.later_word import later_words
from jiyi.memory.recall.ranking import Ranked
from jiyi.memory.recall.ranking.matching import Query
from jiyi.records import Hit, Message
from jiyi.store import UserRows
from jiyi.text import fold, sentences
from jiyi.text.mentions import is_question
from jiyi.text.own_words import split_words
from jiyi.text.redaction import is_blank
from jiyi.text.tokens import count_tokens
from jiyi.text.words import terms

# Comparing the texts of hits.

_COMPARED_CHARACTERS = 2000
_SAME_SHARE = 0.8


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


# Choosing the hits.

THRESHOLD = 0.2
"""The relevance that a hit needs."""

_PRICE = 1 / 31_000
"""The `worth` that a hit needs for each of its tokens.

So a question with one clear answer gets fewer lines than one that many messages fit about equally. After a change to
the ranker, set this so that `jiyi bench recall` gives locomo's prompts about 1,900 tokens.
"""
_SURE, _LIKELY = 0.8, 0.6
"""The relevance that the best hit needs for a whole history, and the same if a summary or a list is asked for.

Equal hits alone prove nothing: an unrelated question has no clear answer either.
"""

_CANDIDATES, _WIDE_CANDIDATES = 12, 100
_MOST, _BEST = 10, 4
_MOST_PAST = 4
_LENIENCE = 0.5  # of the relevance that a hit needs, once the question is surely about all of something
_EQUAL = 0.6  # the odds of a hit that an answer may as well rest on as on the best
_MANY = 4  # such hits
_FOLLOWED = 2  # such hits whose later word is looked for. Each look costs a fifth of a search.
_LEADING_TOKENS, _HIT_TOKENS, _CROWDED_TOKENS, _NEIGHBOUR_TOKENS = 400, 200, 130, 80
_LINE_TOKENS, _SHORT_LINE = 14, 40  # around a text, and with it
_SPREAD = 0.3  # the power by which a session's further hits give way
_EARLIER_CHARACTERS = 200
_SHORT_REPLY_TOKENS = 30


class Weight(NamedTuple):
    """A hit's `odds` and `worth`."""

    odds: float
    worth: float


def recalled(
    recall: Recall,
    rows: UserRows,
    query: str,
    room: Room,
    *,
    now: datetime,
    facts: Known,
    window: Sequence[Message],
    shown: Collection[str],
    first: Sequence[Hit] = (),
    is_answered: bool = False,
    least: float = THRESHOLD,
) -> list[Hit]:
    """The hits that are worth their tokens, the best first. `shown` holds the ids of what the prompt has anyway.

    The lines in `first` were chosen otherwise. They get up to two thirds of the usual room, and stand in the order
    said. If the query `is_answered` by them, nothing is searched for.
    """
    each = min(max(room.usual * 2 // 3 // max(len(first), 1), _NEIGHBOUR_TOKENS // 2), _HIT_TOKENS)
    lead = in_order_said(fitted(((line, each) for line in first), query, room.usual * 2 // 3, now.tzinfo).values())
    folded = fold(query[:_COMPARED_CHARACTERS])
    if is_answered or cues.is_small_talk(folded):
        return lead
    room, shown = room.less(tokens_of(lead)), {*shown, *(line.id for line in lead)}
    queries = list(_readings(query, window))
    search = partial(_search, recall, rows, queries, now=now, facts=facts, shown=shown, least=least)
    is_open = cues.asks(folded) and _has_subject(queries[-1])
    counts = is_open and _counts(folded)
    # A question about ticket 4417 is not about all tickets, however alike they are.
    numbers = _numbers(query, now) if is_open and not counts else set()
    found, weights = search(is_open=is_open and not numbers)
    if numbers and (is_open := sum(numbers.issubset(terms(hit.text)) for hit, _ in found) >= _MOST):
        found, weights = search(is_open=True)
    if not found or found[0][0].score <= least:
        # "What happened to my old car?" shares no word with "the Fiesta is scrap", and no standing fact is past.
        is_worth_reading = is_open and room.spare and facts.past and cues.asks_how_it_was(folded)
        return lead + (whole_history(recall, rows, room, facts, shown) if is_worth_reading else [])
    in_window = [message.text for message in window if message.id in shown]
    by_day_in = now.tzinfo if counts else None
    fresh = _without_repeats(_worth_their_tokens(found, weights) if is_open else found, query, in_window, by_day_in)
    equals = [hit for hit, _ in fresh if weights[hit.id].odds >= _EQUAL and hit.score > least]
    # "Summarize this: ..." is about the pasted text, whatever that has in common with the history.
    gathers = counts and any(map(_tells, equals)) and not split_words(query).has_pasted
    sums_up = gathers and cues.holds(cues.OVERVIEW, folded)
    is_sure = is_open and found[0][0].score >= (_LIKELY if sums_up else _SURE)
    says_all = sums_up or (gathers and len(equals) > 1)
    wants_all = is_sure and (says_all or len(equals) >= _MANY)
    fresh = fresh if wants_all else [pair for pair in fresh if pair[0].score > least]
    if not (fresh := _spread(fresh, weights) if is_open else fresh[:_MOST]):
        return lead
    query, groups = " ".join(queries), list(_with_neighbours(rows, fresh, shown, facts))
    passages = {ranked.id: ranked.passage for _, ranked in fresh}
    if wants_all and room.spare:
        left = room if says_all else replace(room, spare=room.wide - room.usual)
        if history := _whole(recall, rows, groups, passages, query, left, facts, shown):
            return lead + history
    leading = [fresh[0][0], *(hit for hit, _ in fresh[1:_BEST] if weights[hit.id].odds >= _EQUAL)]
    later = later_words(recall, rows, leading[: _FOLLOWED if is_open else 1], query, facts=facts, shown=shown)
    return lead + _fitted(groups, leading, later, passages, query, room.wide if is_open else room.usual, rows)


def in_order_said(lines: Iterable[Hit]) -> list[Hit]:
    return sorted(lines, key=lambda line: (line.at, line.kind == "fact", int(line.id[1:])))


def tokens_of(lines: Iterable[Hit]) -> int:
    """With each written in full, which is the most that they can take."""
    return sum(count_tokens(note_of(line).line()) for line in lines)


def _search(
    recall: Recall,
    rows: UserRows,
    queries: Sequence[str],
    *,
    now: datetime,
    facts: Known,
    shown: Collection[str],
    least: float,
    is_open: bool,
) -> tuple[Found, dict[str, Weight]]:
    """The hits for any of the readings of a query, the best first, and their weights by id."""
    looks_back = len(facts) > len(facts.current) and cues.looks_back(fold(queries[0][:200]))
    among: Among = "past too" if looks_back else "current"
    hidden = {id for id in shown if not facts.replaced_by(id)} if looks_back else shown
    found, weights = dict[str, tuple[Hit, Ranked]](), dict[str, Weight]()
    for text in queries:
        hits = recall.find(
            rows,
            text,
            _WIDE_CANDIDATES if is_open else _CANDIDATES,
            now=now,
            facts=facts,
            among=among,
            exclude=hidden,
            least=least * _LENIENCE if is_open else least,
            least_worth=_PRICE * _SHORT_LINE,
            subject=_subject(text) if is_open else None,
        )
        ranks = [ranked for _, ranked in hits]
        for (hit, ranked), weight in zip(hits, map(Weight, odds(ranks), worth(ranks)), strict=True):
            weights[hit.id] = max(weight, weights.get(hit.id, weight))
            if hit.id not in found or hit.score > found[hit.id][0].score:
                found[hit.id] = hit, ranked
    best = sorted((pair for pair in found.values() if not is_blank(pair[0].text)), key=lambda pair: -pair[0].score)
    best = _with_history(best, facts, shown) if looks_back else best
    return best, {hit.id: weights[ranked.id] for hit, ranked in best}


def _has_subject(query: str) -> bool:
    """A greeting such as "Hey, what's up?" has none, though many messages are like it."""
    return bool(terms(cues.without([cues.SMALL_TALK], fold(query[:200]))))


def _numbers(query: str, now: datetime) -> set[str]:
    """The terms of its numbers and codes. A date is none."""
    if not any(map(str.isdigit, query[:_COMPARED_CHARACTERS])):
        return set()
    asked = Query.read(query, now)
    return {term for group in (*asked.codes, *asked.names) for term in group if any(map(str.isdigit, term))}


def _subject(query: str) -> Subject | None:
    """Most of its words, and at least two. If the user wants their own things counted or listed, half will do."""
    folded = fold(query[:200])
    rest = cues.without((cues.ASKS["amount"], cues.OVERVIEW), folded)
    wants_own = rest != folded and cues.holds(cues.ASKS["self"], folded)
    words = {term for term in terms(cues.without([cues.OF_TALK], rest) if wants_own else rest) if len(term) > 1}
    return (words, (len(words) + 1) // 2 if wants_own else max(len(words) // 2 + 1, 2)) if words else None


def _worth_their_tokens(found: Found, weights: Mapping[str, Weight]) -> Found:
    """Those that a remark would get too, and any others that are."""
    sizes = (min(count_tokens(hit.text[:1000]), _CROWDED_TOKENS) + _LINE_TOKENS for hit, _ in found[_MOST:])
    later = zip(found[_MOST:], sizes, strict=True)
    return found[:_MOST] + [pair for pair, size in later if weights[pair[0].id].worth >= _PRICE * size]


def _counts(folded: str) -> bool:
    return cues.holds(cues.ASKS["amount"], folded) or cues.holds(cues.OVERVIEW, folded)


def _tells(hit: Hit) -> bool:
    """Whether the user told something in it. A subject that they have only asked about is no part of their story."""
    return hit.role != "assistant" and not all(map(is_question, sentences(hit.text[:_COMPARED_CHARACTERS])))


def _spread(found: Found, weights: Mapping[str, Weight]) -> Found:
    """Past the best few, a session's first hit goes before another's tenth, in case they do not all fit."""
    taken, left = Counter[str | None](), dict[str, float]()
    for hit, _ in found:
        taken[hit.session or hit.id] += 1
        left[hit.id] = weights[hit.id].worth / taken[hit.session or hit.id] ** _SPREAD
    return found[:_BEST] + sorted(found[_BEST:], key=lambda pair: -left[pair[0].id])


def _whole(
    recall: Recall,
    rows: UserRows,
    groups: Sequence[tuple[Hit, list[Hit]]],
    passages: Mapping[str, int | None],
    query: str,
    room: Room,
    facts: Known,
    shown: Collection[str],
) -> list[Hit]:
    """A whole history, with the hits in it first. Nothing if it does not fit."""
    hits = {line.id: line for _, lines in groups for line in lines}
    room = room.less(tokens_of(hit for hit in hits.values() if hit.kind == "fact"))
    if not (history := {line.id: line for line in whole_history(recall, rows, room, facts, shown)}):
        return []
    # The user's side alone lacks the answers, and the question may be about those.
    best = (line for _, lines in groups[:_BEST] for line in lines if line.kind == "message" and says_something(line))
    lacking = [(line, _HIT_TOKENS) for line in best if line.id not in history]
    answers = fitted(lacking, query, room.wide, rows.zone, passages)
    if answers and not all_fit((*history.values(), *answers.values()), room.whole, rows.zone):
        return []
    first = {
        id: answers.get(id, hit) for id, hit in hits.items() if hit.kind == "fact" or id in history or id in answers
    }
    return [*first.values(), *(line for id, line in history.items() if id not in first)]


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


def _without_repeats(found: Found, query: str, shown: Sequence[str], by_day_in: tzinfo | None) -> Found:
    """Leave out a hit that says what a better one, the query or the window says.

    To a question that counts, the same words on another day are another occasion. It gives the zone of those days.
    """
    days, fresh = defaultdict[date | None, list[Wording]](list), Found()
    asked = Wording.of(query).words
    for hit, ranked in found:
        if hit.text in shown and not by_day_in:
            continue
        seen = days[hit.at.astimezone(by_day_in).date() if by_day_in else None]
        wording = Wording.of(hit.text, hit.name)
        if wording.words != asked and not any(map(wording.repeats, seen)):
            seen.append(wording)
            fresh.append((hit, ranked))
    return fresh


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


def _fitted(
    groups: Sequence[tuple[Hit, list[Hit]]],
    leading: Sequence[Hit],
    later: Mapping[str, tuple[Hit, str]],
    passages: Mapping[str, int | None],
    query: str,
    tokens: int,
    rows: UserRows,
) -> list[Hit]:
    """The hits that fit, then their neighbours, with every line cut to the part that matches."""
    each = min(max(tokens // max(len(groups), 1), _CROWDED_TOKENS), _HIT_TOKENS)
    sizes = {hit.id: max(min(_LEADING_TOKENS, tokens // 4), _HIT_TOKENS) for hit in leading}
    hits = [(hit, sizes.get(hit.id, _HIT_TOKENS if place < _BEST else each)) for place, (hit, _) in enumerate(groups)]
    changes = {
        id: replace(line, text=matching_part(line.text, f"{query} {subject}", _HIT_TOKENS))
        for id, (line, subject) in later.items()
    }
    # A hit without its later word may mislead, and the best hits' neighbours are worth more than the last hits.
    best = ([hit, (changes[hit[0].id], _HIT_TOKENS)] if hit[0].id in changes else [hit] for hit in hits[:_BEST])
    neighbours = [[(line, _NEIGHBOUR_TOKENS) for line in lines] for _, lines in groups]
    order = chain(*best, *neighbours[:_BEST], hits[_BEST:], *neighbours[_BEST:_MOST])
    chosen = fitted(order, query, tokens, rows.zone, passages)
    ids = (line.id for hit, lines in groups if hit.id in chosen for line in (*lines, changes.get(hit.id, hit)))
    return [chosen[id] for id in dict.fromkeys(ids) if id in chosen]
