"""The tutorial's helpers for a history that the caller holds. Each takes dicts, LangChain messages, or a mix."""

import logging
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)

from jiyi.agent.messages import spoken_text, to_archive
from jiyi.agent.models import ModelGuard
from jiyi.errors import InputError, ModelError
from jiyi.memory import summary
from jiyi.memory.checks import checked_count, checked_text, text_of
from jiyi.memory.review.requests import summarise
from jiyi.text.catalogue import Phrase
from jiyi.text.tokens import cut

log = logging.getLogger("jiyi")

SUMMARY_MARK = "【对话摘要】"

T = TypeVar("T")
History = Iterable[Any]

_CLASSES: dict[str, type[HumanMessage | AIMessage | SystemMessage]] = {
    "human": HumanMessage,
    "user": HumanMessage,
    "ai": AIMessage,
    "assistant": AIMessage,
    "system": SystemMessage,
}


class Entry(dict[str, str]):
    """`{"role", "content"}`. Its `id` lies outside the dict, and lets saving tell a loaded message from its twin."""

    id: str | None = None

    @classmethod
    def of(cls, role: str, content: str, id: str | None) -> "Entry":
        entry = cls(role=role, content=content)
        entry.id = id
        return entry


def build_history_messages(history: History) -> list[AnyMessage]:
    """`[{"role": "human" or "ai", "content": ...}]` as LangChain messages."""
    return [_message(item, position) for position, item in enumerate(listed(history), 1)]


def serialize_history(messages: History) -> list[dict[str, str]]:
    """LangChain messages as dicts. A summary has the role "system"; tool calls and their results are left out."""
    return [
        Entry.of(role, spoken_text(message), message.id)
        for message in build_history_messages(messages)
        for role in ("human", "ai", "system")
        if isinstance(message, _CLASSES[role]) and not getattr(message, "tool_calls", None)
    ]


def trim_history(messages: Iterable[T], max_rounds: int = 10) -> list[T]:
    """The last `max_rounds` whole rounds, after any system message, such as a summary."""
    checked_count(max_rounds, "max_rounds", 0)
    given = listed(messages)
    kinds = [_kind(item, position) for position, item in enumerate(given, 1)]
    starts = [at for at, kind in enumerate(kinds) if issubclass(kind, HumanMessage)]
    first = len(given) if max_rounds == 0 else starts[-max_rounds] if len(starts) > max_rounds else 0
    return [item for at, item in enumerate(given) if at >= first or issubclass(kinds[at], SystemMessage)]


def summarized(messages: History, keep_last: int, model: BaseChatModel) -> list[AnyMessage]:
    built = build_history_messages(messages)
    first = len(built) - checked_count(keep_last, "keep_last", 0)
    if first <= 2:
        return built
    while 0 < first < len(built) and isinstance(built[first], ToolMessage):  # A result stays with its call.
        first -= 1
    early, system = built[:first], [message for message in built[:first] if isinstance(message, SystemMessage)]
    before = "\n".join(spoken_text(old).removeprefix(SUMMARY_MARK).strip() for old in system if is_summary(old))
    records = to_archive(early, datetime.now(UTC))
    try:
        written = summarise(before, records, ModelGuard(model).writer)
    except ModelError as error:
        log.warning(Phrase("The history was not summarised: {error}", error=error))
        return built
    # Extracts pass over small talk and questions. If that is all there was, it is the summary.
    written = written or cut("\n".join(record.text for record in records if record.role == "user"), summary.TOKENS)
    instructions = [message for message in system if not is_summary(message)]
    return [SystemMessage(SUMMARY_MARK + written), *instructions, *built[first:]]


def is_summary(message: SystemMessage) -> bool:
    return spoken_text(message).startswith(SUMMARY_MARK)


def listed(history: Iterable[T]) -> list[T]:
    if isinstance(history, str | bytes | Mapping | BaseMessage) or not isinstance(history, Iterable):
        raise InputError(
            Phrase(
                "A history must be a list such as [{{'role': 'human', 'content': 'Hello'}}], not {kind}.",
                kind=type(history).__name__,
            )
        )
    return list(history)


def _kind(item: object, position: int) -> type[BaseMessage]:
    """Making a message of each entry that was loaded would be a good part of a turn's cost."""
    known = _CLASSES.get(item.get("role", "")) if isinstance(item, Entry) else None
    return known or type(_message(item, position))


def _message(item: object, position: int) -> AnyMessage:
    if isinstance(item, BaseMessage):
        return cast(AnyMessage, item)
    if isinstance(item, tuple) and len(item) == 2:
        item = {"role": item[0], "content": item[1]}
    if not isinstance(item, Mapping):
        raise InputError(
            Phrase(
                "Message {position} must be a dict with 'role' and 'content', not {kind}.",
                position=position,
                kind=type(item).__name__,
            )
        )
    role = str(item.get("role", item.get("type"))).strip().lower()
    if role == "tool" or item.get("tool_calls"):
        try:
            return cast(AnyMessage, convert_to_messages([{"content": "", **item, "role": role}])[0])
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(
                Phrase("Message {position} is not a tool call or result as OpenAI writes them.", position=position)
            ) from None
    if role not in _CLASSES:
        raise InputError(
            Phrase(
                "Message {position} has the role {role!r:.40}; it must be 'human' or 'ai'.",
                position=position,
                role=item.get("role"),
            )
        )
    text = checked_text(
        text_of(item.get("content")), Phrase("Message {position}'s content", position=position), empty=True
    )
    return _CLASSES[role](text, id=item.id if isinstance(item, Entry) else None)
