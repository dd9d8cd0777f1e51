"""Plans in one turn. They run ahead of the graph, which is given the calls that were made and words the answer."""

from collections.abc import Callable
from functools import partial

from langchain_core.messages import AnyMessage, HumanMessage

from jiyi.agent.plan_calls import PlanCalls
from jiyi.agent.plan_focus import is_answer_to, meant_by
from jiyi.agent.plan_outcome import PlanOutcome
from jiyi.agent.plan_work import PlanWork
from jiyi.agent.planning import PlanKit, Planning
from jiyi.agent.run import Run
from jiyi.errors import InputError, StoreError
from jiyi.plans.requests import is_multi_step, read_cue
from jiyi.plans.storage import get_plan, list_plans, open_plan
from jiyi.text.plan_notices import NOTICES

_AWAITING = 100
"""How many plans are searched for the one that a yes belongs to."""


class PlanTurn:
    def __init__(self, kit: PlanKit, run: Run, planning: Planning, instructions: str) -> None:
        assert run.tools
        self._kit, self.run, self._turn, self._tools, self._planning = kit, run, run.turn, run.tools, planning
        recall = partial(run.recall_ahead, instructions)
        self._calls = PlanCalls(kit, run)
        self._outcome = PlanOutcome(run, self._calls, recall, has_model=kit.writer is not None)
        self._work = PlanWork(kit, run, self._calls, self._outcome, recall)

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
        if template or (self._kit.writer and (self._planning == "always" or is_multi_step(text, self._kit.verbs))):
            return partial(self._work.begin, template, must_plan=self._planning == "always")
        return None

    async def awaited(self, work: Callable[[], object]) -> None:
        await self._calls.awaited(work)

    def messages(self) -> list[AnyMessage]:
        return self._outcome.messages()

    def _on_stored(self) -> Callable[[], object] | None:
        turn, consent = self._turn, self._tools.consent
        if consent.may_be_answer and consent.opening() and (asked_in := consent.answers_to()):
            plans = (plan for plan in list_plans(turn.user, _AWAITING) if any(asked_in & {*s.held} for s in plan.steps))
            plan = next(plans, None)
            return partial(self._work.confirmed, plan) if plan else lambda: None
        if cue := read_cue(turn.question.text):
            try:
                plan = get_plan(turn.user, cue.id) if cue.id else meant_by(cue, turn)
            except InputError:
                return (
                    partial(self._outcome.say, NOTICES[self._outcome.language]["no_such_plan"].format(id=cue.id))
                    if cue.is_named
                    else None
                )
            if plan:
                return partial(self._work.cued, cue, plan)
        if plan := open_plan(turn.user):
            if turn.question.id in plan.messages:  # The same question again, after a crash.
                return partial(self._work.resume, plan)
            self._outcome.remind_of(plan)
            if is_answer_to(plan, turn):
                return partial(self._work.answered, plan)
            self._outcome.saw(plan)
        return None
