"""From a request to a plan: by a template if one matches, or else by the model; and asking for what is missing."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from jiyi.errors import StoreError
from jiyi.forks import cached_property
from jiyi.memory import Context
from jiyi.memory.notes import note_of
from jiyi.memory.summary import Writer
from jiyi.memory.turn import Turn
from jiyi.plans.planner import Planner
from jiyi.plans.records import Goal, Missing, Plan, Step
from jiyi.plans.requests import ASIDE, LONGEST_REQUEST, gives_nothing, is_request, leaves_it_open, parts_of
from jiyi.plans.templates import Input, Kind, Template
from jiyi.records import Fact, Message
from jiyi.text import fold
from jiyi.text.currencies import currency_code
from jiyi.text.grammar import holds
from jiyi.text.places import find_zone, is_region
from jiyi.text.requests.clauses import clauses
from jiyi.text.requests.lexicon import has
from jiyi.text.requests.places import places_named
from jiyi.text.requests.quantities import days_in, money_in, with_digits
from jiyi.text.tokens import cut
from jiyi.tools.guard import Guard
from jiyi.tools.picking import Picker

# Finding a template's inputs: in what the user said, then in the conversation and in memory.

_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,9})?")


def _places(text: str) -> list[Any]:
    """Where some clauses ask and others only tell, as in "I live in Leeds. Compare…", those that ask count."""
    parts = clauses(re.sub(ASIDE, " ", text))
    asking = [part for part in parts if any(has(cue, part.plain) for cue in ("weather", "compare", "look up"))]
    found = [place for part in asking for place in places_named(part)]
    places: list[str] = []
    for place in found if len(found) > 1 else [place for part in parts for place in places_named(part)]:
        if places and f"{places[-1]}, {place}" in text and is_region(place) and not is_region(places[-1]):
            places[-1] += f", {place}"
        else:
            places.append(place)
    return places


def _sums(text: str) -> list[Any]:
    return [
        {"amount": amount, "currency": code} for amount, code in money_in(with_digits(text))[0] if currency_code(code)
    ]


def _currency(text: str) -> list[Any]:
    named = [code for code in money_in(with_digits(text))[1] if currency_code(code)]
    return named[-1:] or [code for code in [currency_code(text.strip(" .。!！"))] if code]


def _number(text: str) -> list[Any]:
    return [float(found[0]) if found[1] else int(found[0]) for found in _NUMBER.finditer(with_digits(text))]


_READERS: dict[Kind, Callable[[str], list[Any]]] = {
    "text": lambda text: [text.strip()],
    "number": _number,
    "place": _places,
    "places": _places,
    "sums": _sums,
    "currency": _currency,
    "days": lambda text: [days.forecast_length] if (days := days_in(text)) else [],
}


def said_in(wanted: Input, text: str, *, is_answer: bool = False) -> list[Any]:
    """Free text has no shape to be known by: it takes a pattern, or a question that asked for it."""
    text = text[:LONGEST_REQUEST]
    if wanted.pattern and (found := holds(wanted.pattern, text)):
        return _READERS[wanted.kind](text[slice(*found.span(found.lastindex or 0))])
    return _READERS[wanted.kind](text) if is_answer or not (wanted.pattern or wanted.kind == "text") else []


def remembered(wanted: Input, request: str, window: Sequence[Message], facts: Sequence[Fact]) -> Iterator[Any]:
    """What was lately given to a tool or spoken of, then the facts. These come first if the user said "here"."""
    lately: list[Any] = []
    for message in reversed(window if wanted.argument else ()):
        lately += (call.args[name] for call in message.tool_calls for name in call.args if name == wanted.argument)
        if wanted.kind in ("place", "places") and message.role == "user" and message.round == window[-1].round:
            lately += filter(find_zone, _places(message.text[:LONGEST_REQUEST]))
    known = []
    for fact in reversed(facts):
        if wanted.fact and holds(wanted.fact, f"{fact.key}: {fact.text}"):
            read = _READERS[wanted.kind]
            is_name = wanted.kind in ("text", "place", "places") and isinstance(fact.value, str)
            known += [fact.value] if is_name else read(str(fact.value)) or read(fact.text)
    yield from [*known, *lately] if means_home(request) else [*lately, *known]


def means_home(text: str) -> bool:
    return has("home", fold(text[:LONGEST_REQUEST]))


def joined(wanted: Input, *lists: Sequence[Any]) -> list[Any]:
    """Two costs may be equal. Two places are one."""
    values = [value for each in lists for value in each]
    if wanted.kind == "sums":
        return values
    keys = [fold(str(value)) for value in values]
    return [value for at, value in enumerate(values) if keys[at] not in keys[:at]]


# From a request to a plan: by a template if one matches, or else by the model; and asking for what is missing.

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
            picked = {name for one in (request, *parts_of(request)[:_MOST_CLAUSES]) for name in self._picker.pick(one)}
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
        is_left_open, is_other = leaves_it_open(text), any(map(is_request, parts_of(text))) and not gives_nothing(text)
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
        window, facts = (
            self._recall().window,
            [*self._turn.material.facts.current.values()] if self._turn.material else [],
        )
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
