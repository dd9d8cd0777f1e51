"""Between a request of the Responses API and one for a chat completion."""

import base64
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, Literal

from jiyi.agent.dialects import MISSHAPEN, Fields, with_extras
from jiyi.errors import InputError
from jiyi.memory.checks import text_of
from jiyi.server.compatible.messages import Open
from jiyi.text.catalogue import Phrase

_SEALED = "jiyi:"
_ITEMS = "items"
"""On a message, the items that it was made from, for an endpoint that takes them as they are."""
_NOT_FOR_CHAT = (
    *("instructions", "previous_response_id", "conversation", "background", "store", "include", "metadata"),
    *("truncation", "max_tool_calls", "top_logprobs", "stream_options", "context_management", "client_metadata"),
    *("prompt_cache_key", "prompt_cache_retention", "safety_identifier"),
)


class InputItem(Open):
    type: str | None = None
    role: Literal["system", "developer", "user", "assistant"] | None = None
    content: str | list[dict[str, Any]] | None = None
    call_id: str | None = None
    name: str | None = None


def as_messages(items: Sequence[Fields], *, is_native: bool) -> list[Fields]:
    """One answer's items, such as its reasoning, its words and its calls, make one message."""
    messages = []
    for role, group in groupby(items, _role):
        for run in [[*group]] if role == "assistant" else ([item] for item in group):
            if not is_native:
                _check_translatable(run)
            if role == "assistant":
                message = as_answer(run)
            elif role == "tool":
                message = {"role": role, "tool_call_id": run[0].get("call_id") or "", "content": _output(run[0])}
            else:
                content = run[0].get("content") or ""
                parts = content if is_native or isinstance(content, str) else [*map(_chat_part, content)]
                message = {"role": "system" if role == "developer" and not is_native else role, "content": parts}
            if is_native or role != "assistant" or message["content"] or "tool_calls" in message:
                messages.append(message | ({_ITEMS: run} if is_native and role in ("assistant", "tool") else {}))
    return messages


def as_answer(items: Sequence[Fields]) -> Fields:
    texts = (str(text_of(item.get("content") or "")) for item in items if item.get("role"))
    calls = [_chat_call(item) for item in items if item.get("call_id")]
    message = {"role": "assistant", "content": "\n\n".join(filter(None, texts)) or None}
    answer: Fields = message | ({"tool_calls": calls} if calls else {})
    for item in items:
        with suppress(*MISSHAPEN):
            if item["encrypted_content"].startswith(_SEALED):
                extras = json.loads(base64.b64decode(item["encrypted_content"].removeprefix(_SEALED)))
                answer = with_extras(answer, extras)
    return answer


def sealed(extras: Fields) -> str:
    """As a reasoning item's `encrypted_content`, which clients send back unread. It is encoded, not secret."""
    return _SEALED + base64.b64encode(json.dumps(extras).encode()).decode()


def as_items(messages: Sequence[Fields]) -> list[Fields]:
    return [item for message in messages for item in message.get(_ITEMS) or _items(message)]


def as_chat_fields(fields: Fields) -> Fields:
    """All but the input. A field that neither API knows is passed on, since it may be the provider's own."""
    chat = {name: value for name, value in fields.items() if value is not None and name not in _NOT_FOR_CHAT}
    text, reasoning, choice = chat.pop("text", {}), chat.pop("reasoning", {}), chat.pop("tool_choice", None)
    tools, shape = chat.pop("tools", ()), text.get("format")
    if chat.get("prompt"):
        raise _needs_responses_api("prompt")
    if not tools:
        chat.pop("parallel_tool_calls", None)
    renamed = {
        "max_tokens": chat.pop("max_output_tokens", None),
        "reasoning_effort": reasoning.get("effort"),
        "verbosity": text.get("verbosity"),
        "response_format": _nested(shape) if isinstance(shape, dict) and shape.get("type") != "text" else None,
        "tools": [*map(_function, tools)],
        "tool_choice": tools and (_function(choice) if isinstance(choice, dict) else choice),
    }
    return chat | {name: value for name, value in renamed.items() if value}


def _role(item: Fields) -> str:
    is_result = (item.get("type") or "").endswith("_output") and item.get("call_id")
    return str(item.get("role") or ("tool" if is_result else "assistant"))


def _check_translatable(items: Sequence[Fields]) -> None:
    for item in items:
        if not item.get("role") and item.get("type") not in ("reasoning", "function_call", "function_call_output"):
            raise _needs_responses_api(item.get("type") or "item_reference")


def _needs_responses_api(kind: object) -> InputError:
    return InputError(
        Phrase(
            "{kind!r:.40} needs an endpoint that has the Responses API. If this one has, set JIYI_RESPONSES_API=1.",
            kind=kind,
        )
    )


def _output(item: Fields) -> str | list[Fields]:
    """Plain text, which every endpoint takes, unless that would lose a picture or a file."""
    output = item.get("output")
    parts = [part for part in output if isinstance(part, dict)] if isinstance(output, list) else []
    if any(part.get("type") in ("input_image", "input_file") for part in parts):
        return [*map(_chat_part, parts)]
    return text if isinstance(text := text_of(output), str) else ""


def _chat_call(item: Fields) -> Fields:
    arguments = item.get("arguments", item.get("input", item.get("action")))
    function = {"name": item.get("name") or item.get("type"), "arguments": arguments}
    return {"id": item["call_id"], "type": "function", "function": function}


def _chat_part(part: Fields) -> Fields:
    match part:
        case {"type": "input_text" | "output_text", "text": text}:
            return {"type": "text", "text": text}
        case {"type": "input_image", "image_url": str(url)}:
            detail = {"detail": part["detail"]} if part.get("detail") in ("low", "high") else {}
            return {"type": "image_url", "image_url": {"url": url} | detail}
        case {"type": "input_file", **file}:
            return {"type": "file", "file": file}
    return part


def _function(tool: Fields) -> Fields:
    if tool.get("type") != "function":
        raise _needs_responses_api(tool.get("type"))
    return _nested(tool)


def _nested(flat: Fields) -> Fields:
    """Chat completions keep the fields of a tool or a format under the name of its type."""
    inner = {name: value for name, value in flat.items() if name != "type" and value is not None}
    return {"type": flat.get("type")} | ({str(flat.get("type")): inner} if inner else {})


def _items(message: Fields) -> Iterator[Fields]:
    content = message.get("content")
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": content}
        return
    if isinstance(content, list):
        content = [part | {"type": "input_text"} if part.get("type") == "text" else part for part in content]
    if content:
        yield {"type": "message", "role": message["role"], "content": content}
    for call in message.get("tool_calls") or ():
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}
