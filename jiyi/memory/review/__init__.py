"""Memory's one use of a model: a call that brings a user's facts, and a session's summary, up to date.

One is due every few rounds, and when the user has gone quiet. What is unread is kept in the store.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from math import ceil

from jiyi.errors import ModelError
from jiyi.memory import summary, traces, window
from jiyi.memory.facts.model_facts import Exchange, Judge
from jiyi.memory.review import requests
from jiyi.memory.review.replies import Findings, read_reply
from jiyi.memory.review.requests import Request
from jiyi.memory.services import Handle
from jiyi.memory.summary import EVERY, Batch, Writer
from jiyi.records import Fact, Message
from jiyi.store import Session, UserRows
from jiyi.store.reviews import Review, Unread
from jiyi.text import clean
from jiyi.text.catalogue import Phrase
from jiyi.text.once import reading_once

PER_CALL = 12
"""The most messages of the user's that one call reads."""

_CLAIM = timedelta(minutes=5)
_FIRST_BACKLOG = 24
_MOST_UNREAD = 1_000_000
_MOST_OWED = 4 * PER_CALL
_USELESS = Phrase("The model's reply was empty, or not in the form that was asked for.")


@dataclass(frozen=True, slots=True)
class Reviewer:
    """The model that reviews one user's messages."""

    handle: Handle
    writer: Writer
    with_facts: bool = True

    @classmethod
    def of(cls, handle: Handle, writer: Writer | None = None, *, with_facts: bool = True) -> "Reviewer | None":
        """The `writer` that a turn has brought, or else the memory's own model."""
        writer = writer or handle.services.writer
        return cls(handle, writer, with_facts) if writer else None


# When a call is due.


def is_due(rows: UserRows, session: Session, reviewer: Reviewer | None, added: int = 1) -> bool:
    """Ask it in the transaction that has `added` so many of the user's messages. With no model, a summary may be."""
    if reviewer is None:
        return summary.is_due(session)
    _progress(rows, added)
    unpaid = rows.reviews.unpaid(EVERY)
    return len(unpaid) == EVERY or _has_pause(unpaid, reviewer.handle)


def read_ahead(rows: UserRows, unpaid: int = EVERY) -> None:
    """The review and so many unpaid messages. By default, what `is_due` reads."""
    rows.reviews.get()
    rows.reviews.unpaid(unpaid)


def after_saving(handle: Handle, name: str, reviewer: Reviewer | None, *, is_due: bool) -> None:
    """Start the work that is due, and have the rest done once the user has gone quiet."""
    services, store = handle.services, handle.store

    def job() -> None:
        summary.shrink_backlog(store, name)
        if reviewer is None:
            summary.catch_up(store, name)
        while reviewer and _call(reviewer):
            pass

    if is_due:
        services.summaries.submit((store.owner, None if reviewer else name), job)
    if reviewer and reviewer.with_facts:
        services.quiet.restart(store.owner, lambda: catch_up(reviewer))


def catch_up(reviewer: Reviewer) -> None:
    """Have the model read what a user said before they went quiet."""
    while _call(reviewer, is_quiet=True):
        pass


def _progress(rows: UserRows, added: int = 0) -> Review:
    """A user who had no model until now may have years of talk. Only the latest is read unasked."""
    if (review := rows.reviews.get()) is None:
        older = rows.reviews.last_question(but=_FIRST_BACKLOG + added)
        rows.reviews.hold_back(up_to=older)
        rows.reviews.put(review := Review(older, older))
    return review


def _has_pause(unread: Sequence[Unread], handle: Handle) -> bool:
    """Whether the user went quiet after one of these. No process may have been there to notice."""
    quiet = handle.services.quiet.length
    return any(later.at - earlier.at >= quiet for earlier, later in pairwise(unread))


# One call.


@dataclass(frozen=True, slots=True)
class _Work:
    epoch: int
    review: Review
    numbers: Sequence[int]
    batch: Batch | None


def _call(reviewer: Reviewer, *, is_quiet: bool = False) -> bool:
    """Make one if one is due, and return whether it was. After a failure the next covers the same rounds."""
    if not (work := _claim(reviewer, is_quiet)):
        return False
    review, last = work.review, work.numbers[-1]
    try:
        is_done = _review(reviewer, work.epoch, work.numbers, work.batch, Review(last, max(last, review.paid_to)))
    except _UselessError:
        # Such a reply is paid for. The first is tried again at once; after that, only as often as calls are due.
        _put(reviewer, _after_useless(reviewer, review) if review.useless else replace(review, useless=1))
        raise
    except Exception:
        _put(reviewer, review)
        raise
    if not is_done:  # Something has been forgotten, and the reply may hold it.
        _put(reviewer, replace(review, paid_to=last))
    return is_done


