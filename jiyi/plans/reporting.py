"""What is said of a plan with no model: its progress, its findings, and what the user must be told."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from jiyi.plans.execution import UNKNOWN
from jiyi.plans.records import Plan, Step
from jiyi.plans.steps import Tree, arguments, as_words
from jiyi.plans.telling import briefly, drawn, heading, to_do
from jiyi.text import Language
from jiyi.text.catalogue import Phrase
from jiyi.text.requests.quantities import Days, days_in
from jiyi.tools.wording import CALCULATE, CLOCK, EXCHANGE, WEATHER, Outcome, Phrasebook, Request, word_results


def report(plan: Plan, language: Language) -> str:
    say = Phrasebook(language, traditional=False)
    return "\n".join(
        drawn(plan, language, lambda step: _worded(plan, [step], say)[0] if _is_known(step) else _plain(step))
    )


def so_far(plan: Plan, language: Language) -> str:
    """For someone who has watched its steps."""
    return f"{heading(plan, language)}\n{findings(plan)}".strip()


def findings(plan: Plan) -> str:
    say = Phrasebook.suiting([plan.goal.request])
    ended = [step for step in Tree(plan.steps).work() if step.result is not None and step.error != UNKNOWN]
    lines = _worded(plan, list(filter(_is_known, ended)), say)
    return "\n".join([*lines, *(f"{step.title}: {_plain(step)}" for step in ended if not _is_known(step))])


def remarks(plan: Plan) -> Iterator[str]:
    if plan.goal.assumed:
        assumed = (f"{name} = {_spoken(value)}" for name, value in plan.goal.assumed.items())
        values = Phrase("; ").into(plan.language).join(assumed)
        yield Phrase("You did not say, so I assumed: {values}.", values=values).into(plan.language)
    for step in plan.steps:
        if step.error == UNKNOWN:
            yield Phrase(
                '"{title}" was started, but its outcome is unknown. I will not run it again:'
                " please check whether it took effect.",
                title=step.title,
            ).into(plan.language)
    if plan.status == "failed" and (steps := to_do(plan)):
        if plan.id:
            advice = Phrase(
                'These steps are not done. You can do them yourself, or say "continue" later:\n{steps}', steps=steps
            )
        else:
            advice = Phrase("These steps are not done. You can do them yourself:\n{steps}", steps=steps)
        yield advice.into(plan.language)


def _is_known(step: Step) -> bool:
    return step.tool in (WEATHER, CLOCK, EXCHANGE) and step.kept


def _plain(step: Step) -> str:
    is_sum = step.tool == CALCULATE and isinstance(step.result, dict) and "result" in step.result
    return str(step.result["result"]) if is_sum else briefly(step)


def _worded(plan: Plan, steps: Sequence[Step], say: Phrasebook) -> list[str]:
    outcomes, days = [], days_in(plan.goal.request) or Days()
    for step in steps:
        args = step.args
        with suppress(LookupError):
            args = arguments(plan, step)
        data = step.result if isinstance(step.result, dict) else {}
        outcomes.append(Outcome(step.tool or "", args, as_words(step.result), data, step.error or ""))
    return word_results(outcomes, [Request(one.tool, one.args, days) for one in outcomes if one.tool == WEATHER], say)


def _spoken(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_spoken, value))
    return " ".join(map(as_words, value.values())) if isinstance(value, dict) else as_words(value)
