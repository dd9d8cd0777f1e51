"""Laying out a prompt in the one shape that every provider accepts.

That is: one leading system message, then user and assistant in turn, with each tool call followed by its result.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from jiyi.memory.context import Context
from jiyi.memory.notes import today_line
from jiyi.records import Message
from jiyi.text import clean
from jiyi.text.prompts import prompt

GAP = "…"
"""Stands for a message that is missing, such as the answer to a turn that failed."""

Content = str | list[Any]
"""What a message holds, as OpenAI and LangChain write it: text, or blocks such as text, pictures and files."""


def system_text(instructions: str, context: Context) -> str:
    """The app's instructions, how to read the memory, the part of it that rarely changes, and today's date."""
    spaces = prompt("spaces") if context.spaces else ""
    known = context.memory_block or today_line(context.now)
    return "\n\n".join(part for part in (instructions, prompt("memory"), spaces, known) if part)


def system_content(instructions: Sequence[Content], context: Context) -> Content:
    """The same from a client's system messages. Blocks that say more, as with a mark for caching, stay blocks."""
    blocks = [block for content in instructions for block in _blocks(reworded(content, clean))]
    if all(block.keys() == {"type", "text"} for block in blocks):
        return system_text("\n\n".join(block["text"] for block in blocks), context)
    return [*blocks, *_blocks(system_text("", context))]


def with_text(content: Content, before: str = "", after: str = "") -> Content:
    """A message's content with more words at its ends. All of its blocks stay, in their order."""
    if isinstance(content, str):
        return before + content + after
    blocks = _blocks(content)
    if before and blocks and blocks[0].get("type") == "text":
        return with_text([blocks[0] | {"text": before + blocks[0].get("text", "")}, *blocks[1:]], after=after)
    return [*_blocks(before), *blocks, *_blocks(after)]


def reworded(content: Content, change: Callable[[str], str], kinds: Sequence[str] = ("text",)) -> Content:
    """The content with that change made to the text of each block of those kinds."""
    if isinstance(content, str):
        return change(content)
    return [
        block | {"text": change(block["text"])} if block.get("type") in kinds and block.get("text") else block
        for block in _blocks(content)
    ]


def _blocks(content: Content) -> list[dict[str, Any]]:
    parts = [content] if isinstance(content, str) else content
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts if part]


def with_speaker(text: str, name: str | None) -> str:
    """Providers allow few characters in `name`, so a speaker's name goes in the text."""
    return f"{clean(name)}: {text}" if name else text


def alternating(history: Sequence[Message]) -> list[Message]:
    """A history that a question can follow: gaps are filled, and calls and results without their other half go."""
    shaped: list[Message] = []
    for message in _paired(history):
        last = shaped[-1].role if shaped else None
        if message.role == "user" and last not in (None, "assistant"):
            shaped.append(Message("assistant", GAP, message.at))
        elif message.role == "assistant" and last in (None, "assistant"):
            shaped.append(Message("user", GAP, message.at))
        shaped.append(message if message.text or message.tool_calls else replace(message, text=GAP))
    if shaped and shaped[-1].role != "assistant":
        shaped.append(Message("assistant", GAP, shaped[-1].at))
    return shaped


def as_openai(message: Message) -> dict[str, Any]:
    if message.role == "user":
        return {"role": "user", "content": with_speaker(message.text, message.name)}
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": message.text}
    calls = [
        {
            "type": "function",
            "id": call.id,
            "function": {"name": call.name, "arguments": json.dumps(call.args, ensure_ascii=False)},
        }
        for call in message.tool_calls
    ]
    return {"role": "assistant", "content": message.text} | ({"tool_calls": calls} if calls else {})


def _paired(messages: Sequence[Message]) -> Iterator[Message]:
    for position, message in enumerate(messages):
        if message.tool_calls:
            results = {}
            for following in messages[position + 1 :]:
                if following.role != "tool":
                    break
                results[following.tool_call_id] = following
            calls = tuple(call for call in message.tool_calls if call.id in results)
            yield replace(message, tool_calls=calls)
            yield from (results[call.id] for call in calls)
        elif message.role != "tool":
            yield message
