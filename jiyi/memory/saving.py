"""Writing a turn to the store: one transaction for the question, and one for the answer with its trace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from jiyi.memory import archive, client_history, review, traces
from jiyi.memory.client_history import Place
from jiyi.memory.context import Context, Material
from jiyi.memory.facts import expiry
from jiyi.memory.facts.statements import read_statements
from jiyi.memory.forgetting import tombstones
from jiyi.memory.forgetting.erasure import reworded
from jiyi.memory.question import Question
from jiyi.memory.summary import Writer
from jiyi.records import Message
from jiyi.store import Session, UserRows
from jiyi.store.pending import Pending
from jiyi.text.once import reading_once


@dataclass(frozen=True, slots=True)
class Answered:
    """All that saving an answer needs, so that it can also be done long after the turn."""

    question: Question
    place: Place | None
    exchange: int
    """The id of the row by which a client's history finds the question again, or 0."""
    replies: Sequence[Message]
    """Masked. A turn that failed has none."""
    trace: dict[str, Any]
    shown: tuple[Material, Context] | None
    """What the model was shown of the memory."""
    asked: Sequence[Pending]
    """What the answer asks a yes for."""
    writer: Writer | None
    as_sent: Sequence[Message] = ()
    """The last reply as the client got it, and will send it back."""
    tombstone: str | None = None
    """Text that must not be stored if it comes back."""

    @property
    def characters(self) -> int:
        earlier = (message for whole in self.place.unheard for message in whole) if self.place else ()
        return sum(len(message.text) for message in (*earlier, self.question.message, *self.replies))


@dataclass(frozen=True, slots=True)
class Opened:
    """A saved question, and what its transaction saw, so that later steps need not look."""

    question: Question
    exchange: int
    """The id of the row by which a client's history finds it again, or 0."""
    waiting: Sequence[Pending]
    """The session's calls that wait for a yes, or have had it."""
    has_open_plan: bool


def save_question(question: Question, place: Place | None) -> Opened:
    """Store the message with the facts that it states, after whatever is new in a client's history."""
    learn = question.states_facts and question.handle.settings.uses_rules(question.mode)
    with reading_once(question.readings):  # Before the transaction, which holds up other writers.
        slots = [stated.key for stated in read_statements(question.message.text)] if learn else []

    def ahead(rows: UserRows) -> None:
        rows.sessions.find(question.session)
        rows.messages.last_rounds(question.session, 1)
        rows.pending_calls.in_session(question.session)
        rows.plans.has_open()
        rows.messages.reserve(1)
        rows.exchanges.reserve(1 if place and place.may_branch else 0)
        rows.facts.expect(slots)

    def write(rows: UserRows) -> Opened:
        if place:
            client_history.store_unheard(rows, place, question)
        waiting, has_open_plan = rows.pending_calls.in_session(question.session), rows.plans.has_open()
        confirms = bool(question.approves) and question.consent is not None
        session = rows.sessions.find(question.session) if place else None  # Until the next write, it costs no trip.
        message = archive.open_round(rows, question.session, question.message, question.masker, learn, confirms)
        exchange = client_history.record(rows, place, session, message) if place else 0
        return Opened(replace(question, message=message), exchange, waiting, has_open_plan)

    with reading_once(question.readings):
        opened = question.handle.store.write_retrying(write, durable=False, ahead=ahead)
    question.handle.services.changed(question.handle.owner, is_question=True)
    return opened


def save_history(question: Question, place: Place | None) -> None:
    """Store what is new in a client's history, ahead of the question."""
    if place and place.unheard and question.is_to_be_saved:
        question.handle.services.unsaved.save(question.handle.owner)
        question.handle.store.write_retrying(lambda rows: client_history.store_unheard(rows, place, question))


