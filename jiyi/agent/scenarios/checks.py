"""Comparing a turn with what its step expects."""

import json
from collections.abc import Sequence
from typing import Any

from jiyi.agent.run import Reply
from jiyi.agent.scenarios.format import ExpectedCall, ExpectedPlan, Step, alternatives
from jiyi.plans import Plan
from jiyi.plans.steps import Tree
from jiyi.records import ToolCall
from jiyi.text import fold


def failures_of(step: Step, reply: Reply, prompt: str) -> list[str]:
    failures = []
    for place, text, wanted, unwanted in (
        ("answer", fold(reply.text), step.expect_keywords, step.expect_not_keywords),
        ("prompt", fold(prompt), step.expect_in_prompt, step.expect_not_in_prompt),
    ):
        failures += [f"The {place} lacks {word!r}." for word in wanted if fold(word) not in text]
        failures += [f"The {place} holds {word!r}." for word in unwanted if fold(word) in text]
    if (expected := step.expect_tool) and not any(_is_call(call, expected) for call in reply.tool_calls):
        failures.append(f"Expected the call {_shown([expected])}, but got {_shown(reply.tool_calls) or 'none'}.")
    return failures + (_plan_failures(step.expect_plan, reply.plan) if step.expect_plan else [])


def _plan_failures(expected: ExpectedPlan, plan: Plan | None) -> list[str]:
    if plan is None:
        return ["Expected a plan, but there is none."]
    done = sum(step.state == "done" for step in Tree(plan.steps).work())
    failures = [f"The plan is {plan.status}, not {expected.status}."] * (plan.status != expected.status)
    if expected.steps_done not in (None, done):
        failures.append(f"The plan has {done} steps done, not {expected.steps_done}.")
    return failures


def _is_call(call: ToolCall, expected: ExpectedCall) -> bool:
    return call.name == expected.name and all(
        name in call.args and any(_is_value(call.args[name], one) for one in alternatives(value))
        for name, value in expected.args.items()
    )


def _is_value(given: Any, expected: Any) -> bool:
    """A model may write 上海市 for 上海, or "100" for 100."""
    if isinstance(expected, str) and isinstance(given, str):
        return fold(expected) in fold(given)
    try:
        return float(given) == float(expected)
    except (TypeError, ValueError, OverflowError):
        return bool(given == expected)


def _shown(calls: Sequence[ToolCall | ExpectedCall]) -> str:
    return ", ".join(f"{call.name}({json.dumps(call.args, ensure_ascii=False, default=str)})" for call in calls)
