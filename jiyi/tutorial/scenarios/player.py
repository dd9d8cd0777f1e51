"""Playing steps in this process."""

import json
import os
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage

from jiyi.agent.agent import Agent
from jiyi.agent.messages import spoken_text
from jiyi.agent.models import configured_model
from jiyi.agent.run import Reply
from jiyi.errors import JiyiError
from jiyi.memory import Memory
from jiyi.memory.notes import read_memory_block, read_recalled_block
from jiyi.plans import Plan
from jiyi.plans.steps import Tree
from jiyi.records import ToolCall
from jiyi.settings import Settings
from jiyi.text import fold, language_of
from jiyi.text.catalogue import Phrase, message_of
from jiyi.tutorial.scenarios.format import ExpectedCall, ExpectedPlan, Step, alternatives, packaged

# Comparing a turn with what its step expects.


def failures_of(step: Step, reply: Reply, prompt: str) -> list[str]:
    failures: list[str] = []
    for place, text, wanted, unwanted in (
        (
            Phrase("answer", "where a word is expected"),
            fold(reply.text),
            step.expect_keywords,
            step.expect_not_keywords,
        ),
        (Phrase("prompt"), fold(prompt), step.expect_in_prompt, step.expect_not_in_prompt),
    ):
        failures += [
            Phrase("The {place} lacks {word!r}.", place=place, word=word) for word in wanted if fold(word) not in text
        ]
        failures += [
            Phrase("The {place} holds {word!r}.", place=place, word=word) for word in unwanted if fold(word) in text
        ]
    if (expected := step.expect_tool) and not any(_is_call(call, expected) for call in reply.tool_calls):
        call, made = _shown([expected]), _shown(reply.tool_calls) or Phrase("none")
        failures.append(Phrase("Expected the call {call}, but got {made}.", call=call, made=made))
    return failures + (_plan_failures(step.expect_plan, reply.plan) if step.expect_plan else [])


def _plan_failures(expected: ExpectedPlan, plan: Plan | None) -> list[str]:
    if plan is None:
        return [Phrase("Expected a plan, but there is none.")]
    done = sum(step.state == "done" for step in Tree(plan.steps).work())
    failures: list[str] = []
    if plan.status != expected.status:
        failures.append(Phrase("The plan is {status}, not {expected}.", status=plan.status, expected=expected.status))
    if expected.steps_done not in (None, done):
        failures.append(
            Phrase("The plan has {done} steps done, not {steps_done}.", done=done, steps_done=expected.steps_done)
        )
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


# Playing the steps.

Result = dict[str, Any]


def play(steps: Sequence[Step], folder: str, settings: Settings) -> list[Result]:
    """Open the store, play the steps up to the first that ends in an error, and close it."""
    recorder = _Recorder()
    results: list[Result] = []
    with _open_memory(folder, settings) as memory:
        agent = Agent(memory, model=configured_model(settings).model_copy(update={"callbacks": [recorder]}))
        for step in steps:
            try:
                for text in (*_filler(step), step.input):
                    memory.flush()  # The summary that is due is then there in every run, however fast the model is.
                    recorder.texts.clear()
                    reply = agent.ask(text, step.user_id, step.session_id)
            except JiyiError as error:
                return [*results, unanswered(step, message_of(error))]
            results.append(_result(step, reply, failures_of(step, reply, "\n".join(recorder.texts))))
    return results


def unanswered(step: Step, error: str) -> Result:
    return _result(step, Reply(""), [error]) | {"error": error}


def _open_memory(folder: str, settings: Settings) -> Memory:
    """With no model of its own, so that a check downloads nothing and comes out the same on every machine."""
    return Memory(folder, settings=settings.model_copy(update={"reranker": None, "redis_url": None}), embeddings="none")


def _filler(step: Step) -> list[str]:
    return list(islice(cycle(packaged("filler.json")[language_of(step.input)]), step.filler_rounds))


def _result(step: Step, reply: Reply, failures: list[str]) -> Result:
    return {
        "input": step.input,
        "output": reply.text,
        "status": "FAIL" if failures else "PASS",
        **step.model_dump(exclude={"input"}),
        "tool_calls": [{"name": call.name, "args": call.args} for call in reply.tool_calls],
        "warnings": reply.warnings,
        "failures": failures,
        "error": None,
        "process": os.getpid(),
    }


class _Recorder(BaseCallbackHandler):
    """Notes what the model is sent, at the model itself."""

    raise_error = True  # A prompt that went unrecorded would pass every check of what it must not hold.

    def __init__(self) -> None:
        self.texts: list[str] = []

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], **details: Any
    ) -> None:
        if "langgraph_node" not in (details.get("metadata") or {}):  # a summary being written, not the turn
            return
        for message in messages[0]:
            text = spoken_text(message)
            # Notes are quoted as JSON, in which a keyword with a quotation mark is spelt otherwise.
            notes = [*read_memory_block(text), *read_recalled_block(text)[0]]
            calls = [json.dumps(call["args"], ensure_ascii=False) for call in getattr(message, "tool_calls", ())]
            self.texts += [text, *(note.text for note in notes), *calls]
