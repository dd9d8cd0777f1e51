"""Goals that take several steps: making a plan, running it, and looking at it afterwards.

A turn's way in is `advance.py`.
"""

from jiyi.memory.checks import checked_count
from jiyi.memory.user import UserMemory, handle_of
from jiyi.plans.records import Goal, Plan, Step
from jiyi.plans.storage import cancel, latest, stored_plan

__all__ = ["Goal", "Plan", "Step", "cancel_plan", "get_plan", "list_plans"]


def list_plans(user: UserMemory, limit: int = 20) -> list[Plan]:
    """The user's plans, the most recently changed first."""
    return latest(handle_of(user), checked_count(limit, "limit", 0))


def get_plan(user: UserMemory, id: str) -> Plan:
    return stored_plan(handle_of(user), id)


def cancel_plan(user: UserMemory, id: str) -> Plan:
    """No further step will start, in any process. One that is running is left to end. A plan that is done stays so."""
    return cancel(handle_of(user), id)