class _UselessError(ModelError):
    pass


def _after_useless(reviewer: Reviewer, review: Review) -> Review:
    """Rounds of which the model keeps making nothing are held back, so that they do not hold up all after them."""
    with reviewer.handle.store.write(create=False, durable=False) as rows:
        unread, read_to = rows.reviews.unread(review.read_to, PER_CALL + 1), review.read_to
        if len(unread) > PER_CALL:
            rows.reviews.hold_back(after=read_to, up_to=(read_to := unread[EVERY - 1].number))
        return Review(read_to, rows.reviews.last_question(), review.useless + 1)


def _put(reviewer: Reviewer, review: Review) -> None:
    with reviewer.handle.store.write(create=False, durable=False) as rows:
        rows.reviews.put(review)


def _claim(reviewer: Reviewer, is_quiet: bool) -> _Work | None:
    handle = reviewer.handle
    with handle.store.write(create=False, durable=False, ahead=lambda rows: read_ahead(rows, _MOST_OWED)) as rows:
        review, now = rows.reviews.get(), handle.now()
        # A claim further ahead than any could be was made before the clock went back.
        if review is None or now < (review.claimed_until or now) <= now + 2 * _CLAIM:
            return None
        if not (unpaid := rows.reviews.unpaid(_MOST_OWED)):
            return None
        # Another process may have heard from the user since this one did.
        is_quiet = is_quiet and not now - handle.services.quiet.length < unpaid[-1].at <= now
        is_owed = reviewer.with_facts and (is_quiet or _has_pause(unpaid, handle))
        if len(unpaid) < EVERY and not is_owed:
            return None
        unread = unpaid if review.read_to == review.paid_to else rows.reviews.unread(review.read_to, PER_CALL)
        numbers = [one.number for one in unread[:PER_CALL]]
        said = rows.messages.get(f"m{number}" for number in numbers).values()
        sessions = rows.sessions.named(dict.fromkeys(message.session for message in said))
        batch = next(filter(None, (summary.next_batch(rows, one) for one in sessions if summary.is_due(one))), None)
        # Waiting a round or two lets one call do both.
        left = min(one.summarised + EVERY - one.rounds for one in sessions)
        is_soon = left <= window.ROUNDS - len(unpaid) and len(unpaid) < window.ROUNDS
        if not (batch or is_owed or (reviewer.with_facts and not is_soon)):
            if not reviewer.with_facts and len(numbers) == PER_CALL:  # They will never be read for facts.
                rows.reviews.put(Review(numbers[EVERY - 1], max(numbers[EVERY - 1], review.paid_to)))
            return None
        rows.reviews.put(replace(review, claimed_until=now + _CLAIM))
        return _Work(rows.epoch, replace(review, claimed_until=None), numbers, batch)


@reading_once()
def _review(reviewer: Reviewer, epoch: int, numbers: Sequence[int], batch: Batch | None, then: Review | None) -> bool:
    """Have the model read these messages, and store what it finds. False if that had to be thrown away."""
    handle = reviewer.handle

    def ahead(rows: UserRows) -> None:
        rows.messages.get(f"m{number}" for number in numbers)
        handle.services.recall.read_ahead(rows)

    def read(rows: UserRows) -> Request:
        now = handle.now()
        exchanges = requests.exchanges_of(rows, numbers, now.tzinfo) if reviewer.with_facts else []
        return _request(handle, rows, exchanges, batch, now)

    request = handle.store.read_retrying(read, ahead=ahead)
    is_worth_asking = batch or any(map(_may_tell, request.exchanges))
    found = _ask(reviewer, request, f"m{numbers[-1]}") if is_worth_asking else Findings("", [])

    def its_session(rows: UserRows) -> object:
        return batch and rows.sessions.find(batch.session.name or "")

    with handle.store.write(create=False, durable=False, ahead=its_session) as rows:
        if rows.epoch != epoch:
            return False
        _keep(handle, rows, request, found)
        if batch:
            summary.save(rows, batch, found.summary and handle.services.masker().text(found.summary))
        if then:
            rows.reviews.put(then)
        else:
            rows.reviews.release(numbers)
    handle.services.changed(handle.owner)
    return True


