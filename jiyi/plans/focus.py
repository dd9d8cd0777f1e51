"""Which stored plan a message is about, if any."""

from typing import Literal

from jiyi.memory.archive import in_rounds, is_answered
from jiyi.memory.question import Question
from jiyi.plans.records import OPEN, Plan
from jiyi.plans.requests import Cue, is_small_talk, read_cue
from jiyi.plans.storage import latest
from jiyi.records import Message, Trace
from jiyi.text.consent import read_yes_no
from jiyi.text.words import terms

Focus = Literal["plan", "progress", "nothing", "other"]

_PLANS = 20
_REACH = 8


def meant_by(cue: Cue, question: Question) -> Plan | None:
    """A bare "continue" means a plan only if the session has been about that plan, or about nothing yet."""
    plans = [plan for plan in latest(question.handle, _PLANS) if _is_on(cue.topic, plan)]
    if cue.topic and not cue.is_named:  # "Cancel my order" and "any updates on the order?" are about the order itself.
        plans = [plan for plan in plans if cue.kind != "cancel" and plan.status not in ("done", "cancelled")]
    if not plans:
        return None
    focus, plan = _focus(question, plans)
    plan = plan or next((one for one in plans if one.status in OPEN and cue.kind != "progress"), plans[0])
    is_named = cue.is_named or bool(cue.topic)
    if not is_named and (focus == "other" or (focus == "nothing" and cue.kind == "cancel")):
        return None
    if cue.kind == "progress" or plan.status in OPEN:
        return plan
    if plan.status == "failed":
        return plan if is_named or focus != "nothing" or _is_latest_news(question, plan) else None
    if cue.kind == "cancel":
        return None
    # After a plan's answer, "continue" asks for more of that answer.
    is_asked_after = focus == "progress" or (cue.is_named and focus != "other")
    return plan if is_asked_after or (plan.status == "done" and not _was_reported(question, plan)) else None


def is_answer_to(plan: Plan, question: Question) -> bool:
    """Whether the session's last round put the plan's question."""
    if plan.status != "asking" or not question.is_saved:
        return False
    return any(whole[0].id in plan.messages and is_answered(whole) for whole in _earlier(question, 1))


def _focus(question: Question, plans: list[Plan]) -> tuple[Focus, Plan | None]:
    if not question.is_saved:
        return "other", None
    asked_after = False
    for asked, *_ in reversed(_earlier(question, _REACH)):
        if plan := next((plan for plan in plans if asked.id in plan.messages), None):
            return "progress" if asked_after else "plan", plan
        cue = read_cue(asked.text)
        if cue and (cue.is_named or (cue.topic and any(_is_on(cue.topic, plan) for plan in plans))):
            named = (plan for plan in plans if plan.id == cue.id or (cue.topic and _is_on(cue.topic, plan)))
            return "progress" if asked_after or cue.kind == "progress" else "plan", next(named, None)
        if not ((cue and not cue.topic) or is_small_talk(asked.text) or read_yes_no(asked.text) is not None):
            return "other", None
        asked_after |= bool(cue and cue.kind == "progress")
    return "other" if question.message.round > _REACH + 1 else "progress" if asked_after else "nothing", None


def _earlier(question: Question, count: int) -> list[list[Message]]:
    with question.handle.store.read() as rows:
        session, last = rows.sessions.find(question.session), question.message.round - 1
        return (
            [list(whole) for whole in in_rounds(rows.messages.rounds(session, last - count + 1, last))]
            if session
            else []
        )


def _is_on(topic: str, plan: Plan) -> bool:
    """Chinese is compared by its characters, since the words may come in another order."""
    if not topic:
        return True
    known = set(terms(" ".join([plan.goal.request, plan.goal.task, *(step.title for step in plan.steps)])))
    wanted = [term for term in terms(topic) if term.isascii() or len(term) == 1]
    found = [term in known or (len(term) > 4 and any(one[:5] == term[:5] for one in known)) for term in wanted]
    return sum(found) * 3 > len(found) * 2


def _was_reported(question: Question, plan: Plan) -> bool:
    """A process may have died between the last step and the answer."""
    return any(trace.at >= plan.updated_at for trace in _last_trace(question))


def _is_latest_news(question: Question, plan: Plan) -> bool:
    last = _last_trace(question)
    return not last or last[0].at < plan.updated_at or last[0].details.get("plan", {}).get("id") == plan.id


def _last_trace(question: Question) -> list[Trace]:
    with question.handle.store.read() as rows:
        return rows.traces.latest(1, None)
