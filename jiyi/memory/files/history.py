"""Between a session's messages and its entries in chat_history.json."""

from collections.abc import Iterable

from jiyi.records import Message


def history_entries(messages: Iterable[Message]) -> list[dict[str, str]]:
    """What was said, as `{"role": "human" or "ai", "content"}`. Tool calls and their results are left out."""
    return [
        {"role": "human" if message.role == "user" else "ai", "content": message.text}
        for message in messages
        if message.role != "tool" and not message.tool_calls
    ]
