"""A prompt, taken apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage

from jiyi.memory.notes import Note, read_memory_block, read_recalled_block
from jiyi.text import clean
from jiyi.text.tokens import cut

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
    memory: list[Note]
    window: list[Round]
    recalled: list[Note]
    now: datetime | None
    current: Round


def read_prompt(messages: Sequence[BaseMessage]) -> Prompt:
    memory: list[Note] = []
    recalled: list[Note] = []
    rounds: list[Round] = []
    now = None
    for message in messages:
        text = clean(str(message.text))
        if isinstance(message, SystemMessage):
            memory += read_memory_block(text) + _plain_summary(text)
        elif isinstance(message, HumanMessage):
            recalled, now, said = read_recalled_block(text)
            rounds.append(Round(said.strip()))
        elif rounds and isinstance(message, AIMessage):
            rounds[-1].calls += message.tool_calls
            rounds[-1].reply = text
        elif rounds and isinstance(message, ToolMessage):
            rounds[-1].results[message.tool_call_id] = text
    return Prompt(memory, rounds[:-1], recalled, now, rounds[-1] if rounds else Round(""))


def _plain_summary(system_text: str) -> list[Note]:
    summary = system_text.partition(_SUMMARY_MARK)[2].partition("<memory>")[0]
    return [Note("summary", text) for line in summary.splitlines() if (text := line.strip(" -•:："))]
