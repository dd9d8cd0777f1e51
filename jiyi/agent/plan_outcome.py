"""What comes of a plan in one turn: what the user is told, and what the graph is given to word an answer from."""

from collections.abc import Callable
from contextlib import suppress

from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage, ToolMessage

from jiyi.agent import plan_words
from jiyi.agent.messages import own_step
from jiyi.agent.plan_calls import PlanCalls
from jiyi.agent.run import Run
from jiyi.errors import StoreError
from jiyi.memory.context import Context
from jiyi.plans.records import Plan
from jiyi.plans.storage import Task
from jiyi.plans.telling import quoted
from jiyi.records import Hit
from jiyi.text.plan_notices import NOTICES
from jiyi.text.prompts import prompt

_NOTE_TOKENS = 400
_RESUMABLE = ("asking", "confirming", "paused")


class PlanOutcome:
    def __init__(self, run: Run, calls: PlanCalls, recall: Callable[[], Context], *, has_model: bool) -> None:
        assert run.tools
        self._run, self._turn, self._tools = run, run.turn, run.tools
        self._calls, self._recall, self._has_model = calls, recall, has_model
        self.language = run.turn.language
        self._note = ""
        self._seen: set[str] = set()

    def messages(self) -> list[AnyMessage]:
        """What the graph starts from."""
        messages: list[AnyMessage] = [SystemMessage(self._note)] if self._note else []
        messages.append(HumanMessage(self._run.text))
        if calls := [call for made in self._calls.made.values() for call in made]:
            self._run.record_calls(calls)
            messages.append(own_step(calls=calls))
            messages += (ToolMessage(call.result or "", tool_call_id=call.id, name=call.name) for call in calls)
        return messages

    def remind_of(self, plan: Plan) -> None:
        self._note = f"{prompt('plan_open')}\n{quoted(plan, min(_NOTE_TOKENS, self._run.budget // 8))}"

    def saw(self, plan: Plan) -> None:
        """The answer may quote the plan, so it must be blanked when what the plan was made from is forgotten."""
        if plan.id in self._seen:
            return
        self._seen.add(plan.id)
        self._recall()
        with suppress(StoreError), self._turn._store.read() as rows:
            earlier = rows.messages.get(id for id in plan.messages if id != self._turn.question.id).values()
            self._turn.saw([Hit(one.id, "message", one.text, one.at, 0, one.role) for one in earlier])

    def watch(self, plan: Plan) -> None:
        last, self._run.plan = self._run.plan, plan
        if last is None or (last.steps, last.status) != (plan.steps, plan.status):
            self._run.announce(plan)

    def ended(self, task: Task) -> None:
        """The run has gone as far as it can."""
        if task.problem:
            self.warn("not_saved", task.problem)
        plan = task.plan
        if task.is_overtaken:
            self._run.stored_answer = NOTICES[plan.language]["withheld"]
        if task.stop or plan.status in ("cancelled", "paused"):
            return self.report(plan, task.stop)
        self.watch(plan)
        made = self._calls.made
        self._calls.made = {step.id: made[step.id] for step in plan.steps if step.id in made} | made
        self._note = f"{prompt('plan_ended')}\n{quoted(plan, self._run.budget // 3, frozenset(self._calls.made))}"
        self._tools.consent.leave_untold({message for step in plan.steps for message in step.held})
        for remark in plan_words.remarks(plan):
            self._tools.consent.tell(remark)
        if plan.status == "asking":
            self.say(" ".join(one.question for one in plan.goal.missing))
        elif plan.status == "confirming":
            self.say(f"{plan_words.report(plan, plan.language)}\n\n{self._tools.consent.asking().text}")
        elif not self._has_model:
            self.say(plan_words.findings(plan))
        else:
            self._tools.findings = plan_words.findings(plan)
        return None

    def report(self, plan: Plan, remark: str | None = None) -> None:
        words = NOTICES[self.language]
        if remark == "forgotten":
            self._run.plan, self._calls.made, self._note = None, {}, ""
            return self.say(words[remark])
        self._run.plan = plan
        self.saw(plan)
        after = words[remark] if remark not in (None, "cancelled") else words["go_on"] * (plan.status in _RESUMABLE)
        return self.say(f"{plan_words.report(plan, self.language)}\n{after}".strip())

    def say(self, text: str) -> None:
        self._tools.said = own_step(text)

    def warn(self, what: str, reason: object) -> None:
        self._tools.consent.warnings.append(NOTICES[self.language][what].format(reason=reason))
