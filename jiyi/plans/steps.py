"""How a plan's steps depend on each other, and pass their results on."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from jiyi.memory.secrets import holds_mask
from jiyi.plans.records import Plan, State, Step
from jiyi.text.catalogue import Phrase

# `{{step.field}}`: how a step's arguments name the results of others.

REFERENCE = re.compile(r"\{\{\s*([\w-]+)((?:\.[\w-]+|\[\d+\])*)\s*\}\}")

INPUTS = "inputs"

Lookup = Callable[[str, list[str]], Any]


def named_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield from (match[1] for match in REFERENCE.finditer(data))
    elif isinstance(data, dict | list):
        for value in data.values() if isinstance(data, dict) else data:
            yield from named_in(value)


def filled(data: Any, lookup: Lookup) -> Any:
    """A reference that is the whole text keeps its value's type. What is put in is not searched for references."""

    def value(match: re.Match[str]) -> Any:
        return lookup(match[1], re.findall(r"[\w-]+", match[2]))

    if isinstance(data, dict):
        return {name: filled(each, lookup) for name, each in data.items()}
    if isinstance(data, list):
        return [filled(each, lookup) for each in data]
    if not isinstance(data, str):
        return data
    whole = REFERENCE.fullmatch(data)
    return value(whole) if whole else REFERENCE.sub(lambda match: as_words(value(match)), data)


def written(name: str, path: Sequence[str]) -> str:
    return "{{" + ".".join([name, *path]) + "}}"


def part(data: Any, path: Sequence[str]) -> Any:
    """Raises a `LookupError` that says what there is in the place of what was asked for."""
    for at, key in enumerate(path):
        if isinstance(data, dict) and key in data:
            data = data[key]
        elif isinstance(data, list) and re.fullmatch(r"-?[0-9]{1,9}", key) and -len(data) <= int(key) < len(data):
            data = data[int(key)]
        elif at or key not in ("data", "result", "output"):  # Models write these for the result itself.
            keys = ", ".join(list(data)[:20]) if isinstance(data, dict) else None
            has = "" if keys is None else Phrase("; it has {keys}", keys=keys)
            raise LookupError(Phrase("there is no {path}{has}", path=".".join(path[: at + 1]), has=has))
    return data


def as_words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_words, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


# How a plan's steps hang together: headings, dependencies, and what is ready.


class Tree:
    def __init__(self, steps: Iterable[Step]) -> None:
        self.steps = {step.id: step for step in steps}
        self._children: dict[str | None, list[Step]] = {}
        for step in self.steps.values():
            self._children.setdefault(step.parent, []).append(step)

    def children(self, id: str | None) -> list[Step]:
        return self._children.get(id, [])

    def walk(self, parent: str | None = None, depth: int = 0) -> Iterator[tuple[int, Step]]:
        for step in self.children(parent):
            yield depth, step
            yield from self.walk(step.id, depth + 1)

    def work(self, under: str | None = None) -> list[Step]:
        """The steps that do something, in all or under one heading."""
        steps = [self.steps[under]] if under else []
        steps += (step for _, step in self.walk(under))
        return [step for step in steps if not (step.replaced or self.children(step.id))]

    def needs(self, step: Step) -> list[Step]:
        """The work that must be done first. What a heading waits for, all its steps wait for."""
        inherited = self.needs(self.steps[step.parent]) if step.parent else []
        return [*inherited, *(needed for name in step.after for needed in self.work(name))]

    def ready(self) -> list[Step]:
        pending = (step for step in self.work() if step.state == "pending")
        return [step for step in pending if all(needed.state == "done" for needed in self.needs(step))]

    def hanging_on(self, steps: Sequence[Step]) -> set[str]:
        """The ids of these steps, and of all that depend on them."""
        ids = {step.id for step in steps}
        while more := {step.id for step in self.work() if any(one.id in ids for one in self.needs(step))} - ids:
            ids |= more
        return ids

    def value(self, id: str, path: Sequence[str]) -> Any:
        """A part of a step's result. A heading's is the list of its steps'."""
        step = self.steps[id]
        if children := self.children(id):
            return [self.value(child.id, path) for child in children]
        if not step.kept:
            raise LookupError(Phrase("the result of {id} was not kept", id=id))
        return part(step.result, path)

    def rolled_up(self) -> tuple[Step, ...]:
        """In order, with each heading in the state of its steps."""
        return tuple(
            replace(step, state=state)
            if self.children(step.id) and (state := self._state(step)) != step.state
            else step
            for _, step in self.walk()
        )

    def _state(self, heading: Step) -> State:
        states = {step.state for step in self.work(heading.id)}
        order: tuple[State, ...] = ("running", "failed", "pending")
        return next((state for state in order if state in states), "done")


# A step's arguments, with earlier results in them.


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
