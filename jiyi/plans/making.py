"""From a request to a plan: by a template if one matches, or else by the model; and asking for what is missing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from jiyi.errors import StoreError
from jiyi.forks import cached_property
from jiyi.memory import Context
from jiyi.memory.notes import note_of
from jiyi.memory.summary import Writer
from jiyi.memory.turn import Turn
from jiyi.plans.inputs import joined, means_home, remembered, said_in
from jiyi.plans.planner import Planner
from jiyi.plans.records import Goal, Missing, Plan, Step
from jiyi.plans.requests import clauses, gives_nothing, is_request, leaves_it_open
from jiyi.plans.templates import Template
from jiyi.text.tokens import cut
from jiyi.tools.guard import Guard
from jiyi.tools.picking import Picker

MOST_QUESTIONS = 3

_HITS = 3
_LINE_TOKENS = 150
_MOST_CLAUSES = 8


class Maker:
    """Its methods return None where the plain tool loop should answer, and raise as `Planner`'s do."""

    def __init__(
        self, turn: Turn, recall: Callable[[], Context], guard: Guard, picker: Picker | None, writer: Writer | None
    ) -> None:
        self._turn, self._question, self._recall = turn, turn.question, recall
        self._guard, self._picker, self._writer = guard, picker, writer

    def planner(self, request: str) -> Planner | None:
        if self._writer is None:
            return None
        shown = list(self._guard.tools)
        if self._picker:
            picked = {name for one in (request, *clauses(request)[:_MOST_CLAUSES]) for name in self._picker.pick(one)}
            shown = [name for name in shown if name in picked]
        return Planner(self._writer, self._guard, shown, self._background, self._turn.budget)

    def new(self, template: Template | None, *, must_plan: bool) -> Plan | None:
        question = self._question
        now, goal = question.handle.now(), Goal(self._recall().query)
        plan = Plan("", question.session, "running", now, now, goal, question.language, messages=(question.message.id,))
        if template is None:
            return self._by_model(plan, must_plan)
        said = {name: said_in(wanted, goal.request) for name, wanted in template.inputs.items()}
        return self._by_template(replace(plan, template=template.name), template, said)

    def answered(self, plan: Plan, template: Template | None) -> Plan | None:
        """The plan after the user's reply to its question. None if they spoke of something else."""
        text, goal = self._question.message.text, plan.goal
        asked = " ".join(one.question for one in goal.missing)
        plan = replace(
            plan,
            goal=replace(goal, answers=(*goal.answers, (asked, text))),
            messages=(*plan.messages, self._question.message.id),
        )
        if template is None:
            return self._by_model(plan, must_plan=False)
        said = {name: _as_list(goal.inputs.get(name), wanted.is_list) for name, wanted in template.inputs.items()}
        is_left_open, is_other = leaves_it_open(text), any(map(is_request, clauses(text))) and not gives_nothing(text)
        gives_any = False
        for at, name in enumerate(one.name for one in goal.missing if one.name in template.inputs):
            wanted = template.inputs[name]
            is_free = wanted.kind in ("text", "place", "places")  # Nearly any words could be taken for one.
            if not (is_free and (is_left_open or gives_nothing(text) or (is_other and not template.mentions(text)))):
                values = said_in(wanted, text, is_answer=at == 0)
                said[name], gives_any = joined(wanted, said[name], values), gives_any or bool(values)
        if is_other and not (gives_any or is_left_open):
            return None
        return self._by_template(plan, template, said, may_ask=not is_left_open)

    def _by_template(
        self, plan: Plan, template: Template, said: dict[str, list[Any]], may_ask: bool = True
    ) -> Plan | None:
        language, request = plan.language, plan.goal.request
        window, facts = self._recall().window, self._turn.material.facts if self._turn.material else ()
        inputs, assumed, missing = {}, {}, []
        for name, wanted in template.inputs.items():
            values, least = joined(wanted, said[name]), wanted.least
            if wanted.kind == "places" and means_home(request) and not plan.questions:
                values = joined(wanted, values, list(remembered(wanted, request, (), facts))[:1])
            if len(values) < least:
                values = joined(wanted, values, list(remembered(wanted, request, window, facts)))[:least]
            default = wanted.default[language]
            if len(values) < least and wanted.ask and may_ask and plan.questions < MOST_QUESTIONS:
                missing.append(Missing(name, wanted.ask[language], default))
            elif len(values) < least:
                given, values = len(values), joined(wanted, values, _as_list(default, wanted.is_list) or [None])
                values = values[:least] if given else values
                if wanted.ask:
                    assumed[name] = values[given:] if wanted.is_list else default
            if values:
                inputs[name] = values if wanted.is_list else values[0]
        goal = replace(
            plan.goal,
            task=request if missing else template.task_for(inputs, language),
            inputs=inputs,
            output=template.output[language],
            constraints=tuple(constraint[language] for constraint in template.constraints),
            missing=tuple(missing),
            assumed=assumed,
        )
        return self._with(plan, goal, () if missing else template.planned(inputs, language, self._guard))

    def _by_model(self, plan: Plan, must_plan: bool) -> Plan | None:
        if (planner := self.planner(plan.goal.request)) is None:
            return None
        goal, steps = planner.draft(plan.goal, may_ask=True, must_plan=must_plan)
        if found := self._looked_up(goal.missing):
            goal, steps = planner.draft(goal, may_ask=True, must_plan=must_plan, found=found)
        is_last = plan.questions >= MOST_QUESTIONS or (goal.answers and leaves_it_open(goal.answers[-1][1]))
        if goal.missing and is_last:
            assumed = {one.name: one.default for one in goal.missing if one.default is not None}
            goal = replace(goal, inputs=goal.inputs | assumed, assumed=assumed)
            names = [one.name for one in goal.missing]
            goal, steps = planner.draft(goal, may_ask=False, must_plan=must_plan)
            goal = replace(goal, assumed={name: goal.inputs[name] for name in names if name in goal.inputs})
        return self._with(plan, goal, steps) if steps or goal.missing else None

    def _with(self, plan: Plan, goal: Goal, steps: tuple[Step, ...]) -> Plan | None:
        if not goal.missing:
            return replace(plan, goal=goal, steps=steps, status="running")
        asking = replace(plan, goal=goal, status="asking", questions=plan.questions + 1)
        return asking if self._question.is_saved else None  # The answer would find no plan.

    def _looked_up(self, missing: Sequence[Missing]) -> list[str]:
        """What memory has on the missing inputs, beyond what the model has been shown."""
        context = self._recall()
        seen = {self._question.message.text, *(message.text for message in context.window)}
        seen |= {hit.text for hit in context.recalled} | {note.text for note in context.notes}
        hits = []
        with suppress(StoreError):
            for one in missing:
                found = self._turn.handle.search(f"{one.name.replace('_', ' ')} {one.question}", _HITS + len(seen))
                hits += [hit for hit, _ in found if hit.text not in seen and hit.role != "assistant"][:_HITS]
        self._turn.saw(hits)
        return list(dict.fromkeys(cut(hit.text, _LINE_TOKENS) for hit in hits))

    @cached_property
    def _background(self) -> dict[str, Any]:
        context = self._recall()
        notes = [*context.notes, *(note_of(hit, context.now.tzinfo) for hit in context.recalled)]
        spoken = (message for message in context.window if message.role != "tool" and message.text)
        return {
            "now": f"{context.now.isoformat(timespec='minutes')} {context.now:%A}",
            "memory": [{note.label: note.text} for note in notes],
            "conversation": [{message.role: cut(message.text, _LINE_TOKENS)} for message in spoken],
        }


def _as_list(value: Any, is_list: bool) -> list[Any]:
    return [] if value is None else list(value) if is_list else [value]
