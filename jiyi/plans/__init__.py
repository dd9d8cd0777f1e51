"""Goals that take several steps: making a plan, running it, and looking at it afterwards."""

from jiyi.plans.records import Goal, Plan, Step
from jiyi.plans.storage import cancel_plan, get_plan, list_plans

__all__ = ["Goal", "Plan", "Step", "cancel_plan", "get_plan", "list_plans"]
