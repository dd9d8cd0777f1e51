"""Reading the tool calls of a turn from its messages, and writing the steps that no model makes."""

import json
import uuid
from collections.abc import Iterable, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from jiyi.agent.messages import spoken_text
from jiyi.records import ToolCall
from jiyi.text.tokens import cut
from jiyi.tools.results import as_text, in_shape, parsed

OWN = "jiyi"
"""Stands for the model's name in a step that code made."""

_FINDING_TOKENS = 150


def calls_made(steps: Sequence[AnyMessage]) -> list[ToolCall]:
    """Some providers use the same call id in every step, so a result belongs to the nearest call before it."""
    made: list[ToolCall] = []
    results: dict[str | None, str] = {}
    for step in reversed(steps):
        if isinstance(step, ToolMessage):
            results[step.tool_call_id] = spoken_text(step)
        elif isinstance(step, AIMessage):
            made[:0] = [ToolCall(c["id"] or "", c["name"], c["args"], results.get(c["id"])) for c in step.tool_calls]
            results = {}
    return made


def own_step(text: str = "", calls: Iterable[ToolCall] = ()) -> AIMessage:
    made = [{"id": call.id, "name": call.name, "args": call.args} for call in calls]
    return AIMessage(text, tool_calls=made, response_metadata={"model_name": OWN})


def new_id() -> str:
    return uuid.uuid4().hex[:9]  # the only length that Mistral accepts


def signature(name: str, args: dict[str, Any]) -> str:
    """Equal for the same call."""
    return name + json.dumps(args, sort_keys=True, default=str)


def spelled(name: str, args: dict[str, Any]) -> str:
    """A call in full, on one line, with nothing in it that cannot be seen: the user may be agreeing to it."""
    listed = ", ".join(
        f"{key if key.isidentifier() else json.dumps(key)}={json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in args.items()
    )
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in f"{name}({listed})")


def gist(result: str) -> str:
    """A result's data or its error's message."""
    shaped = in_shape(parsed(result))
    return result if shaped is None else as_text(shaped["data"]) if shaped["ok"] else shaped["error"]["message"]


def findings(calls: Iterable[ToolCall]) -> str:
    lines = (
        f"- {call.name}: {' '.join(cut(gist(call.result), _FINDING_TOKENS).split())}" for call in calls if call.result
    )
    return "\n".join(dict.fromkeys(lines))
