"""Steps as a model or a template writes them, and the checks that they must pass."""

import graphlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from jiyi.errors import InputError
from jiyi.plans.records import MAX_DEPTH, Step
from jiyi.plans.steps import INPUTS, Tree, as_words, filled, named_in, part, written
from jiyi.text.catalogue import Phrase, placed_reason, validation_reason
from jiyi.tools.guard import Guard, needs_confirmation

MAX_STEPS = 20

_LONGEST_TITLE = 1000


class Refused(InputError):
    """Why a draft cannot be a plan, in words that let a model mend it."""


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


Texts = Annotated[list[str], BeforeValidator(_listed)]


class Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """Models write null or "" for a field that they mean to leave out."""
        return (
            {key: value for key, value in given.items() if value not in (None, "")}
            if isinstance(given, dict)
            else given
        )


class DraftStep(Lenient):
    id: str = Field(default="", pattern=r"^[\w-]{1,40}$")
    title: str = Field(default="", validation_alias=AliasChoices("title", "description"))
    tool: str | None = None
    args: dict[str, Any] = Field(default={}, validation_alias=AliasChoices("args", "arguments"))
    after: Texts = Field(default=[], validation_alias=AliasChoices("after", "depends_on"))
    steps: list["DraftStep"] = []


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return placed_reason(fault) if fault["loc"] else Phrase("the whole: {reason}", reason=validation_reason(fault))


def build(
    drafts: Sequence[DraftStep], inputs: Mapping[str, Any], guard: Guard, kept: Sequence[Step] = ()
) -> tuple[Step, ...]:
    """The `kept` steps and the new ones, as a plan that can run."""
    taken = {step.id for step in kept} | set(_ids(drafts))
    spare = (name for number in count(1) if (name := f"s{number}") not in taken)
    new = [_with_inputs(step, inputs) for step in _flattened(drafts, None, 1, spare)]
    steps = [*kept, *new]
    if sum(not step.replaced for step in steps) > MAX_STEPS * MAX_DEPTH:
        raise Refused(Phrase("There are more than {most} steps.", most=MAX_STEPS))
    ids = [INPUTS, *(step.id for step in steps)]
    if twice := next((name for name in ids if ids.count(name) > 1), None):
        raise Refused(Phrase("The id {twice} is taken. Give each step its own.", twice=twice))
    tree = Tree(steps)
    if len(tree.work()) > MAX_STEPS:
        raise Refused(Phrase("There are more than {most} steps.", most=MAX_STEPS))
    for step in new:
        if unknown := next((name for name in step.after if name not in tree.steps), None):
            raise Refused(
                Phrase("Step {id} depends on {unknown:.40}, and there is no such step.", id=step.id, unknown=unknown)
            )
        _check_call(step, guard, kept)
    check_order(tree)
    return tree.rolled_up()


def check_order(tree: Tree) -> None:
    try:
        graphlib.TopologicalSorter({step.id: [one.id for one in tree.needs(step)] for step in tree.work()}).prepare()
    except graphlib.CycleError as error:
        raise Refused(
            Phrase("The steps wait for each other in a cycle: {names}.", names=" -> ".join(error.args[1]))
        ) from None


def _ids(drafts: Sequence[DraftStep]) -> Iterator[str]:
    for draft in drafts:
        yield draft.id
        yield from _ids(draft.steps)


def _flattened(drafts: Sequence[DraftStep], parent: str | None, depth: int, spare: Iterator[str]) -> Iterator[Step]:
    for draft in drafts:
        name = draft.id or next(spare)
        if depth > MAX_DEPTH:
            raise Refused(Phrase("Steps are nested more than {most} deep.", most=MAX_DEPTH))
        if draft.steps and draft.tool:
            raise Refused(Phrase("Step {name} has both a tool and steps under it.", name=name))
        if not (draft.title or draft.tool):
            raise Refused(Phrase("Step {name} has neither a title nor a tool.", name=name))
        named = (other for other in named_in([draft.args, draft.title]) if other != INPUTS)
        after = tuple(dict.fromkeys([*draft.after, *named]))
        yield Step(name, (draft.title or draft.tool or "")[:_LONGEST_TITLE], draft.tool, draft.args, after, parent)
        yield from _flattened(draft.steps, name, depth + 1, spare)


def _with_inputs(step: Step, inputs: Mapping[str, Any]) -> Step:
    def lookup(name: str, path: list[str]) -> Any:
        if name != INPUTS:
            return written(name, path)
        try:
            value = part(dict(inputs), path)
        except LookupError as error:
            raise Refused(Phrase("Step {id} uses the inputs, but {error}.", id=step.id, error=error)) from None
        # The user's own braces must not be taken for a reference, so such a value is put in only as the step starts.
        return written(name, path) if any(named_in(value)) else value

    return replace(step, title=as_words(filled(step.title, lookup)), args=filled(step.args, lookup))


def _check_call(step: Step, guard: Guard, kept: Sequence[Step]) -> None:
    if step.tool is None:
        return
    is_whole = step.tool not in guard.tools or not any(named_in(step.args))
    if is_whole and (refusal := guard.check(step.tool, step.args)):
        raise Refused(Phrase("Step {id}: {message}", id=step.id, message=json.loads(refusal)["error"]["message"]))
    started = (old for old in kept if old.state == "done" or old.error == "outcome_unknown")
    if needs_confirmation(guard.tools[step.tool]) and any((o.tool, o.args) == (step.tool, step.args) for o in started):
        raise Refused(
            Phrase("Step {id} repeats a call that has been made, and that must not be made twice.", id=step.id)
        )
