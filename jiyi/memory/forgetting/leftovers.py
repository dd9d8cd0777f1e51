"""What an erasure leaves outside the rows: the JSON files with their copies, and bytes in the database's files.

What is owed is noted before the rows are committed, so whichever process comes next can finish it.
"""

import logging
from typing import TYPE_CHECKING

from jiyi.errors import StoreError
from jiyi.memory.files.erased import Erased
from jiyi.memory.forgetting.outcome import Outcome
from jiyi.store import Owner, UserRows

if TYPE_CHECKING:
    from jiyi.memory.services import Services

log = logging.getLogger("jiyi")


def owe(services: "Services", rows: UserRows, outcome: Outcome) -> None:
    """Call it last in the erasure's transaction, after `new_epoch`. If it raises, the erasure must not be committed."""
    services.database.owe_scrub()
    services.files.owe(_erased(rows.owner, outcome, rows.epoch))


def forget_in_files(services: "Services", owner: Owner, outcome: Outcome) -> None:
    """For an erasure that changes no row. A file may still hold what the store never took in."""
    services.files.forget(_erased(owner, outcome, 0))


def finish(services: "Services", *, scrub: bool = True) -> None:
    """Do all that any committed erasure owes, or raise and leave it owed. With nothing owed, nothing is written.

    Call it outside any transaction. Without `scrub` the database's bytes stay owed, for one call after many erasures.
    """
    try:
        services.files.forget()
    finally:
        if scrub:
            services.database.scrub()


def catch_up(services: "Services") -> None:
    """`finish` what earlier erasures owe, before a new one, which their failure must not prevent."""
    try:
        finish(services)
    except StoreError as error:
        log.warning("An earlier erasure is still unfinished. %s", error)


def are_owed(services: "Services") -> bool:
    return services.database.is_scrub_owed() or services.files.are_owed()


def _erased(owner: Owner, outcome: Outcome, epoch: int) -> Erased:
    return Erased(owner, outcome.sessions, outcome.texts, outcome.redact, outcome.everything, outcome.reworded, epoch)
