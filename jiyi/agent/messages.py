"""Between LangChain's messages and the archive's."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TypeVar

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage

from jiyi.memory.archive import calls_in
from jiyi.memory.checks import MAX_CHARACTERS, text_of
from jiyi.memory.prompt import Content, with_speaker
from jiyi.memory.traces import OWN
from jiyi.records import Message, ToolCall
from jiyi.text import clean, without_reasoning

M = TypeVar("M", bound=BaseMessage)

_ANY_TIME = datetime.min.replace(tzinfo=UTC)


def spoken_text(message: BaseMessage) -> str:
    """A message's words, with no picture and no reasoning."""
    text = clean(str(text_of(message.content)))
    return without_reasoning(text) if isinstance(message, AIMessage) else text


def with_content(message: M, content: Content) -> M:
    return message.model_copy(update={"content": content})


def is_inserted(message: BaseMessage) -> bool:
    """Whether middleware wrote it in the user's role, as SummarizationMiddleware does. LangChain marks such."""
    return isinstance(message, HumanMessage) and bool(message.additional_kwargs.get("lc_source"))


def last_question(messages: Sequence[BaseMessage]) -> int:
    """The position of the user's last message, or -1."""
    said = (i for i in reversed(range(len(messages))) if isinstance(messages[i], HumanMessage))
    return next((i for i in said if not is_inserted(messages[i])), -1)


def steps_of(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """What has followed the user's last message."""
    return list(messages[last_question(messages) + 1 :])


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


def from_archive(message: Message) -> AnyMessage:
    if message.role == "user":
        return HumanMessage(with_speaker(message.text, message.name))
    if message.role == "tool":
        return ToolMessage(message.text, tool_call_id=message.tool_call_id)
    calls = [{"id": call.id, "name": call.name, "args": call.args} for call in message.tool_calls]
    return AIMessage(message.text, tool_calls=calls)


def calls_made(steps: Sequence[AnyMessage]) -> list[ToolCall]:
    """The tool calls among these messages, each with its result."""
    return calls_in(to_archive(steps, _ANY_TIME))


def own_step(text: str = "", calls: Iterable[ToolCall] = ()) -> AIMessage:
    """A step that code makes in the model's place."""
    made = [{"id": call.id, "name": call.name, "args": call.args} for call in calls]
    return AIMessage(text, tool_calls=made, response_metadata={"model_name": OWN})