def save_answer(answered: Answered) -> None:
    """Store the replies and the trace together, and start a summary or a review if one is due."""
    question = answered.question
    handle = question.handle
    reviewer = review.Reviewer.of(handle, answered.writer, with_facts=question.mode != "agent")

    def ahead(rows: UserRows) -> None:
        rows.sessions.find(question.session)
        rows.messages.round_of(question.message)
        if not (answered.place and answered.place.asked):  # Else some of them are stored already.
            rows.messages.reserve(len(answered.replies))
        review.read_ahead(rows)

    write = partial(_write_answer, answered=answered, reviewer=reviewer)
    is_due = handle.store.write_retrying(write, create=False, durable=False, ahead=ahead)
    handle.services.changed(handle.owner)
    review.after_saving(handle, question.session, reviewer, is_due=is_due)


def save_late(answered: Answered) -> Question:
    """Save a turn that was answered while the store was down. Another process may have forgotten something since."""
    question, place, exchange = answered.question, answered.place, answered.exchange
    if place and not question.is_saved:  # Its place could only be guessed while the rounds before it were not stored.
        place = client_history.find_again(question.handle, place)
        if place.repeats_forgotten:
            return question
        question = client_history.go_on_at(place, question)
    said = [replace(question.message, at=question.at), *answered.replies]
    redact = question.handle.store.read_retrying(lambda rows: tombstones.forgotten_since(rows, question.session, said))
    if redact is None:
        return question
    if redact.values:
        message, *replies = reworded([question.message, *answered.replies], redact, redact, redact(said[0].text))
        question = replace(question, message=message)
        answered = replace(answered, replies=replies, trace={**redact.within(answered.trace), "steps": []})
    if not question.is_saved:
        opened = save_question(question, place)
        question, exchange = opened.question, opened.exchange
    save_answer(replace(answered, question=question, place=place, exchange=exchange))
    return question


def _write_answer(rows: UserRows, answered: Answered, reviewer: review.Reviewer | None) -> bool:
    """Return whether a summary or a review is due."""
    question, place, replies = answered.question, answered.place, answered.replies
    if not (session := rows.sessions.find(question.session)):
        return False
    if place and replies:
        client_history.record_answer(rows, place, question, answered.exchange, answered.as_sent)
        replies = client_history.unstored(rows, place, session, replies)
    replies, trace = _without_forgotten(rows, session, answered, replies)
    if answered.tombstone:
        rows.tombstones.add([answered.tombstone], question.message.at)
    if not (whole := archive.stored_round(rows, question.message)):
        return False
    is_due = bool(replies) and review.is_due(rows, session, reviewer)  # What is read ahead lasts until the next write.
    stored = archive.close_round(rows, session, whole, replies, bool(place and place.asked))
    if replies and answered.asked:
        rows.pending_calls.mark_asked(list(answered.asked))
    now, lifetimes = question.handle.now(), question.handle.lifetimes
    if answered.shown:
        material, context = answered.shown
        if len(context.recalled) > len(trace["recalled"]):
            trace = {**trace, "recalled": traces.named(context.recalled)}
        ids = {*context.standing, *(hit.id for hit in context.recalled)}
        ids |= {fact.id for hit in context.recalled for fact in material.facts.taken_from(hit.id)}
        in_sight = filter(None, map(material.facts.current.get, ids))
        for fact in expiry.used(in_sight, context.recalled, stored, replies[-1], lifetimes, now) if replies else ():
            rows.facts.update(fact, used_at=now)
        if material.facts.lapsed:
            expiry.retire_lapsed(rows, lifetimes, now, material.facts.lapsed)
    rows.traces.add(session, stored.id, now, trace)
    return is_due


def _without_forgotten(
    rows: UserRows, session: Session, answered: Answered, replies: Sequence[Message]
) -> tuple[Sequence[Message], dict[str, Any]]:
    """The replies and the trace, less what the model was shown and the user has had forgotten since."""
    if answered.shown and rows.epoch != answered.shown[0].epoch:
        redact = tombstones.lost_since(answered.shown[1], answered.question.message, rows, session)
        if redact.values:
            return reworded(replies, redact, redact), {**redact.within(answered.trace), "steps": []}
    return replies, answered.trace
