"""Having the model make a plan, mend one, or do a step that needs no tool."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BeforeValidator, Field, ValidationError

from jiyi.memory.summary import Writer
from jiyi.plans.drafts import MAX_STEPS, DraftStep, Lenient, Refused, Texts, build, first_fault
from jiyi.plans.records import Goal, Missing, Plan, Step
from jiyi.plans.steps import Tree, as_words
from jiyi.text import clean
from jiyi.text.catalogue import Phrase
from jiyi.text.prompts import prompt
from jiyi.text.tokens import cut
from jiyi.tools.guard import Guard
from jiyi.tools.results import parsed

T = TypeVar("T")

ATTEMPTS = 3

_LONGEST_REPLY = 50_000
_MOST_MISSING = 5
_FENCE = re.compile(r"```(?:json)?\s*(.*?)```", re.DOTALL)


class _Goal(Lenient):
    task: str = ""
    inputs: Annotated[dict[str, Any], BeforeValidator(lambda given: given or {})] = Field(default={})
    output: str = ""
    constraints: Texts = Field(default=[])


class _Missing(Lenient):
    name: str
    question: str
    default: Any = None


class _Draft(Lenient):
    goal: Annotated[_Goal, BeforeValidator(lambda given: {"task": given} if isinstance(given, str) else given)] = (
        _Goal()
    )
    missing: list[_Missing] = Field(default=[])
    steps: list[DraftStep] = Field(default=[])


class Planner:
    """Its methods raise a `ModelError` if the model fails, and `Refused` if it keeps writing what cannot be run."""

    def __init__(
        self, writer: Writer, guard: Guard, shown: Sequence[str], background: Mapping[str, Any], budget: int
    ) -> None:
        """The tools in `shown` are described, and the others named. `background` is what memory has for the turn."""
        self._writer, self._guard, self._shown = writer, guard, dict.fromkeys(shown)
        self._background, self._budget = dict(background), budget

    def draft(
        self, goal: Goal, *, may_ask: bool, must_plan: bool, found: Sequence[str] = ()
    ) -> tuple[Goal, tuple[Step, ...]]:
        """With no steps and nothing missing, the model holds that the request needs no plan."""

        def read(draft: _Draft) -> tuple[Goal, tuple[Step, ...]]:
            said = draft.goal
            new = replace(
                goal,
                task=said.task or goal.task,
                inputs=goal.inputs | said.inputs | goal.assumed,
                output=said.output or goal.output,
                constraints=tuple(said.constraints) or goal.constraints,
                missing=tuple(Missing(**one.model_dump()) for one in draft.missing[:_MOST_MISSING] if may_ask),
            )
            if draft.missing and not (may_ask or draft.steps):
                raise Refused(Phrase("Nothing more can be asked. Plan with the inputs that you have."))
            return new, () if new.missing else build(draft.steps, new.inputs, self._guard)

        given = {"may_ask": may_ask, "must_plan": must_plan, "found_in_memory": list(found)}
        return self._ask(goal, given, read)

    def mend(self, plan: Plan, failed: Sequence[Step]) -> tuple[Step, ...] | None:
        """The plan's steps, with new ones for those that failed and those that depend on them."""
        tree = Tree(plan.steps)
        gone = tree.hanging_on(failed)
        gone |= {step.id for step in plan.steps if (work := tree.work(step.id)) and all(s.id in gone for s in work)}
        kept = [step for step in plan.steps if step.id not in gone]
        history = [
            replace(step, id=f"{step.id}~{plan.replans}", parent=None, after=(), replaced=True) for step in failed
        ]

        def read(draft: _Draft) -> tuple[Step, ...] | None:
            return build(draft.steps, plan.goal.inputs, self._guard, [*kept, *history]) if draft.steps else None

        self._shown |= dict.fromkeys(step.tool for step in plan.steps if step.tool in self._guard.tools and step.tool)
        given = {
            "may_ask": False,
            "kept": self._told([step for step in tree.work() if step.id not in gone]),
            "failed": self._told(failed),
            "dropped": self._told([step for step in tree.work() if step.id in gone and step.state == "pending"]),
        }
        return self._ask(plan.goal, given, read)

    def work_out(self, plan: Plan, step: Step) -> object:
        given = {
            "goal": self._goal(plan.goal),
            "step": {"title": step.title, **step.args},
            "results": self._told(Tree(plan.steps).needs(step)),
            **self._background,
        }
        answer = self._writer(prompt("step"), json.dumps(given, ensure_ascii=False)).strip()
        return parsed(fenced[1].strip() if (fenced := _FENCE.fullmatch(answer)) else answer)

    def _ask(self, goal: Goal, given: dict[str, Any], read: Callable[[_Draft], T]) -> T:
        instructions = prompt("plan").replace("{most_steps}", str(MAX_STEPS))
        attempts = 0
        while True:
            data = {**self._tools(), **self._background, **self._goal(goal), **given}
            data = {name: value for name, value in data.items() if value or name == "may_ask"}
            reply = self._writer(instructions, json.dumps(data, ensure_ascii=False))
            try:
                return read(_parse(reply))
            except Refused as error:
                if (attempts := attempts + 1) == ATTEMPTS:
                    raise
                self._shown |= dict.fromkeys(name for name in self._guard.tools if f'"{name}"' in reply)
                given = given | {"your_last_reply": cut(reply, self._budget // 4), "refused": str(error)}

    def _goal(self, goal: Goal) -> dict[str, Any]:
        answers = [{"question": asked, "answer": cut(said, self._budget // 8)} for asked, said in goal.answers]
        known = {"inputs": goal.inputs, "output": goal.output, "constraints": goal.constraints}
        return {"request": cut(goal.request, self._budget // 2), "answers": answers, **known}

    def _tools(self) -> dict[str, Any]:
        tools = self._guard.tools
        return {
            "tools": [convert_to_openai_tool(tools[name])["function"] for name in self._shown],
            "other_tools": [name for name in tools if name not in self._shown],
        }

    def _told(self, steps: Sequence[Step]) -> list[dict[str, Any]]:
        each = self._budget // 2 // max(len(steps), 1)
        told = (
            {"id": s.id, "title": s.title, "tool": s.tool, "args": s.args, "after": s.after, "state": s.state}
            | {"error": s.error, "result": None if s.result is None else cut(as_words(s.result), each)}
            for s in steps
        )
        return [{name: value for name, value in step.items() if value} for step in told]


def _parse(reply: str) -> _Draft:
    """Takes JSON in a code fence or among words, with loose quotes and commas. A reply that was cut short is refused:
    mended, it would be half a plan, or a call with half an argument."""
    import json_repair

    if len(reply) > _LONGEST_REPLY:
        raise Refused(Phrase("The reply is too long."))
    text = fenced[1] if (fenced := _FENCE.search(reply)) and not reply.lstrip().startswith("{") else reply
    try:
        found: Any = json.loads(text, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        if text.count("{") > text.count("}"):
            raise Refused(Phrase("The JSON breaks off. Write it shorter.")) from None
        try:
            found = json_repair.loads(text)
        except (ValueError, RecursionError):
            found = None
    if isinstance(found, list) and found:
        whole = [one for one in found if isinstance(one, dict) and "steps" in one and not {"id", "title"} & one.keys()]
        found = whole[-1] if whole else {"steps": found}
    if not isinstance(found, dict) or not found.keys() & {"steps", "missing"}:
        raise Refused(Phrase('The reply is not a JSON object with "steps".'))
    try:
        return _Draft.model_validate_json(clean(json.dumps(found, ensure_ascii=False)))
    except ValidationError as error:
        raise Refused(first_fault(error)) from None
