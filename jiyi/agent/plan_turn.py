"""Plans in one turn. They run ahead of the graph, which is given the calls that were made and words the answer."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage, ToolMessage

from jiyi.agent import plan_words
from jiyi.agent.plan_focus import is_answer_to, meant_by
from jiyi.agent.plan_making import Maker
from jiyi.agent.planning import PlanKit, Planning
from jiyi.agent.run import Run
from jiyi.agent.tool_steps import gist, new_id, own_step, spelled
from jiyi.errors import InputError, ModelError, StoreError
from jiyi.language.plan_notices import NOTICES
from jiyi.language.plan_requests import Cue, is_multi_step, read_cue
from jiyi.language.prompts import prompt
from jiyi.memory.tasks.records import OPEN, Plan, Step
from jiyi.memory.tasks.state import cancel_plan, get_plan, list_plans, open_plan
from jiyi.memory.tasks.task import Task
from jiyi.plans.drafts import Refused
from jiyi.plans.execution import Execution, Means, step_for
from jiyi.plans.telling import quoted
from jiyi.plans.templates import Template
from jiyi.records import Hit, ToolCall
from jiyi.tools.daemons import in_thread
from jiyi.tools.results import error_code

_NOTE_TOKENS = 400
_LATEST = 5
_AWAITING = 100
"""How many plans are searched for the one that a yes belongs to."""
_RESUMABLE = ("asking", "confirming", "paused")


class PlanTurn:
    def __init__(self, kit: PlanKit, run: Run, planning: Planning, instructions: str) -> None:
        assert run.tools
        self._kit, self.run, self._turn, self._tools = kit, run, run.turn, run.tools
        self._planning, self._writer = planning, self._write if kit.writer else None
        self._recall = partial(run.recall_ahead, instructions)
        self._maker = Maker(run, self._recall, kit.guard, kit.box.picker, self._writer)
        self._language, self._note = run.turn.language, ""
        self._calls: dict[str, list[ToolCall]] = {}
        self._approvals: dict[str, str] = {}
        self._seen: set[str] = set()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._left = threading.Event()

    def route(self) -> Callable[[], object] | None:
        """Save the question, and return the work that it calls for. An ordinary turn calls for none."""
        turn = self._turn
        if self.run.begin([HumanMessage(self.run.text)]):
            return None
        try:
            if work := self._on_stored():
                return work
        except StoreError:  # The turn warns of that itself.
            pass
        if self._planning == "never":
            return None
        text = turn._query or turn.question.text
        template = self._kit.template_for(text)
        if template or (self._writer and (self._planning == "always" or is_multi_step(text, self._kit.verbs))):
            return partial(self._begin, template)
        return None

    async def awaited(self, work: Callable[[], object]) -> None:
        """Async tools then run in the caller's loop, and a caller who stops waiting pauses the plan."""
        self._loop = asyncio.get_running_loop()
        try:
            await asyncio.wrap_future(in_thread(work))
        finally:
            self._left.set()

    def messages(self) -> list[AnyMessage]:
        """What the graph starts from."""
        messages: list[AnyMessage] = [SystemMessage(self._note)] if self._note else []
        messages.append(HumanMessage(self.run.text))
        if calls := [call for made in self._calls.values() for call in made]:
            self.run.record_calls(calls)
            messages.append(own_step(calls=calls))
            messages += (ToolMessage(call.result or "", tool_call_id=call.id, name=call.name) for call in calls)
        return messages

    def _on_stored(self) -> Callable[[], object] | None:
        turn, consent = self._turn, self._tools.consent
        if consent.may_be_answer and consent.opening() and (asked_in := consent.answers_to()):
            plans = (plan for plan in list_plans(turn.user, _AWAITING) if any(asked_in & {*s.held} for s in plan.steps))
            plan = next(plans, None)
            return partial(self._confirmed, plan) if plan else lambda: None
        if cue := read_cue(turn.question.text):
            try:
                plan = get_plan(turn.user, cue.id) if cue.id else meant_by(cue, turn)
            except InputError:
                return (
                    partial(self._say, NOTICES[self._language]["no_such_plan"].format(id=cue.id))
                    if cue.is_named
                    else None
                )
            if plan:
                return partial(self._cued, cue, plan)
        if plan := open_plan(turn.user):
            if turn.question.id in plan.messages:  # The same question again, after a crash.
                return partial(self._resume, plan)
            self._note = f"{prompt('plan_open')}\n{quoted(plan, min(_NOTE_TOKENS, self.run.budget // 8))}"
            if is_answer_to(plan, turn):
                return partial(self._answered, plan)
            self._saw(plan)
        return None

    def _begin(self, template: Template | None) -> None:
        with suppress(StoreError):  # A plan may have ended with no answer given, and this be its request again.
            for earlier in list_plans(self._turn.user, _LATEST):
                if self._turn.question.id in earlier.messages and earlier.status != "cancelled":
                    return self._resume(earlier)
        if plan := self._made(partial(self._maker.new, template, must_plan=self._planning == "always")):
            with Task(self._turn, plan) as task:
                task.begin()
                self._carry_out(task)
        return None

    def _answered(self, plan: Plan) -> None:
        self._saw(plan)
        with Task(self._turn, plan) as task:
            if self._take(task) and task.plan.status == "asking":
                template = self._kit.templates.get(plan.template or "")
                if new := self._made(partial(self._maker.answered, task.plan, template)):
                    task.save(new)
                    self._carry_out(task)

    def _cued(self, cue: Cue, plan: Plan) -> None:
        if cue.kind != "progress" and self._turn.incognito:
            self._report(plan, "incognito")
        elif cue.kind == "resume" and plan.status != "cancelled":
            self._resume(plan)
        else:
            self._report(self._cancelled(plan) if cue.kind == "cancel" else plan)

    def _resume(self, plan: Plan) -> None:
        self._saw(plan)
        with Task(self._turn, plan) as task:
            if self._take(task):
                if task.plan.status == "asking":
                    task.save(replace(task.plan, messages=(*task.plan.messages, self._turn.question.id)))
                self._carry_out(task)

    def _confirmed(self, plan: Plan) -> None:
        consent, self._language = self._tools.consent, plan.language
        if not consent.approved:
            return self._report(self._cancelled(plan)) if consent.is_declined else self._resume(plan)
        self._saw(plan)
        with Task(self._turn, plan) as task:
            is_mine = self._take(task) and task.plan.status in OPEN
            approved: dict[str, dict[str, Any]] = {}
            for key, call in consent.approved.items():
                step = step_for(task.plan, call.name, call.args, f"m{call.message_id}", approved) if is_mine else None
                if step:
                    approved[step.id], self._approvals[step.id] = call.args, key
            if approved:
                self._carry_out(task, approved)
            elif is_mine or not task.stop:
                self._report(task.plan)
        for call in consent.drop_unused():
            consent.tell(NOTICES[self._language]["not_run"].format(call=spelled(call.name, call.args)))
        return None

    def _saw(self, plan: Plan) -> None:
        """The answer may quote the plan, so it must be blanked when what the plan was made from is forgotten."""
        if plan.id in self._seen:
            return
        self._seen.add(plan.id)
        self._recall()
        with suppress(StoreError), self._turn._store.read() as rows:
            earlier = rows.messages.get(id for id in plan.messages if id != self._turn.question.id).values()
            self._turn.saw([Hit(one.id, "message", one.text, one.at, 0, one.role) for one in earlier])

    def _made(self, make: Callable[[], Plan | None]) -> Plan | None:
        try:
            return make()
        except (ModelError, Refused) as error:
            self._warn("not_planned", error)
            return None

    def _take(self, task: Task) -> bool:
        try:
            if task.take():
                return True
        except StoreError as error:
            task.stop = "cut_off"
            self._warn("not_saved", error)
        self._report(task.plan, task.stop)
        return False

    def _cancelled(self, plan: Plan) -> Plan:
        try:
            return cancel_plan(self._turn.user, plan.id)
        except (StoreError, InputError) as error:
            self._warn("not_saved", error)
            return plan

    def _carry_out(self, task: Task, approved: dict[str, dict[str, Any]] | None = None) -> None:
        self._tools.consent.opening()
        self._language = self._tools.consent.language = task.plan.language
        if task.plan.status not in ("asking", "done", "cancelled"):
            planner = self._maker.planner(task.plan.goal.request)
            means = Means(self._kit.guard, planner, self._call, self._hold, approved or {}, self._watch, self._is_left)
            execution = Execution(task, means, self._turn.question.id)
            execution.run()
            for warning in execution.warnings:
                self._warn("not_replanned", warning)
        if task.problem:
            self._warn("not_saved", task.problem)
        plan = task.plan
        if task.is_overtaken:
            self.run.stored_answer = NOTICES[plan.language]["withheld"]
        if task.stop or plan.status in ("cancelled", "paused"):
            return self._report(plan, task.stop)
        self._watch(plan)
        self._calls = {step.id: self._calls[step.id] for step in plan.steps if step.id in self._calls} | self._calls
        self._note = f"{prompt('plan_ended')}\n{quoted(plan, self.run.budget // 3, frozenset(self._calls))}"
        self._tools.consent.leave_untold({message for step in plan.steps for message in step.held})
        for remark in plan_words.remarks(plan):
            self._tools.consent.tell(remark)
        if plan.status == "asking":
            self._say(" ".join(one.question for one in plan.goal.missing))
        elif plan.status == "confirming":
            self._say(f"{plan_words.report(plan, plan.language)}\n\n{self._tools.consent.asking().text}")
        elif self._writer is None:
            self._say(plan_words.findings(plan))
        else:
            self._tools.findings = plan_words.findings(plan)
        return None

    def _write(self, instructions: str, data: str) -> str:
        assert self._kit.writer
        started, answer = time.perf_counter(), ""
        try:
            return (answer := self._kit.writer(instructions, data))
        finally:
            self.run.record_planning(self._kit.model_name, started, instructions + data, answer)

    def _call(self, step: Step, args: dict[str, Any]) -> str:
        call, started = ToolCall(self._approvals.get(step.id) or new_id(), step.tool or "", args), time.perf_counter()
        self.run.announce(call)
        result = self._tools.whole_result(call, loop=self._loop, abandoned=self._is_left)
        call = replace(call, result=self._tools.pages.first(result))
        self._calls.setdefault(step.id, []).append(call)
        self.run.record_tool(call.id, started)
        if not self._is_left():
            self.run.announce(call)
        return result

    def _hold(self, step: Step, args: dict[str, Any]) -> str | None:
        result = self._tools.consent.hold(ToolCall(new_id(), step.tool or "", args))
        return None if error_code(result) == "needs_confirmation" else gist(result)

    def _watch(self, plan: Plan) -> None:
        last, self.run.plan = self.run.plan, plan
        if last is None or (last.steps, last.status) != (plan.steps, plan.status):
            self.run.announce(plan)

    def _is_left(self) -> bool:
        return self._left.is_set() or self.run.is_abandoned

    def _report(self, plan: Plan, remark: str | None = None) -> None:
        words = NOTICES[self._language]
        if remark == "forgotten":
            self.run.plan, self._calls, self._note = None, {}, ""
            return self._say(words[remark])
        self.run.plan = plan
        self._saw(plan)
        after = words[remark] if remark not in (None, "cancelled") else words["go_on"] * (plan.status in _RESUMABLE)
        return self._say(f"{plan_words.report(plan, self._language)}\n{after}".strip())

    def _say(self, text: str) -> None:
        self._tools.said = own_step(text)

    def _warn(self, what: str, reason: object) -> None:
        self._tools.consent.warnings.append(NOTICES[self._language][what].format(reason=reason))
