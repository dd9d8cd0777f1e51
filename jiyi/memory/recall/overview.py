"""Recall for a question about all of a period: "What did we discuss in March?", "Sum up our project".

It names no subject to search for. So it gets all that was said, if that fits, and else summaries and a sample.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, time, timedelta
from typing import TypeVar

from jiyi.memory.facts.known import Known
from jiyi.memory.notes import Note, Tally
from jiyi.memory.recall import Recall, cues, hit_of
from jiyi.memory.recall.fitting import ALWAYS, Room, all_fit, fitted, whole_history
from jiyi.records import Hit
from jiyi.store import Session, UserRows
from jiyi.text import dates, fold
from jiyi.text.redaction import is_blank
from jiyi.text.tokens import count_tokens, cut
from jiyi.text.words import terms

T = TypeVar("T")
Span = tuple[datetime, datetime]

_LONGEST = 200  # characters of such a question
_MOST_LISTED, _MOST_READ = 2000, 300  # messages
_LINE_TOKENS = 80
_MOST_SUMMARIES = 8
_GOLDEN_RATIO = 0.618034
_CUES = cues.RESUMING, cues.PERHAPS_RESUMING, cues.TALK, cues.OVERVIEW, cues.OF_OVERVIEW, cues.OF_TALK


def span_asked(query: str, now: datetime, *, has_window: bool) -> Span | None:
    """The time that such a question is about. None for any other."""
    folded = fold(query[: _LONGEST + 1])
    if len(folded) > _LONGEST:
        return None
    resumes = cues.may_resume(folded)
    talks, sums_up = cues.holds(cues.TALK, folded), cues.holds(cues.OVERVIEW, folded) and cues.holds(cues.OURS, folded)
    if not (resumes or talks or sums_up):
        return None
    periods = dates.periods(folded, now.date())
    if terms(cues.without(_CUES, dates.without_dates(folded, periods))):
        return None
    if not periods:
        looks_back = talks and cues.holds(cues.WHAT, folded) and cues.holds(cues.ASKS["past"], folded)
        is_of_one_session = resumes or (has_window and cues.holds(cues.THIS_TALK, folded))
        return ALWAYS if (sums_up or looks_back) and not is_of_one_session else None
    first, last = periods[0].first, periods[0].last
    if periods[0].any_year and first > now.date():  # Nothing has been said in the future.
        first, last = first - timedelta(365), last - timedelta(365)
    return datetime.combine(first, time.min, now.tzinfo), datetime.combine(last, time.max, now.tzinfo)


def overview(
    recall: Recall, rows: UserRows, span: Span, room: Room, *, facts: Known, session: str | None, shown: Collection[str]
) -> tuple[list[Note], list[Hit]]:
    """Summaries of other sessions than `session`, and lines. Each summary has a line from its session with it."""
    if span == ALWAYS and (lines := whole_history(recall, rows, room, facts, shown)):
        return [], lines
    said = rows.messages.said_between(*span, _MOST_LISTED)
    ids = _spread({id: number for id, number in said.items() if id not in shown})
    read = rows.messages.in_order(ids[:_MOST_READ])
    lines = [
        hit_of(one, 0.0, facts) for one in read if not (is_blank(one.text) or cues.is_small_talk(fold(one.text[:100])))
    ]
    if len(ids) <= _MOST_READ and all_fit(lines, room.whole, rows.zone):
        return [], lines
    summed = _summed_up(rows, Counter(said.values()), session)
    firsts = {line.session: line for line in reversed(lines) if line.session in summed}
    tally, notes = Tally(), dict[str, Note]()
    for name, line in firsts.items():
        text = cut(summed[name or ""].summary, room.wide // 3 // len(firsts))
        if tally.add(note := Note("summary", text, line.at.astimezone(rows.zone).date()), room.wide // 2):
            notes[line.id] = note
    sample = ((line, _LINE_TOKENS) for line in (*firsts.values(), *lines))
    chosen = fitted(sample, "", room.wide - sum(count_tokens(note.line()) for note in notes.values()), rows.zone)
    return [notes[id] for id in said if id in notes and id in chosen], list(chosen.values())


def _spread(sessions: Mapping[str, int]) -> list[str]:
    """The ids, in an order of which any start is spread evenly over the sessions, and over each of those."""
    within: dict[int, list[str]] = {}
    for id, number in sessions.items():
        within.setdefault(number, []).append(id)
    turns = {id: turn for ids in _scattered(list(within.values())) for turn, id in enumerate(_scattered(ids))}
    return sorted(turns, key=turns.__getitem__)


def _scattered(items: Sequence[T]) -> list[T]:
    return [items[at] for at in sorted(range(len(items)), key=lambda at: at * _GOLDEN_RATIO % 1)]


def _summed_up(rows: UserRows, rounds: Mapping[int, int], asking: str | None) -> dict[str, Session]:
    """By name, the longest sessions that have a summary and lie mostly in the period, in which they have `rounds`."""
    found = [one for one in rows.sessions.all() if one.summary and 2 * rounds.get(one.id, 0) > one.rounds]
    found.sort(key=lambda one: -one.rounds)
    return {one.name: one for one in found[:_MOST_SUMMARIES] if one.name and one.name != asking}
