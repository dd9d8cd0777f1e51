"""Memory's one use of a model: every few rounds of a user's, one call for missed facts and a session's summary."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from jiyi.errors import ModelError, PromptTooLongError
from jiyi.memory import summary, window
from jiyi.memory.facts import model_facts
from jiyi.memory.services import Handle, Services
from jiyi.memory.summary import EVERY, Batch, Writer
from jiyi.records import Fact, Message
from jiyi.store import Session, UserRows, UserStore
from jiyi.store.reviews import Review
from jiyi.text import clean
from jiyi.text.catalogue import Phrase
from jiyi.text.prompts import prompt
from jiyi.text.tokens import cut

_CLAIM = timedelta(minutes=5)
_MOST_MESSAGES = 24
_KNOWN_FACTS = 30


@dataclass(frozen=True, slots=True)
class _Work:
    epoch: int
    review: Review
    last: int
    said: Sequence[Message]
    known: Sequence[Fact]
    batch: Batch | None


def is_due(rows: UserRows, session: Session, writer: Writer | None) -> bool:
    return summary.is_due(session) if writer is None else _has_enough_after(rows, rows.reviews.get().paid_to)


def _has_enough_after(rows: UserRows, message: int) -> bool:
    return len(rows.reviews.questions(message, EVERY)) == EVERY


def schedule(handle: Handle, name: str, writer: Writer | None, *, with_facts: bool) -> None:
    services, store = handle.services, handle.store

    def job() -> None:
        summary.shrink_backlog(store, name)
        if writer is None:
            summary.catch_up(store, name)
        while writer and _review(services, store, name, writer, with_facts):
            pass

    services.summaries.submit((store.owner, name if writer is None else None), job)


def _review(services: Services, store: UserStore, name: str, writer: Writer, with_facts: bool) -> bool:
    """Make one call, if one is due, and return whether another is. After a failure the next covers the same rounds."""
    if not (work := _claim(store, name, services.now, with_facts)):
        return False
    try:
        reply = model_facts.read_reply(clean(_ask(writer, work)), wants_summary=bool(work.batch))
    except Exception:
        _release(store, work.review)
        raise
    if reply is None:
        # Such a reply is paid for. The first is tried again at once; after that, only as often as calls are due.
        paid_to = work.last if work.review.useless else work.review.paid_to
        _release(store, replace(work.review, paid_to=paid_to, useless=work.review.useless + 1))
        raise ModelError(Phrase("The model's reply was empty, or not in the form that was asked for."))
    masker = services.masker()
    with store.write(create=False, durable=False) as rows:
        if rows.epoch != work.epoch:  # Something has been forgotten, and the reply may hold it.
            rows.reviews.put(replace(work.review, paid_to=work.last))
            return False
        if work.batch:
            summary.save(rows, work.batch, reply.summary and masker.text(reply.summary))
        model_facts.apply(rows, reply.facts, work.said, work.known)
        rows.reviews.put(Review(work.last, work.last))
        is_due_again = _has_enough_after(rows, work.last)
    services.changed(store.owner)
    return is_due_again


def _claim(store: UserStore, name: str, clock: Callable[[], datetime], with_facts: bool) -> _Work | None:
    with store.write(create=False, durable=False) as rows:
        review, now = rows.reviews.get(), clock()
        # A claim further ahead than any could be was made before the clock went back.
        if now < (review.claimed_until or now) <= now + 2 * _CLAIM:
            return None
        unread = rows.reviews.questions(review.read_to, _MOST_MESSAGES)
        unpaid = sum(number > review.paid_to for number in unread)
        if unpaid < EVERY or not (session := rows.sessions.find(name)):
            return None
        due = sorted(filter(summary.is_due, rows.sessions.all()[:_MOST_MESSAGES]), key=lambda one: one.id != session.id)
        batch = next(filter(None, (summary.next_batch(rows, one) for one in due[::-1] if _is_live(one, review))), None)
        # Waiting a round or two lets one call do both.
        soon = session.summarised + EVERY - session.rounds <= window.ROUNDS - unpaid and unpaid < window.ROUNDS
        if not batch and (soon or not with_facts):
            return None
        said = rows.messages.get(f"m{number}" for number in unread if with_facts)
        known = rows.facts.all()[-_KNOWN_FACTS:] if with_facts else []
        rows.reviews.put(replace(review, claimed_until=now + _CLAIM))
        in_order = [said[f"m{number}"] for number in unread if said]
        return _Work(rows.epoch, replace(review, claimed_until=None), unread[-1], in_order, known, batch)


def _is_live(session: Session, review: Review) -> bool:
    """Whether it was spoken in since the last call. Another's summary waits until it is."""
    return session.last_message > review.read_to


def _release(store: UserStore, review: Review) -> None:
    with store.write(create=False, durable=False) as rows:
        rows.reviews.put(review)


def _ask(writer: Writer, work: _Work) -> str:
    """A model whose context is too small is given less. If that is too much still, it has nothing to say."""
    for tokens in (summary.CALL_TOKENS, summary.CALL_TOKENS // 4):
        with suppress(PromptTooLongError):
            return writer(prompt("review"), _question(work, tokens))
    return ""


def _question(work: _Work, tokens: int) -> str:
    batch = work.batch
    data = summary.as_data(batch.session.summary, batch.messages, tokens) if batch else {}
    shown = {message.id for message in batch.messages} if batch else set()
    if others := [message for message in work.said if message.id not in shown and message.text]:
        entries = (summary.as_entry(message, max(tokens // 2 // len(others), 20)) for message in others)
        data["user_also_said"] = [entry if "speaker" in entry else entry["user"] for entry in entries]
    if work.known:
        data["known_facts"] = {fact.id: cut(fact.text, 30) for fact in work.known[-(tokens // 60) :]}
    return json.dumps(data, ensure_ascii=False)
