"""Answers that no endpoint gives: the offline model's, and memory's own to a request to forget."""

import json
import secrets
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, SystemMessage

from jiyi.agent.messages import from_archive
from jiyi.errors import InputError
from jiyi.server.compatible.messages import Completion
from jiyi.server.upstream import Received
from jiyi.server.wire import encoded, event
from jiyi.text.catalogue import Phrase
from jiyi.text.tokens import count_tokens


def offline_answer(model: BaseChatModel, body: Completion, now: datetime) -> AIMessage:
    """It calls those of the client's tools that are named as jiyi's own."""
    if body.question_at is None:
        raise InputError(Phrase("The offline model needs a message whose role is `user`."))
    functions = (tool.get("function") for tool in body.tools or () if getattr(body, "tool_choice", None) != "none")
    names = [str(function.get("name")) for function in functions if isinstance(function, dict)]
    # A name ahead of the text would hide the recalled lines from it.
    said = (from_archive(replace(message.record(now), name=None)) for message in body.said)
    messages = [SystemMessage(body.instructions), *said]
    return model.invoke(messages, tool_names=names)


def local_reply(body: Completion, answer: AIMessage, model: str) -> Received:
    """In the shape in which an endpoint would send it. The usage is an estimate."""
    calls = [
        {
            "id": call["id"],
            "type": "function",
            "function": {"name": call["name"], "arguments": json.dumps(call["args"])},
        }
        for call in answer.tool_calls
    ]
    read, written = sum(count_tokens(message.text) for message in body.messages), count_tokens(answer.text)
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
    message: dict[str, Any] = {"role": "assistant", "content": answer.text or None}
    reason = "tool_calls" if calls else "stop"

    def whole() -> Iterator[bytes]:
        choice = {"index": 0, "message": message | ({"tool_calls": calls} if calls else {}), "finish_reason": reason}
        yield encoded(head | {"object": "chat.completion", "choices": [choice], "usage": usage})

    def chunks() -> Iterator[bytes]:
        chunk = head | {"object": "chat.completion.chunk"}
        indexed = {"tool_calls": [{"index": i, **call} for i, call in enumerate(calls)]} if calls else {}
        for delta, finish in ((message | indexed, None), ({}, reason)):
            yield event(chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})
        if (body.stream_options or {}).get("include_usage"):
            yield event(chunk | {"choices": [], "usage": usage})
        yield b"data: [DONE]\n\n"

    async def parts() -> AsyncIterator[bytes]:
        for part in chunks() if body.stream else whole():
            yield part

    return Received(200, {}, bool(body.stream), parts())
