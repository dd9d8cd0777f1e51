"""Forgetting: choosing what goes, taking it out of every row, and then out of the caches, files and free pages."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from jiyi.memory.files.erased import Erased
from jiyi.memory.forgetting.erasure import Erasure
from jiyi.memory.forgetting.outcome import Outcome
from jiyi.memory.forgetting.sweep import carry_out
from jiyi.store import UserStore
from jiyi.store.database import retried

if TYPE_CHECKING:
    from jiyi.memory.services import Services

__all__ = ["Erasure", "Outcome", "forget"]


@retried
def forget(services: "Services", store: UserStore, choose: Callable[[Erasure], object], scrub: bool = True) -> Outcome:
    """Erase what `choose` adds to the erasure. Without `scrub`, the caller scrubs the database's files."""
    services.files.notice()
    with store.write(create=False) as rows:
        erasure = Erasure(rows)
        choose(erasure)
        outcome = carry_out(rows, erasure, services.now())
        services.database.owe_scrub()
    services.recall.drop(rows.id)
    try:
        services.files.forget(Erased(store.owner, outcome.sessions, outcome.texts, outcome.redact, outcome.everything))
    finally:
        if scrub:
            services.database.scrub()
    services.recall.changed(store.owner)
    return outcome
