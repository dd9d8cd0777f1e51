"""Clean-up: lapsed facts go into history, and rounds past the retention period are erased."""

from dataclasses import dataclass
from datetime import timedelta

from jiyi.memory import forgetting
from jiyi.memory.facts import expiry
from jiyi.memory.forgetting import Selection, erase
from jiyi.memory.services import Handle, Services
from jiyi.store import Owner, UserStore
from jiyi.store.users import all_owners


@dataclass(frozen=True, slots=True)
class Cleaned:
    facts: int = 0
    """Facts that lapsed into history."""
    messages: int = 0
    """Messages that were erased for their age."""


def start_cleaning(services: Services) -> None:
    """Without a retention period there is little to do: a user's own turns retire their lapsed facts."""
    finish_erasures(services)
    if services.settings.retention_days:
        services.cleaning.submit("clean", lambda: clean(services))


def finish_erasures(services: Services) -> None:
    """Take up, in the background, what a killed process has left."""
    if forgetting.are_owed(services):
        services.cleaning.submit("leftovers", lambda: forgetting.finish(services))


def clean(services: Services, owners: list[Owner] | None = None) -> Cleaned:
    """Clean these users, or all, and finish any erasure that was cut short."""
    facts = messages = 0
    days = services.settings.retention_days
    for owner in all_owners(services.database) if owners is None else owners:
        store, lifetimes = UserStore(services.database, owner), expiry.lifetimes_of(owner, services.settings.expiry)
        with store.read() as rows:
            now = services.now().astimezone(rows.zone)
            current = rows.facts.all()
            earliest = rows.transfers.earliest_message() if days else None
        if len(expiry.in_force(current, lifetimes, now)) < len(current):
            with store.write(create=False) as rows:
                facts += expiry.retire_lapsed(rows, lifetimes, now)
            services.files.changed()
        if days and earliest and earliest < (cutoff := now - timedelta(days=days)):
            erased = erase(Handle(services, owner), lambda _: Selection(before=cutoff), scrub=False)
            messages += erased.report.messages
    forgetting.finish(services)
    forgetting.clear_redis(services)
    return Cleaned(facts, messages)
