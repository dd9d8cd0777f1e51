"""Taking an erasure out of every row. Whatever else comes to keep a user's text in the store is erased here."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from jiyi.memory import summary
from jiyi.memory.facts import tombstone_of
from jiyi.memory.forgetting import tombstones
from jiyi.memory.forgetting.erasure import Erasure
from jiyi.memory.forgetting.undoing import Undoing
from jiyi.records import Message
from jiyi.store import Session, UserRows
from jiyi.store.messages import message_number
from jiyi.store.pending import ERASURE, Pending
from jiyi.store.plans import PlanRow
from jiyi.text import mentions
from jiyi.text.redaction import Redactor, blanked, is_blank
from jiyi.text.words import terms


@dataclass(frozen=True, slots=True)
class Outcome:
    redact: Redactor
    """Blanks the values that went."""
    texts: Set[str]
    """What the messages that went whole said."""
    reworded: Mapping[str, str]
    """The new text of each message that was blanked in part, by its old one."""
    sessions: Set[str]
    """The names of the sessions that went whole."""
    everything: bool


# The sweep.

_TELLING = 20
"""Characters. A shorter answer, such as "OK.", will be given again to other questions."""


def changes_nothing(rows: UserRows, erasure: Erasure) -> bool:
    if erasure.facts or erasure.touched or erasure.selection.undone or (erasure.selection.everything and rows.id):
        return False
    echoes = erasure.echoes
    return not (
        any(session.name in erasure.sessions or echoes.finds(session.summary) for session in rows.sessions.all())
        or any(_title_left(rows, session, erasure, ()) != session.title for session in rows.sessions.all())
        or any(erasure.values(one.name) != one.name for one in rows.imports.latest())
        or any(_holds([call.args, call.result], echoes) for call in rows.pending_calls.all())
        or any(_holds(_texts(plan), echoes) for plan in rows.plans.all())
        or any(echoes.finds(trace.details) for trace in rows.transfers.traces())
    )


def carry_out(rows: UserRows, erasure: Erasure, now: datetime) -> None:
    for _, after in erasure.rewordings:
        rows.messages.reword(after)
    rows.messages.delete(erasure.messages)
    rows.facts.delete(erasure.facts)
    for fact in rows.facts.all(history=True):
        if fact.id in erasure.new_sources:
            again = erasure.new_sources[fact.id]
            rows.facts.update(fact, source=again and message_number(again.id))
    rows.traces.delete_for(erasure.rounds)
    rows.traces.reword(erasure.echoes.within)
    _mend_sessions(rows, erasure)
    # These go whole: with a blank in it neither could run, and a plan's results may name the value in other words.
    rows.pending_calls.delete([call for call in rows.pending_calls.all() if _is_stale(call, erasure)])
    rows.plans.delete([plan.id for plan in rows.plans.all() if _is_touched(plan, erasure)])
    _mend_imports(rows, erasure)
    if isinstance(erasure, Undoing):
        erasure.leave_no_mark(rows)
    elif not erasure.selection.before:
        _mend_titles(rows, erasure)
        said = [before.text for before, after in erasure.rewordings if before.text != after.text]
        said += (one.text for one in erasure.messages.values() if one.role == "user" or len(one.text) >= _TELLING)
        rows.tombstones.add([*said, *map(tombstone_of, erasure.facts.values()), *tombstones.tombstones(erasure)], now)
    if erasure.selection.everything:
        rows.forget_name()
    rows.new_epoch()


def outcome_of(erasure: Erasure) -> Outcome:
    return Outcome(
        redact=erasure.values,
        texts={message.text for message in erasure.messages.values() if message.text.strip()},
        reworded={before.text: after.text for before, after in erasure.rewordings if before.text != after.text},
        sessions=erasure.sessions,
        everything=erasure.selection.everything,
    )


def _mend_sessions(rows: UserRows, erasure: Erasure) -> None:
    """A model's summary may retell erased words in its own. Unless it repeats the value, it is made of extracts."""
    first_touched: dict[str, int] = {}
    for message in erasure.touched:
        first_touched[message.session] = min(message.round, first_touched.get(message.session, message.round))
    for session in rows.sessions.all():
        if session.name in erasure.sessions:
            rows.sessions.forget(session)
            continue
        text = erasure.echoes(session.summary)
        is_covered = first_touched.get(session.name or "", session.summarised + 1) <= session.summarised
        may_retell = erasure.messages or erasure.selection.clauses or erasure.values.finds(text)
        if is_covered and (text == session.summary or may_retell):
            text = summary.of_extracts(rows, session)
        if text != session.summary:
            rows.sessions.update(session, summary=text)


def _mend_titles(rows: UserRows, erasure: Erasure) -> None:
    touched = defaultdict(list)
    for message in erasure.touched:
        touched[message.session].append(message)
    for session in rows.sessions.all():
        if (title := _title_left(rows, session, erasure, touched[session.name or ""])) != session.title:
            rows.sessions.update(session, title=title)


def _title_left(rows: UserRows, session: Session, erasure: Erasure, touched: Sequence[Message]) -> str | None:
    """A title loses what went, and the words that its session has lost. A word that the session still has, stays."""
    if not (title := session.title):
        return None
    spans = list(erasure.echoes.spans(title))
    if touched:
        was_said = _holder(message.text for message in touched)
        words = (word for word in mentions.wording(title) | mentions.particulars(title) if " " not in word)
        spans += Redactor([*erasure.values.values, *filter(was_said, words)]).spans(title)
    if not spans:
        return title
    is_left = _holder(text for _, text in rows.pages.spoken(session.id))
    title = blanked(title, (span for span in spans if not is_left(title[slice(*span)])))
    return None if is_blank(title) else title


def _holder(texts: Iterable[str]) -> Callable[[str], bool]:
    """A test of whether the texts have a word: "beaches" may stand in them as "beach"."""
    whole = "\n".join(texts)
    stems = set(terms(whole))
    return lambda word: (
        Redactor([word]).finds(whole) or (word.isascii() and word.isalpha() and not stems.isdisjoint(terms(word)))
    )


def _mend_imports(rows: UserRows, erasure: Erasure) -> None:
    """A file's name is no sentence, so it loses a value in any sense."""
    chosen = erasure.selection
    for one in rows.imports.latest():
        if chosen.everything or (chosen.before and one.updated_at < chosen.before):
            rows.imports.delete(one.id)
        elif (name := erasure.values(one.name)) != one.name:
            rows.imports.update(one.id, name=name)


def _is_stale(call: Pending, erasure: Erasure) -> bool:
    """An erasure that waits was shown from a memory that has changed since."""
    if erasure.selection.everything or call.name == ERASURE or f"m{call.message_id}" in erasure.rounds:
        return True
    return _holds([call.args, call.result], erasure.echoes)


def _is_touched(plan: PlanRow, erasure: Erasure) -> bool:
    if erasure.selection.everything or plan.session is None or plan.session in erasure.sessions:
        return True
    made_from = plan.body["messages"]
    return any(id in erasure.rounds or id in erasure.messages for id in made_from) or _holds(
        _texts(plan), erasure.echoes
    )


def _texts(plan: PlanRow) -> list[Any]:
    goal = plan.body["goal"]
    texts = [*(value for name, value in goal.items() if name != "missing"), *([*m.values()] for m in goal["missing"])]
    return [*texts, *([step["id"], step["title"], step["args"], step["result"]] for step in plan.body["steps"])]


def _holds(data: list[Any], redact: Redactor) -> bool:
    return bool(redact.throughout(data) != data)
