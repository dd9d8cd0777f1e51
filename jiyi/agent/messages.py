"""Between LangChain's messages and the archive's."""

import json
import uuid
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage

from jiyi.memory.checks import MAX_CHARACTERS, text_of
from jiyi.records import Message, ToolCall
from jiyi.text import clean, without_reasoning
from jiyi.text.tokens import cut
from jiyi.tools.results import as_text, in_shape, parsed


def spoken_text(message: BaseMessage) -> str:
    """A message's words, with no picture and no reasoning."""
    text = clean(str(text_of(message.content)))
    return without_reasoning(text) if isinstance(message, AIMessage) else text


def is_inserted(message: BaseMessage) -> bool:
    """Whether middleware wrote it in the user's role, as SummarizationMiddleware does. LangChain marks such."""
    return isinstance(message, HumanMessage) and bool(message.additional_kwargs.get("lc_source"))


def last_question(messages: Sequence[BaseMessage]) -> int:
    """The position of the user's last message, or -1."""
    said = (i for i in reversed(range(len(messages))) if isinstance(messages[i], HumanMessage))
    return next((i for i in said if not is_inserted(messages[i])), -1)


def to_archive(messages: Iterable[BaseMessage], at: datetime) -> list[Message]:
    """System messages and inserted ones are a program's, not the conversation's, and are left out."""
    records = []
    for message in messages:
        text, name = spoken_text(message), message.name and clean(message.name)
        if isinstance(message, HumanMessage) and not is_inserted(message):
            records.append(Message("user", text[:MAX_CHARACTERS], at, name))
        elif isinstance(message, AIMessage):
            calls = tuple(ToolCall(call["id"] or "", call["name"], call["args"]) for call in message.tool_calls)
            records.append(Message("assistant", text, at, tool_calls=calls))
        elif isinstance(message, ToolMessage):
            records.append(Message("tool", text, at, name, tool_call_id=clean(message.tool_call_id)))
    return records


def with_speaker(text: str, name: str | None) -> str:
    """Providers allow few characters in `name`, so a speaker's name goes in the text."""
    return f"{clean(name)}: {text}" if name else text


def from_archive(message: Message) -> AnyMessage:
    if message.role == "user":
        return HumanMessage(with_speaker(message.text, message.name))
    if message.role == "tool":
        return ToolMessage(message.text, tool_call_id=message.tool_call_id)
    calls = [{"id": call.id, "name": call.name, "args": call.args} for call in message.tool_calls]
    return AIMessage(message.text, tool_calls=calls)


# Reading the tool calls of a turn from its messages, and writing the steps that no model makes.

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
