"""How a plan's steps hang together: headings, dependencies, and what is ready."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from jiyi.memory.tasks.records import State, Step
from jiyi.plans.references import part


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
            raise LookupError(f"the result of {id} was not kept")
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
