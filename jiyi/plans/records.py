"""A plan, its goal and its steps."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter

from jiyi.memory.secrets import Masker
from jiyi.store.plans import PlanRow
from jiyi.text import Language

State = Literal["pending", "running", "done", "failed"]
Status = Literal["asking", "confirming", "running", "paused", "done", "failed", "cancelled"]

OPEN: tuple[Status, ...] = ("asking", "confirming", "running", "paused")

MAX_DEPTH = 3

_IN_COLUMNS = {"id", "session", "status", "made_at", "updated_at"}


@dataclass(frozen=True, slots=True)
class Missing:
    """An input that is still to be found."""

    name: str
    question: str
    default: Any = None


@dataclass(frozen=True, slots=True)
class Goal:
    request: str
    """In the user's words."""
    task: str = ""
    inputs: dict[str, Any] = field(default_factory=dict)
    output: str = ""
    constraints: tuple[str, ...] = ()
    missing: tuple[Missing, ...] = ()
    answers: tuple[tuple[str, str], ...] = ()
    """Each question that the user was asked, with the answer."""
    assumed: dict[str, Any] = field(default_factory=dict)
    """The defaults that stand in for inputs which nobody gave."""


@dataclass(frozen=True, slots=True)
class Step:
    """A tool call; or, with no `tool`, a piece of work for the model, or a heading for the steps under it."""

    id: str
    title: str
    tool: str | None = None
    args: dict[str, Any] = field(default_factory=dict)
    """`{{id.field}}` in them stands for a part of that step's result."""
    after: tuple[str, ...] = ()
    parent: str | None = None
    state: State = "pending"
    result: Any = None
    """The tool's data, or a failed step's message."""
    error: str | None = None
    """A failed step's code."""
    kept: bool = True
    """False if the result could not be stored whole."""
    replaced: bool = False
    """It failed, and other steps have taken its place."""
    held: tuple[str, ...] = ()
    """The ids of the messages in answer to which the user was asked to confirm it."""


@dataclass(frozen=True, slots=True)
class Plan:
    id: str
    """Such as `p3`. It is empty if the plan is not stored."""
    session: str
    status: Status
    made_at: datetime
    updated_at: datetime
    goal: Goal
    language: Language = "en"
    template: str | None = None
    """None if the model made it."""
    steps: tuple[Step, ...] = ()
    """Each comes after its parent."""
    questions: int = 0
    replans: int = 0
    messages: tuple[str, ...] = ()
    """The ids of the user's messages that it was made from."""

    def as_json(self) -> dict[str, Any]:
        # Pydantic refuses a lone surrogate, which a session's name may hold.
        data: dict[str, Any] = _adapter().dump_python(replace(self, session=""), mode="json")
        return data | {"session": self.session}


@cache
def _adapter() -> TypeAdapter[Plan]:
    return TypeAdapter(Plan)


def from_json(data: dict[str, Any]) -> Plan:
    return replace(_adapter().validate_python(data | {"session": ""}), session=data["session"])


def is_tree(plan: Plan) -> bool:
    """Whether a plan from elsewhere can be walked."""
    depths: dict[str | None, int] = {None: 0}
    for step in plan.steps:
        if not step.id or step.id in depths or depths.get(step.parent, MAX_DEPTH) >= MAX_DEPTH:
            return False
        depths[step.id] = depths[step.parent] + 1
    return all(name in depths for step in plan.steps for name in step.after)


def with_message_ids(plan: Plan, new_id: Callable[[str], str | None]) -> Plan:
    steps = tuple(replace(step, held=tuple(filter(None, map(new_id, step.held)))) for step in plan.steps)
    return replace(plan, steps=steps, messages=tuple(filter(None, map(new_id, plan.messages))))


def from_row(row: PlanRow) -> Plan:
    return from_json(row.body | {name: getattr(row, name) for name in _IN_COLUMNS} | {"id": f"p{row.id}"})


def columns_of(plan: Plan) -> dict[str, Any]:
    body = {name: value for name, value in plan.as_json().items() if name not in _IN_COLUMNS}
    return {"status": plan.status, "is_open": plan.status in OPEN, "updated_at": plan.updated_at, "body": body}


# A plan's parts as they may be stored.

LONGEST_RESULT = 50_000
"""Characters of JSON."""
_PREVIEW = 500


def masked_goal(goal: Goal, masker: Masker) -> Goal:
    def missing(one: Missing) -> Missing:
        (default,) = masker.within({one.name: one.default}).values()  # Only its name says what it is.
        return Missing(masker.text(one.name), masker.text(one.question), default)

    return Goal(
        inputs=masker.within(goal.inputs),
        assumed=masker.within(goal.assumed),
        missing=tuple(map(missing, goal.missing)),
        answers=tuple((masker.text(asked), masker.text(said, asked)) for asked, said in goal.answers),
        request=masker.text(goal.request),
        task=masker.text(goal.task),
        output=masker.text(goal.output),
        constraints=tuple(map(masker.text, goal.constraints)),
    )


def masked_step(step: Step, masker: Masker) -> Step:
    args, result = masker.within(step.args), masker.within(step.result)
    step = replace(step, args=args, result=result, title=masker.text(step.title))
    written = json.dumps(result, ensure_ascii=False)
    return step if len(written) <= LONGEST_RESULT else replace(step, result=written[:_PREVIEW], kept=False)
