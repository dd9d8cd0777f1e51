"""A step's arguments, with earlier results in them."""

from collections.abc import Collection
from typing import Any

from jiyi.memory.secrets import holds_mask
from jiyi.memory.tasks.records import Plan, Step
from jiyi.plans.references import INPUTS, filled, part
from jiyi.plans.tree import Tree


def arguments(plan: Plan, step: Step) -> dict[str, Any]:
    """With the results in them. Raises a `LookupError` if one is not there."""
    tree = Tree(plan.steps)

    def lookup(name: str, path: list[str]) -> Any:
        return part(plan.goal.inputs, path) if name == INPUTS else tree.value(name, path)

    return dict(filled(step.args, lookup))


def step_for(plan: Plan, tool: str, args: dict[str, Any], asked_in: str, taken: Collection[str]) -> Step | None:
    """The step that a confirmed call was held for, if it is still waiting. Its stored arguments may be masked."""
    waiting = [s for s in Tree(plan.steps).ready() if s.tool == tool and asked_in in s.held and s.id not in taken]
    unsure = []
    for step in waiting:
        try:
            stored = arguments(plan, step)
        except LookupError:
            stored = None
        if stored == args:
            return step
        unsure += [step] if stored is None or holds_mask(stored) else []
    return unsure[0] if unsure else None
