"""Forgetting: choosing what goes, taking it out of every row, and then out of the caches, files and free pages."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from jiyi.memory.forgetting import leftovers
from jiyi.memory.forgetting.erasure import Erasure
from jiyi.memory.forgetting.selection import Holdings, Selection
from jiyi.memory.forgetting.sweep import carry_out, changes_nothing, outcome_of
from jiyi.store import UserRows, UserStore
from jiyi.store.database import retried

if TYPE_CHECKING:
    from jiyi.memory.services import Services

__all__ = ["Holdings", "Selection", "forget", "work_out"]

Choose = Callable[[Holdings], Selection]


def work_out(services: "Services", store: UserStore, choose: Choose) -> Erasure:
    """What `forget` would erase."""
    _catch_up(services, store)
    return store.look(lambda rows: _erasure(rows, choose))


@retried
def forget(services: "Services", store: UserStore, choose: Choose, scrub: bool = True) -> Erasure:
    """Erase what `choose` selects, and what goes with it. Without `scrub`, the caller scrubs the database's files."""
    _catch_up(services, store)
    if scrub:
        leftovers.catch_up(services)
    with store.read() as rows:  # Reading a whole archive takes time, and other users' writes must not wait for it.
        erasure, state = _erasure(rows, choose), _state(rows)
        is_empty = changes_nothing(rows, erasure)
    if not is_empty:
        with store.write(create=False) as rows:
            erasure = erasure if _state(rows) == state else _erasure(rows, choose)
            carry_out(rows, erasure, services.now())
            leftovers.owe(services, rows, outcome_of(erasure))
        services.recall.drop(rows.id)
    else:
        leftovers.forget_in_files(services, store.owner, outcome_of(erasure))
    leftovers.finish(services, scrub=scrub)
    if not is_empty:
        services.recall.changed(store.owner)
    return erasure


def _catch_up(services: "Services", store: UserStore) -> None:
    """What is to be forgotten may not have reached the store yet."""
    services.files.notice()
    services.unsaved.save(store.owner)


def _erasure(rows: UserRows, choose: Choose) -> Erasure:
    held = Holdings(rows)
    return Erasure(held, choose(held))


def _state(rows: UserRows) -> object:
    """What an erasure rests on. A user's `version` would also rise with each vector and summary."""
    return rows.epoch, rows.facts.all(history=True), [session.last_message for session in rows.sessions.all()]
