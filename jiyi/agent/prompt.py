"""A prompt as LangChain's messages."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from jiyi.agent.messages import spoken_text, with_content
from jiyi.memory import Context
from jiyi.memory.prompt import reworded, system_content
from jiyi.text.tokens import count_tokens, cut

_TEXTS = ("text", "text-plain")
_SHORTEST_CUT = 50


def instructions_of(messages: Iterable[AnyMessage | None]) -> str:
    """The system messages as one text."""
    return "\n\n".join(spoken_text(message) for message in messages if isinstance(message, SystemMessage))


def system_message(messages: Iterable[AnyMessage | None], context: Context) -> SystemMessage:
    """The system messages as one, with the memory at its end."""
    given = [message for message in messages if isinstance(message, SystemMessage)] or [SystemMessage("")]
    return with_content(given[0], system_content([message.content for message in given], context))


def tokens_in(messages: Iterable[AnyMessage | None]) -> int:
    return sum(_sizes(messages))


def shortened(messages: Sequence[AnyMessage], room: int) -> list[AnyMessage]:
    """Of what the user and the tools said, the short texts stay whole, and the long ones share what is left."""
    sizes = sorted(_sizes(one for one in messages if is_cuttable(one)))
    while sizes and sizes[0] * len(sizes) <= room:
        room -= sizes.pop(0)
    if not sizes:
        return list(messages)
    each = partial(cut, tokens=max(room // len(sizes), _SHORTEST_CUT))
    return [with_content(one, reworded(one.content, each, _TEXTS)) if is_cuttable(one) else one for one in messages]


def is_cuttable(message: AnyMessage) -> bool:
    return isinstance(message, HumanMessage | ToolMessage)


def without_thinking(message: AnyMessage) -> AnyMessage:
    """Claude's thinking is signed together with all that came before it, and is refused in any other prompt."""
    if not isinstance(message, AIMessage) or isinstance(message.content, str):
        return message
    return with_content(message, [block for block in message.content if not _is_thinking(block, message)])


def _is_thinking(block: Any, message: AIMessage) -> bool:
    kind = block.get("value", block).get("type") if isinstance(block, dict) else None  # LangChain may wrap a block.
    is_claudes = message.response_metadata.get("model_provider") == "anthropic"
    return kind in ("thinking", "redacted_thinking") or (kind == "reasoning" and is_claudes)


def _sizes(messages: Iterable[AnyMessage | None]) -> list[int]:
    parts = (
        part for one in messages if one for part in ([one.content] if isinstance(one.content, str) else one.content)
    )
    return [count_tokens(part if isinstance(part, str) else str(part.get("text") or "")) for part in parts]