def _request(handle: Handle, rows: UserRows, exchanges: list[Exchange], batch: Batch | None, now: datetime) -> Request:
    known = requests.related(rows, handle.services.recall, handle.known(rows), exchanges, now) if exchanges else []
    return Request(
        exchanges, known, batch.session.summary if batch else "", batch.messages if batch else (), now.tzinfo
    )


def _may_tell(exchange: Exchange) -> bool:
    """A "yes" tells something only after a question."""
    is_asked = exchange.asked.rstrip().endswith(("?", "？"))
    return is_asked or bool(exchange.calls) or not exchange.is_small_talk


def _ask(reviewer: Reviewer, request: Request, message_id: str) -> Findings:
    """The call is traced with the last message that it read."""
    handle, started = reviewer.handle, time.perf_counter()
    reply = requests.ask(reviewer.writer, handle.settings, request)
    if isinstance(reply, summary.Written):
        with handle.store.write(create=False, durable=False, ahead=lambda rows: rows.traces.last(message_id)) as rows:
            step = traces.add_background_call(rows, message_id, reply, started, handle.now())
        handle.services.traced({"steps": [step]})
    if (found := read_reply(clean(reply), wants_summary=bool(request.to_summarise))) is None:
        raise _UselessError(_USELESS)
    return found


def _keep(handle: Handle, rows: UserRows, request: Request, found: Findings) -> None:
    masker = handle.services.masker()
    proposals = [replace(proposal, fact=masker.text(proposal.fact)) for proposal in found.facts]
    Judge(rows, request.exchanges, request.known).apply(proposals)


# Calls that are asked for.


def calls_needed(handle: Handle) -> int:
    """The most that `review_all` would make. Small talk needs none."""
    with handle.read() as rows:
        return ceil(sum(rows.reviews.counts((rows.reviews.get() or Review()).read_to)) / PER_CALL)


def review_all(reviewer: Reviewer) -> int:
    """Have the model read all that it has not, imports too, in the order said. Return the number of calls."""
    store, calls = reviewer.handle.store, 0

    def counted(instructions: str, data: str) -> str:
        nonlocal calls
        calls += 1
        return reviewer.writer(instructions, data)

    with store.write(create=False) as rows:
        if not (last := rows.reviews.last_question()):
            return 0
        unread = [one.number for one in rows.reviews.unread(_progress(rows).read_to, _MOST_UNREAD)]
        rows.reviews.hold_back(after=_progress(rows).read_to)
    try:
        while True:
            with store.read() as rows:
                epoch, numbers = rows.epoch, [one.number for one in rows.reviews.held_back(PER_CALL)]
            if not numbers:
                break
            _review(replace(reviewer, writer=counted), epoch, numbers, None, None)
    except BaseException:
        with store.write(create=False) as rows:  # These are still to be read unasked.
            rows.reviews.release(unread)
        raise
    with store.write(create=False) as rows:
        review = _progress(rows)
        rows.reviews.put(replace(review, read_to=max(last, review.read_to), paid_to=max(last, review.paid_to)))
    return calls


def check_remembered(reviewer: Reviewer, fact: Fact) -> None:
    """Have the model say which facts a remembered one makes untrue. Several that come together take one call."""
    handle, waiting = reviewer.handle, reviewer.handle.services.remembered
    waiting.setdefault(handle.owner, []).append(fact.id)

    def job() -> None:
        ids = waiting.pop(handle.owner, [])
        for start in range(0, len(ids), PER_CALL):
            _check(reviewer, ids[start : start + PER_CALL])

    handle.services.summaries.submit((handle.owner, "remembered", None), job)


def _check(reviewer: Reviewer, ids: list[str]) -> None:
    handle = reviewer.handle
    with handle.store.read() as rows:
        epoch, now, known = rows.epoch, handle.now(), handle.known(rows)
        given = [known.current[id] for id in dict.fromkeys(ids) if id in known.current]
        if not given or len(known.current) < 2:
            return
        said = [Message("user", one.text, (one.said_at or now).astimezone(now.tzinfo), id=one.id) for one in given]
        request = _request(handle, rows, [Exchange(one, shown=[one]) for one in said], None, now)
        request = replace(request, known=[fact for fact in request.known if fact is not given[-1]])
        last = f"m{rows.reviews.last_question()}"
    found = _ask(reviewer, request, last)
    with handle.store.write(create=False, durable=False) as rows:
        if rows.epoch == epoch:
            Judge(rows, request.exchanges, request.known).give_way(found.facts, given)
    handle.services.changed(handle.owner)
