"""What a turn can do with a plan: begin it, complete its inputs, resume it, cancel it, or go on after a yes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from jiyi.agent.messages import spelled
from jiyi.agent.plan_calls import PlanCalls
from jiyi.agent.plan_making import Maker
from jiyi.agent.plan_outcome import PlanOutcome
from jiyi.agent.planning import PlanKit
from jiyi.agent.run import Run
from jiyi.errors import InputError, ModelError, StoreError
from jiyi.memory.context import Context
from jiyi.plans.drafts import Refused
from jiyi.plans.execution import Execution, Means
from jiyi.plans.records import OPEN, Plan
from jiyi.plans.requests import Cue
from jiyi.plans.steps import step_for
from jiyi.plans.storage import Task, cancel_plan, list_plans
from jiyi.plans.templates import Template
from jiyi.text.plan_notices import NOTICES

_LATEST = 5


class PlanWork:
    def __init__(
        self, kit: PlanKit, run: Run, calls: PlanCalls, outcome: PlanOutcome, recall: Callable[[], Context]
    ) -> None:
        assert run.tools
        self._kit, self._turn, self._tools = kit, run.turn, run.tools
        self._calls, self._outcome = calls, outcome
        self._maker = Maker(run, recall, kit.guard, kit.box.picker, calls.write if kit.writer else None)

    def begin(self, template: Template | None, *, must_plan: bool) -> None:
        with suppress(StoreError):  # A plan may have ended with no answer given, and this be its request again.
            for earlier in list_plans(self._turn.user, _LATEST):
                if self._turn.question.id in earlier.messages and earlier.status != "cancelled":
                    return self.resume(earlier)
        if plan := self._made(partial(self._maker.new, template, must_plan=must_plan)):
            with Task(self._turn, plan) as task:
                task.begin()
                self._carry_out(task)
        return None

    def answered(self, plan: Plan) -> None:
        self._outcome.saw(plan)
        with Task(self._turn, plan) as task:
            if self._take(task) and task.plan.status == "asking":
                template = self._kit.templates.get(plan.template or "")
                if new := self._made(partial(self._maker.answered, task.plan, template)):
                    task.save(new)
                    self._carry_out(task)

    def cued(self, cue: Cue, plan: Plan) -> None:
        if cue.kind != "progress" and self._turn.incognito:
            self._outcome.report(plan, "incognito")
        elif cue.kind == "resume" and plan.status != "cancelled":
            self.resume(plan)
        else:
            self._outcome.report(self._cancelled(plan) if cue.kind == "cancel" else plan)

    def resume(self, plan: Plan) -> None:
        self._outcome.saw(plan)
        with Task(self._turn, plan) as task:
            if self._take(task):
                if task.plan.status == "asking":
                    task.save(replace(task.plan, messages=(*task.plan.messages, self._turn.question.id)))
                self._carry_out(task)

    def confirmed(self, plan: Plan) -> None:
        consent, self._outcome.language = self._tools.consent, plan.language
        if not consent.approved:
            return self._outcome.report(self._cancelled(plan)) if consent.is_declined else self.resume(plan)
        self._outcome.saw(plan)
        with Task(self._turn, plan) as task:
            is_mine = self._take(task) and task.plan.status in OPEN
            approved: dict[str, dict[str, Any]] = {}
            for key, call in consent.approved.items():
                step = step_for(task.plan, call.name, call.args, f"m{call.message_id}", approved) if is_mine else None
                if step:
                    approved[step.id], self._calls.approvals[step.id] = call.args, key
            if approved:
                self._carry_out(task, approved)
            elif is_mine or not task.stop:
                self._outcome.report(task.plan)
        for call in consent.drop_unused():
            consent.tell(NOTICES[self._outcome.language]["not_run"].format(call=spelled(call.name, call.args)))
        return None

    def _made(self, make: Callable[[], Plan | None]) -> Plan | None:
        try:
            return make()
        except (ModelError, Refused) as error:
            self._outcome.warn("not_planned", error)
            return None

    def _take(self, task: Task) -> bool:
        try:
            if task.take():
                return True
        except StoreError as error:
            task.stop = "cut_off"
            self._outcome.warn("not_saved", error)
        self._outcome.report(task.plan, task.stop)
        return False

    def _cancelled(self, plan: Plan) -> Plan:
        try:
            return cancel_plan(self._turn.user, plan.id)
        except (StoreError, InputError) as error:
            self._outcome.warn("not_saved", error)
            return plan

    def _carry_out(self, task: Task, approved: dict[str, dict[str, Any]] | None = None) -> None:
        self._tools.consent.opening()
        self._outcome.language = self._tools.consent.language = task.plan.language
        if task.plan.status not in ("asking", "done", "cancelled"):
            planner = self._maker.planner(task.plan.goal.request)
            calls, watch = self._calls, self._outcome.watch
            means = Means(self._kit.guard, planner, calls.call, calls.hold, approved or {}, watch, calls.is_left)
            execution = Execution(task, means, self._turn.question.id)
            execution.run()
            for warning in execution.warnings:
                self._outcome.warn("not_replanned", warning)
        self._outcome.ended(task)
