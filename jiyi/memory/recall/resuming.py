"""Recall for a question about where the talk had got to: "Where did we leave off?"

Its words match nothing that it asks for. So it gets a session's summary and end.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from jiyi.memory import summary
from jiyi.memory.archive import is_spoken, standing
from jiyi.memory.facts.known import Known
from jiyi.memory.notes import Note
from jiyi.memory.recall import Recall, cues, hit_of
from jiyi.records import Hit, Message
from jiyi.store import Session, UserRows
from jiyi.store.messages import message_number
from jiyi.text import dates, fold
from jiyi.text.words import overlap, terms

_LONGEST = 200  # characters of such a question
_END = 3  # rounds
_EARLIER = 24  # rounds that a summary does not cover yet
_NAMED = 0.6
_MOST_PASSED = 3  # sessions
_CUES = cues.RESUMING, cues.PERHAPS_RESUMING, cues.TALK, cues.OF_TALK


@dataclass(frozen=True, slots=True)
class Resumed:
    lines: Sequence[Hit] = ()
    """The most needed first."""
    summary: Note | None = None
    is_whole: bool = False
    """The question asks for nothing else."""


def resumed(
    recall: Recall,
    rows: UserRows,
    query: str,
    *,
    now: datetime,
    facts: Known,
    session: str | None,
    shown: Collection[str],
) -> Resumed:
    """What answers such a question. For any other, nothing."""
    folded = fold(query[: _LONGEST + 1])
    if len(folded) > _LONGEST or not cues.may_resume(folded):
        return Resumed()
    subject = cues.without(_CUES, dates.without_dates(folded, dates.periods(folded, now.date())))
    name = _session_about(recall, rows, subject, now, facts, shown) if terms(subject) else None
    if terms(subject) and not (name or cues.holds(cues.RESUMING, folded)):  # 写一个进度条 asks for a progress bar.
        return Resumed()
    found = rows.sessions.find(name) if name else _last_session(rows, session, now)
    if not found:
        return Resumed()
    text, end = _summary_and_end(rows, found)
    lines = [hit_of(one, 1.0, facts) for one in reversed(end) if one.text and one.id not in shown]
    if not (text and end) or found.name == session:  # The prompt holds its own session's.
        return Resumed(lines, is_whole=not terms(subject))
    return Resumed(lines, Note("summary", text, end[-1].at.astimezone(now.tzinfo).date()), not terms(subject))


def _last_session(rows: UserRows, asking: str | None, now: datetime) -> Session | None:
    """The last that held more than a greeting or this very question. An import stores old ones late, so times count."""
    own = rows.sessions.find(asking) if asking else None
    for _ in range(_MOST_PASSED):
        if not ((name := rows.messages.last_session(now, own)) and (session := rows.sessions.find(name))):
            break
        messages = rows.messages.rounds(session, 1, _END + 1)
        said = (fold(one.text[:_LONGEST]) for one in messages if one.role == "user")
        if session.rounds > _END or any(terms(cues.without((*_CUES, cues.SMALL_TALK), text)) for text in said):
            return session
        now = messages[0].at - timedelta(microseconds=1)
    return None


def _session_about(
    recall: Recall, rows: UserRows, subject: str, now: datetime, facts: Known, shown: Collection[str]
) -> str | None:
    """The last in which the subject was named."""
    hits = [hit for hit, _ in recall.find(rows, subject, 30, now=now, facts=facts, exclude=shown)]
    sources = rows.messages.get(fact.source for hit in hits if (fact := facts.current.get(hit.id)) and fact.source)
    naming = [
        sources.get(facts.current[hit.id].source or "") if hit.kind == "fact" else hit
        for hit in hits
        if overlap(subject, hit.text) >= _NAMED
    ]
    last = max(filter(None, naming), key=lambda one: (one.at, message_number(one.id)), default=None)
    return last.session if last else None


def _summary_and_end(rows: UserRows, session: Session) -> tuple[str, list[Message]]:
    first = min(max(session.summarised, session.rounds - _EARLIER), session.rounds - _END) + 1
    messages = [one for one in standing(rows.messages.rounds(session, first, session.rounds)) if is_spoken(one)]
    end = [one for one in messages if one.round > session.rounds - _END]
    earlier = [one for one in messages if session.summarised < one.round <= session.rounds - _END]
    return "\n".join(filter(None, [session.summary, summary.extend("", earlier, summary.TOKENS // 3)])), end
