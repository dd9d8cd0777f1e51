"""A response: reading the endpoint's, and writing one for the client from a chat completion."""

import json
import secrets
import time
from contextlib import suppress
from typing import Any

from jiyi.agent.dialects import MISSHAPEN, Fields, reason_in
from jiyi.server.compatible.messages import Overheard
from jiyi.server.compatible.responses.requests import as_answer, sealed
from jiyi.server.upstream import data_of
from jiyi.server.wire import encoded, event

_ENDS = ("completed", "incomplete")
_CUT_SHORT = {"length": "max_output_tokens", "content_filter": "content_filter"}
_INPUT_COUNTS = ("cached_tokens", "cache_write_tokens")
_ECHOED: Fields = {
    **dict.fromkeys(("temperature", "top_p", "max_output_tokens", "reasoning", "user", "safety_identifier")),
    **{"tools": [], "tool_choice": "auto", "parallel_tool_calls": True, "metadata": {}, "truncation": "disabled"},
    "text": {"format": {"type": "text"}},
}
"""The fields of a request that a response repeats, with their defaults."""


class OverheardResponse(Overheard):
    """It hears a chat completion too."""

    def __init__(self) -> None:
        super().__init__()
        self._items: list[Fields] = []
        self._is_calling = False

    @property
    def has_calls(self) -> bool:
        return self._is_calling or super().has_calls

    def _read(self, sent: Fields) -> None:
        if not _is_native(sent):
            return super()._read(sent)
        kind, response = sent.get("type"), sent.get("response") or sent
        self.has_failed |= kind == "error" or response.get("status") == "failed"
        if kind == "response.output_item.added":
            self._is_calling |= bool(sent["item"].get("call_id"))
        elif kind == "response.output_item.done":
            self._take([*self._items, sent["item"]])
        elif "output" in response and response.get("status", "completed") in _ENDS:
            self.has_ended = True
            self._take(response["output"] or self._items)
            self.usage = int(response["usage"]["input_tokens"]), int(response["usage"]["output_tokens"])
        return None

    def _take(self, items: list[Fields]) -> None:
        self._items, self._pieces, self.calls = items, [], []
        self._add(as_answer(items), is_whole=True)


