"""Forgetting: choosing what goes, taking it out of every row, and then out of the caches, files and free pages."""

import logging
from collections.abc import Callable

from jiyi.errors import StoreError
from jiyi.memory.files.scrubbing import Erased
from jiyi.memory.forgetting.erasure import Erasure
from jiyi.memory.forgetting.selection import Holdings, Selection
from jiyi.memory.forgetting.sweep import Outcome, carry_out, changes_nothing, outcome_of
from jiyi.memory.forgetting.undoing import Undoing
from jiyi.memory.services import Handle, Services
from jiyi.store import Owner, UserRows
from jiyi.store.database import retried
from jiyi.store.redis import windows
from jiyi.text.catalogue import Phrase, joined

log = logging.getLogger("jiyi")


__all__ = ["Holdings", "Selection", "are_owed", "clear_redis", "erase", "finish", "forget", "work_out"]

Choose = Callable[[Holdings], Selection]


def work_out(handle: Handle, choose: Choose) -> Erasure:
    """What `forget` would erase."""
    _catch_up(handle)
    return handle.store.read_retrying(lambda rows: _erasure(rows, choose))


def forget(handle: Handle, choose: Choose) -> Erasure:
    """Erase what `choose` selects, and what goes with it."""
    erasure = erase(handle, choose)
    clear_redis(handle.services)
    return erasure


@retried
def erase(handle: Handle, choose: Choose, scrub: bool = True) -> Erasure:
    """The same, but the caller is to `clear_redis`. Without `scrub`, it also scrubs the database's files."""
    services, store = handle.services, handle.store
    _catch_up(handle)
    if scrub:
        _finish_earlier(services)
    with store.read() as rows:  # Reading a whole archive takes time, and other users' writes must not wait for it.
        erasure, state = _erasure(rows, choose), _state(rows)
        is_empty = changes_nothing(rows, erasure)
    if not is_empty:
        with store.write(create=False) as rows:
            erasure = erasure if _state(rows) == state else _erasure(rows, choose)
            carry_out(rows, erasure, services.now())
            _owe(services, rows, outcome_of(erasure))
        services.recall.drop(rows.id)
    else:
        _forget_in_files(services, store.owner, outcome_of(erasure))
    if services.windows:  # Even with nothing left to erase: this may be a second try, from another process.
        services.windows.owe(store.owner, rows.epoch)
    finish(services, scrub=scrub)
    if not is_empty:
        services.recall.changed(store.owner)
    return erasure


def _catch_up(handle: Handle) -> None:
    """What is to be forgotten may not have reached the store yet."""
    handle.services.files.import_edits()
    handle.services.unsaved.save(handle.owner)


def _erasure(rows: UserRows, choose: Choose) -> Erasure:
    held = Holdings(rows)
    chosen = choose(held)
    return (Undoing if chosen.undone else Erasure)(held, chosen)


def _state(rows: UserRows) -> object:
    """What an erasure rests on. A user's `version` would also rise with each vector and summary."""
    return rows.epoch, rows.facts.all(history=True), [session.last_message for session in rows.sessions.all()]


# What an erasure leaves outside the rows: the JSON files with their copies, and bytes in the database's files.
# What is owed is noted before the rows are committed, so whichever process comes next can finish it.


def _owe(services: Services, rows: UserRows, outcome: Outcome) -> None:
    """Call it last in the erasure's transaction, after `new_epoch`. If it raises, the erasure must not be committed."""
    services.database.owe_scrub()
    services.files.owe(_erased(rows.owner, outcome, rows.epoch))


def _forget_in_files(services: Services, owner: Owner, outcome: Outcome) -> None:
    """For an erasure that changes no row. A file may still hold what the store never took in."""
    services.files.forget(_erased(owner, outcome, 0))


def finish(services: Services, *, scrub: bool = True) -> None:
    """Do all that any committed erasure owes, or raise and leave it owed. With nothing owed, nothing is written.

    Call it outside any transaction. Without `scrub` the database's bytes stay owed, for one call after many erasures.
    """
    try:
        services.files.forget()
    finally:
        if scrub:
            services.database.scrub()


def clear_redis(services: Services) -> None:
    """Drop Redis's copies of the rounds of those who have had something erased, or raise and leave that owed."""
    try:
        if services.windows:
            services.windows.drop_owed()
    except StoreError as error:
        left = Phrase(
            "It is erased from the store, but Redis may still hold a copy of recent rounds. That copy is never used,"
            " and expires within {minutes} minutes.",
            minutes=windows.MINUTES,
        )
        raise StoreError(joined(left, error)) from None


def _finish_earlier(services: Services) -> None:
    """`finish` what earlier erasures owe, before a new one, which their failure must not prevent."""
    try:
        finish(services)
    except StoreError as error:
        log.warning(joined(Phrase("An earlier erasure is still unfinished."), error))


def are_owed(services: Services) -> bool:
    return services.database.is_scrub_owed() or services.files.are_owed()


def _erased(owner: Owner, outcome: Outcome, epoch: int) -> Erased:
    return Erased(owner, outcome.sessions, outcome.texts, outcome.redact, outcome.everything, outcome.reworded, epoch)
