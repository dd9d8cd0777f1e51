"""Reading and cancelling a user's plans."""

from dataclasses import replace
from datetime import timedelta

from jiyi.errors import InputError
from jiyi.memory.intake import checked_count, checked_id
from jiyi.memory.tasks.records import Plan, columns_of, from_row
from jiyi.memory.tasks.runners import is_held
from jiyi.memory.user import UserMemory
from jiyi.store import UserRows
from jiyi.store.columns import row_number
from jiyi.store.database import retried
from jiyi.store.plans import PlanRow, Plans

_IN_MIND = timedelta(days=7)


@retried
def list_plans(user: UserMemory, limit: int = 20) -> list[Plan]:
    """The user's plans, the most recently changed first."""
    with user._store.read() as rows:
        found = Plans(rows).latest(min(checked_count(limit, "limit", 0), 2**31))
    return [_as_it_stands(user, row) for row in found]


@retried
def get_plan(user: UserMemory, id: str) -> Plan:
    with user._store.read() as rows:
        row = find(rows, id)
    return _as_it_stands(user, row)


@retried
def cancel_plan(user: UserMemory, id: str) -> Plan:
    """No further step will start, in any process. One that is running is left to end. A plan that is done stays so."""
    with user._store.write(create=False) as rows:
        row = find(rows, id)
        plan = _as_it_stands(user, row)
        if plan.status not in ("done", "cancelled"):
            plan = replace(plan, status="cancelled", updated_at=user._services.now())
            Plans(rows).update(row.id, **columns_of(plan))
    return plan


@retried
def open_plan(user: UserMemory) -> Plan | None:
    """The unfinished plan that was worked on last, if that was lately."""
    with user._store.read() as rows:
        row = Plans(rows).last_open(user._services.now() - _IN_MIND)
    return _as_it_stands(user, row) if row else None


def find(rows: UserRows, id: str) -> PlanRow:
    if row := Plans(rows).get(row_number(checked_id(id, "plan"), "p")):
        return row
    raise InputError(f"This user has no plan with the id {id!r:.40}. `jiyi plans` lists them.")


def _as_it_stands(user: UserMemory, row: PlanRow) -> Plan:
    """A process that is killed cannot write down that it has stopped."""
    plan, services = from_row(row), user._services
    is_left = plan.status == "running" and not is_held(services.database, row, services.now())
    return replace(plan, status="paused") if is_left else plan
