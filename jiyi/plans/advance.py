"""Plans in one turn: `advance` finds what the message means for one, and does that work before the model answers."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, get_args

from jiyi.errors import InputError, ModelError, StoreError
from jiyi.memory.confirmations import spelled
from jiyi.memory.context import SMALLEST_BUDGET, Context
from jiyi.memory.summary import Writer
from jiyi.memory.traces import OWN
from jiyi.memory.turn import Turn
from jiyi.plans import reporting
from jiyi.plans.drafts import Refused
from jiyi.plans.execution import Execution, Means
from jiyi.plans.focus import is_answer_to, meant_by
from jiyi.plans.making import Maker, said_in
from jiyi.plans.records import OPEN, Plan, Step
from jiyi.plans.requests import Cue, is_multi_step, read_cue
from jiyi.plans.steps import step_for
from jiyi.plans.storage import Task, cancel, latest, open_plan, stored_plan
from jiyi.plans.telling import WITHHELD, quoted, traced
from jiyi.plans.templates import Template, usable_templates
from jiyi.records import Hit, ToolCall
from jiyi.settings import Settings
from jiyi.text.catalogue import Phrase
from jiyi.text.prompts import prompt
from jiyi.text.tokens import count_tokens
from jiyi.tools.guard import Guard, hidden_arguments
from jiyi.tools.results import error_code, gist, new_id
from jiyi.tools.toolbox import Caller, Toolbox, ToolUse

Planning = Literal["auto", "always", "never"]

_AWAITING = 100
"""How many plans are searched for the one that a yes belongs to."""
_LATEST = 5
_NOTE_TOKENS = 400
_RESUMABLE = ("asking", "confirming", "paused")
_REMARKS = {
    "taken": Phrase("That plan is being run elsewhere right now, so I started nothing."),
    "cut_off": Phrase("The memory could not be reached, so I paused the plan."),
    "forgotten": Phrase("The plan was erased, since it held something that was to be forgotten."),
    "incognito": Phrase("A stored plan is not changed in incognito mode."),
}


def checked_planning(planning: Planning | None, default: Planning) -> Planning:
    if planning is not None and planning not in get_args(Planning):
        raise InputError(
            Phrase("planning must be 'auto', 'always' or 'never', not {planning!r:.40}.", planning=planning)
        )
    return planning or default


@dataclass(frozen=True, slots=True)
class Progress:
    """What came of a plan in one turn. In most turns, nothing."""

    plan: Plan | None = None
    calls: tuple[ToolCall, ...] = ()
    """The tool calls that its steps made, with their results."""
    answer: str | None = None
    """The whole answer, where no model is needed for it."""
    note: str = ""
    """What the model is told of the plan."""
    findings: str | None = None
    """What the plan found, in words that stand if the model then fails."""
    remarks: tuple[str, ...] = ()
    """What the answer must end with."""
    explained: frozenset[str] = frozenset()
    """The ids of the messages whose confirmed calls the plan itself reports on."""
    stored_answer: str | None = None
    """Set if something was forgotten meanwhile. It is stored in the place of the answer and the calls."""


class PlanKit:
    """What all of an agent's turns share of planning."""

    def __init__(self, box: Toolbox, settings: Settings, writer: Writer | None, model: str, instructions: str) -> None:
        self.writer, self.model_name, self.instructions = writer, model, instructions
        # Steps run outside the graph, which alone can give a tool its runtime or state.
        tools = [tool for tool in box.given.values() if hidden_arguments(tool) <= {"tool_call_id"}]
        self.guard = Guard(tools, settings.tool_timeout)
        self.templates = {one.name: one for one in usable_templates(settings.templates, self.guard, bool(writer))}
        self.verbs = frozenset(
            found[0].lower() for name in self.guard.tools if (found := re.match("[A-Za-z]+(?=_)", name))
        )

    def template_for(self, text: str) -> Template | None:
        def matches(template: Template) -> bool:
            shaped = [one for one in template.inputs.values() if one.pattern or one.kind in ("sums", "currency")]
            return template.matches(text, lambda clause: any(said_in(wanted, clause) for wanted in shaped))

        return next(filter(matches, self.templates.values()), None)


