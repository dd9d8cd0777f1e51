"""A prompt, taken apart into memory's notes, the rounds of the conversation and the tools' results."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
from pydantic_core import from_json

from jiyi.memory.notes import Note, read_memory_block, read_recalled_block, read_today
from jiyi.text import clean
from jiyi.text.tokens import cut
from jiyi.tools.wording import Outcome

FIND_TOOLS = "find_tools"

_GIST_TOKENS = 1000
_SUMMARY_MARK = "【对话摘要】"


@dataclass(slots=True)
class Round:
    """What the user said, and all that followed. `results` holds each tool's output by the id of its call."""

    said: str
    calls: list[ToolCall] = field(default_factory=list)
    results: dict[str, str] = field(default_factory=dict)
    reply: str = ""

    @property
    def gist(self) -> str:
        """As much as is read for requests and questions. In a long message they stand at the start or the end."""
        return cut(self.said, _GIST_TOKENS)


@dataclass(frozen=True, slots=True)
class Prompt:
    """`memory` holds the system message's notes, and `window` the rounds before the `current` one.

    `today` is None unless jiyi's memory made the prompt.
    """

    memory: list[Note]
    window: list[Round]
    recalled: list[Note]
    today: date | None
    current: Round


def read_prompt(messages: Sequence[BaseMessage]) -> Prompt:
    memory: list[Note] = []
    recalled: list[Note] = []
    rounds: list[Round] = []
    today = None
    for message in messages:
        text = clean(str(message.text))
        if isinstance(message, SystemMessage):
            memory += read_memory_block(text) + _plain_summary(text)
            today = read_today(text) or today
        elif isinstance(message, HumanMessage):
            recalled, said = read_recalled_block(text)
            rounds.append(Round(said.strip()))
        elif rounds and isinstance(message, AIMessage):
            rounds[-1].calls += message.tool_calls
            rounds[-1].reply = text
        elif rounds and isinstance(message, ToolMessage):
            rounds[-1].results[message.tool_call_id] = text
    return Prompt(memory, rounds[:-1], recalled, today, rounds[-1] if rounds else Round(""))


def _plain_summary(system_text: str) -> list[Note]:
    summary = system_text.partition(_SUMMARY_MARK)[2].partition("<memory>")[0]
    return [Note("summary", text) for line in summary.splitlines() if (text := line.strip(" -•:："))]


# What the tools answered.


def outcomes(current: Round) -> list[Outcome]:
    """The results of a round's tool calls, in the order of the calls."""
    calls = [call for call in current.calls if call["id"] in current.results and call["name"] != FIND_TOOLS]
    return [_outcome(call["name"], call["args"], current.results[call["id"] or ""]) for call in calls]


def _outcome(tool: str, args: dict[str, Any], text: str) -> Outcome:
    try:
        result = json.loads(text)
    except (ValueError, RecursionError):
        return Outcome(tool, args, text)
    match result:
        case {"ok": True, "data": str(start), "more": _}:
            return Outcome(tool, args, start, _whole_part(start), is_cut=True)
        case {"ok": True, "data": data}:
            said = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
            return Outcome(tool, args, said, data if isinstance(data, dict) else {})
        case {"ok": False, "error": {"code": str(code), "message": str(message)}}:
            return Outcome(tool, args, message, error=code)
    return Outcome(tool, args, text)


def _whole_part(start: str) -> dict[str, Any]:
    """An object that was cut, less the last item or field, which may be half a number."""
    try:
        data = from_json(start, allow_partial=True)
    except ValueError:
        return {}
    if not (data and isinstance(data, dict)):
        return {}
    name, last = data.popitem()
    return data | ({name: last[:-1]} if isinstance(last, list) else {})