class Writer:
    """An endpoint's own response passes, but for its id. Memory's words may take over in the middle of one."""

    def __init__(self, id: str, model: str, request: Fields) -> None:
        self._own = {"id": id} | {name: request.get(name) for name in ("instructions", "previous_response_id")}
        echoed = {name: usual if request.get(name) is None else request[name] for name, usual in _ECHOED.items()}
        self._head = {"object": "response", "created_at": int(time.time()), "model": model, "store": False} | echoed
        self._heard = Overheard()
        self._output: list[Fields] = []
        self._message: Fields | None = None
        """Where the words go, once they have begun."""
        self._usage: Fields | None = None
        self._sequence = self._said = 0
        self._is_open = False
        """Whether a chat completion has begun, whose end is still to be written."""

    def whole(self, body: bytes) -> bytes:
        with suppress(*MISSHAPEN):
            if _is_native(sent := json.loads(body)):
                return encoded(sent | self._own)
            self._translate(sent, body)
        self.end()
        return encoded(self._ended()) if self._heard.has_ended else body

    def event(self, part: bytes) -> bytes:
        data = data_of(part)
        with suppress(*MISSHAPEN):
            if _is_native(sent := json.loads(data)):
                return self._passed(sent)
            return self._failure(sent["error"]) if sent.get("error") else self._translate(sent, data)
        return b""

    def end(self) -> bytes:
        """Calls come last and whole, since their pieces may come in any order."""
        if not self._is_open:
            return b""
        events = [self._close_message()]
        if extras := self._heard.extras.found:
            item = {"id": _id("rs"), "type": "reasoning", "summary": [], "encrypted_content": sealed(extras)}
            events += self._item("added", item), self._item("done", item)
        for call in self._heard.calls:
            item = {"id": _id("fc"), "type": "function_call", "call_id": call["id"] or _id("call"), **call["function"]}
            place = {"item_id": item["id"], "output_index": len(self._output)}
            events += (
                self._item("added", item | {"arguments": "", "status": "in_progress"}),
                self._event("response.function_call_arguments.delta", **place, delta=item["arguments"]),
                self._event("response.function_call_arguments.done", **place, **call["function"]),
                self._item("done", item | {"status": "completed"}),
            )
        response = self._ended()
        return b"".join([*events, self._event(f"response.{response['status']}", response=response)])

    def _passed(self, sent: Fields) -> bytes:
        if sent["type"] == "response.output_item.done":
            self._output.append(sent["item"])
        self._is_open, self._sequence = False, self._sequence + 1
        return event(sent | ({"response": sent["response"] | self._own} if "response" in sent else {}), sent["type"])

    def _translate(self, sent: Fields, data: bytes) -> bytes:
        self._heard.hear(data)
        self._is_open, self._usage = not self._heard.has_failed, sent.get("usage") or self._usage
        events = [] if self._sequence else self._opening()
        if piece := self._heard.text[self._said :]:
            self._said += len(piece)
            if self._message is None:
                self._message = {"item_id": _id("msg"), "output_index": len(self._output), "content_index": 0}
                events.append(self._item("added", _message(self._message["item_id"], "in_progress", [])))
                events.append(self._event("response.content_part.added", **self._message, part=_part("")))
            events.append(self._event("response.output_text.delta", **self._message, delta=piece, logprobs=[]))
        return b"".join(events)

    def _opening(self) -> list[bytes]:
        response = self._response("in_progress")
        return [self._event(f"response.{kind}", response=response) for kind in ("created", "in_progress")]

    def _close_message(self) -> bytes:
        if (place := self._message) is None:
            return b""
        part = _part(self._heard.text)
        return (
            self._event("response.output_text.done", **place, text=part["text"], logprobs=[])
            + self._event("response.content_part.done", **place, part=part)
            + self._item("done", _message(place["item_id"], "completed", [part]))
        )

    def _failure(self, error: object) -> bytes:
        """Some clients read the first of these events, and others the second."""
        self._is_open, self._heard.has_failed = False, True
        fault = {"code": "server_error", "message": reason_in(error)}
        events = [] if self._sequence else self._opening()
        events.append(self._event("error", **fault, param=None, error=fault))
        return b"".join([*events, self._event("response.failed", response=self._response("failed", error=fault))])

    def _ended(self) -> Fields:
        reason, usage = _CUT_SHORT.get(str(self._heard.finish_reason)), None
        if self._heard.usage and self._usage:
            read, written = self._heard.usage
            usage = {
                "input_tokens": read,
                "input_tokens_details": _counts(self._usage.get("prompt_tokens_details"), *_INPUT_COUNTS),
                "output_tokens": written,
                "output_tokens_details": _counts(self._usage.get("completion_tokens_details"), "reasoning_tokens"),
                "total_tokens": read + written,
            }
        status = "incomplete" if reason else "completed"
        return self._response(status, usage=usage, incomplete_details=reason and {"reason": reason})

    def _response(self, status: str, **fields: Any) -> Fields:
        empty = dict.fromkeys(("error", "incomplete_details", "usage"))
        return self._own | self._head | {"status": status, "output": self._output} | empty | fields

    def _item(self, stage: str, item: Fields) -> bytes:
        written = self._event(f"response.output_item.{stage}", output_index=len(self._output), item=item)
        if stage == "done":
            self._output.append(item)
        return written

    def _event(self, kind: str, **fields: Any) -> bytes:
        self._sequence += 1
        return event({"type": kind, "sequence_number": self._sequence - 1, **fields}, kind)


def _is_native(sent: Fields) -> bool:
    return "choices" not in sent and ("type" in sent or "output" in sent)


def _id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(12)}"


def _message(id: str, status: str, content: list[Fields]) -> Fields:
    return {"id": id, "type": "message", "role": "assistant", "status": status, "content": content}


def _part(text: str) -> Fields:
    return {"type": "output_text", "text": text, "annotations": []}


def _counts(details: object, *names: str) -> Fields:
    return {name: (details.get(name) or 0) if isinstance(details, dict) else 0 for name in names}