def advance(kit: PlanKit, turn: Turn, tools: ToolUse, caller: Caller, planning: Planning) -> Progress:
    """Begin a plan, complete its inputs, resume it, report on it, cancel it, or go on with it after a yes."""
    progress = _Work(kit, turn, tools, caller).whatever_is_asked(planning)
    if progress.calls:
        turn.trace.model_call(OWN, turn.trace.started, (0, 0), progress.calls)
    if progress.plan:
        turn.trace.plan(traced(progress.plan))
    return progress


class _Work:
    """One turn's work on a plan."""

    def __init__(self, kit: PlanKit, turn: Turn, tools: ToolUse, caller: Caller) -> None:
        self._kit, self._turn, self._tools, self._caller, self._handle = kit, turn, tools, caller, turn.handle
        self._asked, self._language = turn.question.message, turn.language
        self._maker = Maker(turn, self._recall, kit.guard, tools.box.picker, self._write if kit.writer else None)
        self._calls: dict[str, list[ToolCall]] = {}
        """By step."""
        self._approvals: dict[str, str] = {}
        """By step, the id under which its call had its yes."""
        self._announced: Plan | None = None
        self._seen: set[str] = set()

    # Choosing the work.

    def whatever_is_asked(self, planning: Planning) -> Progress:
        try:
            work, unfinished = self._on_stored_plan()
        except StoreError:  # The turn warns of that itself.
            work, unfinished = None, None
        work = work or self._on_new_plan(planning)
        if work and not self._caller.has_left() and (progress := work()):
            return progress
        if unfinished is None:
            return Progress()
        self._saw(unfinished)
        return Progress(note=f"{prompt('plan_open')}\n{quoted(unfinished, min(_NOTE_TOKENS, self._turn.budget // 8))}")

    def _on_stored_plan(self) -> tuple[Callable[[], Progress | None] | None, Plan | None]:
        """The work, if the message calls for any; and the unfinished plan that the model should know of."""
        if self._tools.consent.is_answer:
            asked_in = {f"m{call.message_id}" for call in self._tools.consent.calls}
            plans = (one for one in latest(self._handle, _AWAITING) if any(asked_in & {*s.held} for s in one.steps))
            plan = next(plans, None)
            return partial(self._confirmed, plan) if plan else Progress, None
        if cue := read_cue(self._asked.text):
            try:
                plan = stored_plan(self._handle, cue.id) if cue.id else meant_by(cue, self._turn.question)
            except InputError:
                unknown = Phrase("You have no plan {id}.", id=cue.id).into(self._language)
                return partial(Progress, answer=unknown) if cue.is_named else None, None
            if plan:
                return partial(self._cued, cue, plan), None
        opened = self._turn.opened
        plan = open_plan(self._handle) if opened is None or opened.has_open_plan else None
        if plan and self._asked.id in plan.messages:  # The same question again, after a crash.
            return partial(self._resume, plan), None
        return partial(self._answered, plan) if plan and is_answer_to(plan, self._turn.question) else None, plan

    def _on_new_plan(self, planning: Planning) -> Callable[[], Progress | None] | None:
        if planning == "never":
            return None
        text = self._turn.question.text
        template = self._kit.template_for(text)
        if template or (self._kit.writer and (planning == "always" or is_multi_step(text, self._kit.verbs))):
            return partial(self._begin, template, must_plan=planning == "always")
        return None

    # The kinds of work. None leaves the message to the plain tool loop.

    def _begin(self, template: Template | None, *, must_plan: bool) -> Progress | None:
        with suppress(StoreError):  # A plan may have ended with no answer given, and this be its request again.
            for earlier in latest(self._handle, _LATEST):
                if self._asked.id in earlier.messages and earlier.status != "cancelled":
                    return self._resume(earlier)
        if not (plan := self._made(partial(self._maker.new, template, must_plan=must_plan))):
            return None
        with Task(self._turn, plan) as task:
            task.begin()
            return self._carry_out(task)

    def _answered(self, plan: Plan) -> Progress | None:
        self._saw(plan)
        with Task(self._turn, plan) as task:
            if not self._take(task):
                return self._report(task.plan, task.stop)
            make = partial(self._maker.answered, task.plan, self._kit.templates.get(plan.template or ""))
            if task.plan.status != "asking" or not (new := self._made(make)):
                return None
            task.save(new)
            return self._carry_out(task)

    def _cued(self, cue: Cue, plan: Plan) -> Progress:
        if cue.kind != "progress" and self._turn.question.incognito:
            return self._report(plan, "incognito")
        if cue.kind == "resume" and plan.status != "cancelled":
            return self._resume(plan)
        return self._report(self._cancelled(plan) if cue.kind == "cancel" else plan)

    def _resume(self, plan: Plan) -> Progress:
        self._saw(plan)
        with Task(self._turn, plan) as task:
            if not self._take(task):
                return self._report(task.plan, task.stop)
            if task.plan.status == "asking":
                task.save(replace(task.plan, messages=(*task.plan.messages, self._asked.id)))
            return self._carry_out(task)

    def _confirmed(self, plan: Plan) -> Progress:
        self._language = plan.language
        if not self._tools.consent.approved:
            return self._resume(plan) if self._turn.question.consent else self._report(self._cancelled(plan))
        self._saw(plan)
        with Task(self._turn, plan) as task:
            is_mine = self._take(task) and task.plan.status in OPEN
            approved: dict[str, dict[str, Any]] = {}
            for key, call in self._tools.consent.approved.items() if is_mine else ():
                if step := step_for(task.plan, call.name, call.args, f"m{call.message_id}", approved):
                    approved[step.id], self._approvals[step.id] = call.args, key
            progress = self._carry_out(task, approved) if approved else self._report(task.plan, task.stop)
        unused = (spelled(call.name, call.args) for call in self._tools.give_up_unused())
        not_run = (
            Phrase("{call} was not run: its plan has moved on since I asked.", call=call).into(self._language)
            for call in unused
        )
        return replace(progress, remarks=(*progress.remarks, *not_run))

    def _made(self, make: Callable[[], Plan | None]) -> Plan | None:
        try:
            return make()
        except (ModelError, Refused) as error:
            self._warn(Phrase("No plan could be made, so this was answered without one. {reason}", reason=error))
            return None

    def _take(self, task: Task) -> bool:
        try:
            return task.take()
        except StoreError as error:
            task.stop = "cut_off"
            self._warn_unsaved(error)
            return False

    def _cancelled(self, plan: Plan) -> Plan:
        try:
            return cancel(self._handle, plan.id)
        except (StoreError, InputError) as error:
            self._warn_unsaved(error)
            return plan

    # Running the steps.

    def _carry_out(self, task: Task, approved: dict[str, dict[str, Any]] | None = None) -> Progress:
        self._language = task.plan.language
        if task.plan.status not in ("asking", "done", "cancelled"):
            planner = self._maker.planner(task.plan.goal.request)
            means = Means(self._kit.guard, planner, self._call, self._hold, approved or {}, self._announce)
            means = replace(means, abandoned=self._caller.has_left, stopped=self._caller.has_stopped)
            execution = Execution(task, means, self._asked.id)
            execution.run()
            for warning in execution.warnings:
                self._warn(Phrase("The plan could not be mended. {reason}", reason=warning))
        if task.problem:
            self._warn_unsaved(task.problem)
        is_stopped = task.stop or task.plan.status in ("cancelled", "paused")
        progress = self._report(task.plan, task.stop) if is_stopped else self._ended(task.plan)
        return replace(progress, stored_answer=WITHHELD.into(self._language)) if task.is_overtaken else progress

    def _call(self, step: Step, args: dict[str, Any]) -> str:
        call, started = ToolCall(self._approvals.get(step.id) or new_id(), step.tool or "", args), time.perf_counter()
        caller = self._caller
        caller.announce(call)
        result = self._tools.call(call, loop=caller.loop, abandoned=caller.has_left)
        call = replace(call, result=self._tools.pages.first(result))
        self._calls.setdefault(step.id, []).append(call)
        self._turn.trace.tool_call(call.id, started)
        if not caller.has_left():
            caller.announce(call)
        return result

    def _hold(self, step: Step, args: dict[str, Any]) -> str | None:
        result = self._tools.hold(ToolCall(new_id(), step.tool or "", args), self._language)
        return None if error_code(result) == "needs_confirmation" else gist(result)

    def _write(self, instructions: str, data: str) -> str:
        assert self._kit.writer
        started, answer = time.perf_counter(), ""
        try:
            return (answer := self._kit.writer(instructions, data))
        finally:
            tokens = count_tokens(instructions + data), count_tokens(answer)
            self._turn.trace.model_call(self._kit.model_name, started, tokens, estimated=True, for_plan=True)

    def _announce(self, plan: Plan) -> None:
        last, self._announced = self._announced, plan
        if last is None or (last.steps, last.status) != (plan.steps, plan.status):
            self._caller.announce(plan)

    # Telling of it.

    def _ended(self, plan: Plan) -> Progress:
        """The plan has gone as far as it can in this turn."""
        self._announce(plan)
        self._calls = {step.id: self._calls[step.id] for step in plan.steps if step.id in self._calls} | self._calls
        held = frozenset(message for step in plan.steps for message in step.held)
        progress = Progress(plan, self._calls_made(), remarks=tuple(reporting.remarks(plan)), explained=held)
        if plan.status == "asking":
            return replace(progress, answer=" ".join(one.question for one in plan.goal.missing))
        if plan.status == "confirming":
            return replace(progress, answer=f"{reporting.report(plan, plan.language)}\n\n{self._tools.ask_for_yes()}")
        if self._kit.writer is None:
            return replace(progress, answer=reporting.findings(plan))
        note = f"{prompt('plan_ended')}\n{quoted(plan, self._turn.budget // 3, frozenset(self._calls))}"
        return replace(progress, note=note, findings=reporting.findings(plan))

    def _report(self, plan: Plan, remark: str | None = None) -> Progress:
        if remark == "forgotten":
            return Progress(answer=_REMARKS[remark].into(self._language))
        self._saw(plan)
        if remark is None or remark in ("cancelled", "stopped"):
            after = Phrase('Say "continue" to go on with it.').into(self._language) * (plan.status in _RESUMABLE)
        else:
            after = _REMARKS[remark].into(self._language)
        told = (reporting.so_far if remark == "stopped" else reporting.report)(plan, self._language)
        return Progress(plan, self._calls_made(), f"{told}\n{after}".strip())

    def _calls_made(self) -> tuple[ToolCall, ...]:
        return tuple(call for made in list(self._calls.values()) for call in made)

    def _recall(self) -> Context:
        """A plan needs the memory before the first prompt does. A part of the budget is left for what it finds."""
        return self._turn.recall(max(self._turn.room(self._kit.instructions) * 3 // 4, SMALLEST_BUDGET))

    def _saw(self, plan: Plan) -> None:
        """The answer may quote the plan, so it must be blanked when what the plan was made from is forgotten."""
        if plan.id in self._seen:
            return
        self._seen.add(plan.id)
        self._recall()
        with suppress(StoreError), self._handle.store.read() as rows:
            earlier = rows.messages.get(id for id in plan.messages if id != self._asked.id).values()
            self._turn.saw([Hit(one.id, "message", one.text, one.at, 0, one.role) for one in earlier])

    def _warn(self, warning: Phrase) -> None:
        self._turn.warn(warning.into(self._turn.question.told_in or self._language))

    def _warn_unsaved(self, error: Exception) -> None:
        self._warn(Phrase("The plan's progress was not saved. {reason}", reason=error))
