"""Reading the answer out of what the endpoint sends, whole or in chunks, on its way to the client."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Any

from jiyi.records import Message
from jiyi.server.compatible.messages import ChatMessage

_MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


class Overheard:
    """The first choice. What cannot be read is still passed on; it is only not saved."""

    def __init__(self) -> None:
        self.has_ended = self.has_failed = False
        self.usage: tuple[int, int] | None = None
        self._pieces: list[str] = []
        self._calls: dict[object, dict[str, Any]] = {}

    @property
    def has_calls(self) -> bool:
        return bool(self._calls)

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def hear(self, data: bytes) -> None:
        """A completion, or one event's data."""
        if data.strip() == b"[DONE]":
            self.has_ended = True
            return
        with suppress(*_MISSHAPEN):
            sent = json.loads(data)
            self.has_failed |= bool(sent.get("error"))
            for choice in sent.get("choices") or ():
                if not choice.get("index"):
                    self._add(choice.get("delta") or choice.get("message") or {})
                    self.has_ended |= bool(choice.get("finish_reason")) or "delta" not in choice
            if usage := sent.get("usage"):
                self.usage = int(usage["prompt_tokens"]), int(usage["completion_tokens"])

    def answer(self, at: datetime) -> Message | None:
        """None unless it came whole, and says something."""
        if self.has_ended and not self.has_failed:
            with suppress(*_MISSHAPEN):
                fields = {"role": "assistant", "content": self.text, "tool_calls": [*self._calls.values()]}
                message = ChatMessage.model_validate(fields).record(at)
                return message if message.text or message.tool_calls else None
        return None

    def _add(self, part: dict[str, Any]) -> None:
        content = part.get("content") or ""
        self._pieces.append(
            content if isinstance(content, str) else ChatMessage(role="assistant", content=content).text
        )
        for position, piece in enumerate(part.get("tool_calls") or ()):
            empty = {"function": {"name": "", "arguments": ""}}
            call, function = self._calls.setdefault(piece.get("index", position), empty), piece.get("function") or {}
            call["id"] = piece.get("id") or call.get("id")
            call["function"]["name"] = function.get("name") or call["function"]["name"]
            arguments = function.get("arguments") or ""
            call["function"]["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
