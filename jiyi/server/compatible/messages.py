"""OpenAI's messages: reading the client's, and writing those that the model is sent."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from jiyi.agent.dialects import MISSHAPEN, CallNumbers, Extras, Fields, with_extras
from jiyi.memory import Context, prompt
from jiyi.memory.checks import MAX_CHARACTERS, text_of, tool_call
from jiyi.memory.prompt import reworded, with_speaker, with_text
from jiyi.records import Hit, Message, ToolCall
from jiyi.text import clean, without_reasoning
from jiyi.text.own_words import split_words

_INSTRUCTING = ("system", "developer")


class Open(BaseModel):
    """Only what memory reads is checked. The rest is for the endpoint to judge."""

    model_config = ConfigDict(extra="allow")


class Function(Open):
    name: str | None = None
    arguments: Any = None


class Call(Open):
    id: str | None = None
    function: Function | None = None


class ChatMessage(Open):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[dict[str, Any]] | None = None
    name: str | None = None
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        return clean(str(text_of(self.content or "")))

    @property
    def attachments(self) -> list[dict[str, Any]]:
        return [part for part in self.content if "text" not in part] if isinstance(self.content, list) else []

    def as_sent(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)

    def record(self, at: datetime) -> Message:
        text, name = self.text[:MAX_CHARACTERS], self.name and clean(self.name)
        if self.role == "user":
            return Message("user", text, at, name)
        if self.role == "assistant":
            calls = tuple(map(_call, self.tool_calls or ()))
            return Message("assistant", without_reasoning(text), at, tool_calls=calls)
        return Message("tool", text, at, name, tool_call_id=clean(self.tool_call_id or ""))


class Asking(Open):
    """What both of OpenAI's APIs take."""

    model: str | None = Field(default=None, description="By default, or if it is `jiyi`, MODEL_NAME.")
    user: str | None = Field(default=None, description="With the admin key, whose memory to use.")
    safety_identifier: str | None = Field(default=None, description="The same, if there is no `user`.")
    stream: bool | None = None
    tools: list[dict[str, Any]] | None = None


class Completion(Asking):
    messages: list[ChatMessage] = Field(min_length=1)
    stream_options: dict[str, Any] | None = None

    @property
    def said(self) -> list[ChatMessage]:
        return [message for message in self.messages if message.role not in _INSTRUCTING]

    @property
    def question_at(self) -> int | None:
        """Its position in `said`."""
        return max((i for i, message in enumerate(self.said) if message.role == "user"), default=None)

    @property
    def is_programs(self) -> bool:
        """Whether the call itself shows that no person has spoken, as when a client wants a chat summarised."""
        if (at := self.question_at) is None:
            return True
        last = self.said[-1]
        instructs_last = self.messages[-1].role in _INSTRUCTING and last.role == "assistant" and not last.tool_calls
        return instructs_last or split_words(self.said[at].text).by_program

    @property
    def wants_json(self) -> bool:
        shape = getattr(self, "response_format", None)
        return isinstance(shape, dict) and shape.get("type") in ("json_object", "json_schema")

    @property
    def instructions(self) -> str:
        return "\n\n".join(message.text for message in self.messages if message.role in _INSTRUCTING)


def with_memory(body: Completion, context: Context, asking: str, is_intact: Callable[[datetime], bool]) -> list[Fields]:
    """The client's instructions with the memory, the window, the question with what was recalled, and its steps.

    `is_intact` tells whether nothing has been forgotten since a time.
    """
    said, at = body.said, body.question_at
    assert at is not None
    told = [message for message in body.messages if message.role in _INSTRUCTING]
    instructions = prompt.system_content([message.content or "" for message in told], context)
    system = {"role": told[0].role if told else "system", "content": instructions}
    earlier = _reattached(prompt.alternating(context.window), said[:at], is_intact)
    lines: tuple[Message | Hit, ...] = (*context.window, *context.recalled)
    is_group = any(line.name for line in lines if line.role == "user") or any(note.speaker for note in context.notes)
    speaker = with_speaker("", said[at].name if is_group else None)  # Many models are never shown the `name` field.
    question = said[at].as_sent() | {"content": with_text(_content(asking, said[at]), context.recalled_block + speaker)}
    return [system, *earlier, question, *(step.as_sent() for step in said[at + 1 :])]


def _reattached(
    window: Sequence[Message], history: Sequence[ChatMessage], is_intact: Callable[[datetime], bool]
) -> list[Fields]:
    """Pictures and reasoning are not stored. A round whose question the store holds word for word gets the client's.

    Reasoning may quote anything that the model was shown, so it is left out once something has been forgotten.
    """
    shown = [*map(prompt.as_openai, window)]
    asked = [at for at, message in enumerate(history) if message.role == "user"]
    for position in reversed([at for at, message in enumerate(window) if message.role == "user"]):
        texts = ((at, with_speaker(history[at].text, history[at].name) or prompt.GAP) for at in reversed(asked))
        if (at := next((at for at, text in texts if text == shown[position]["content"]), None)) is None:
            continue
        del asked[asked.index(at) :]
        shown[position]["content"] = _content(shown[position]["content"], history[at])
        sent = _answers([message.as_sent() for message in takewhile(lambda m: m.role != "user", history[at + 1 :])])
        extras = {calls: found for calls, answer in sent.items() if (found := Extras().add(answer).found)}
        if extras and is_intact(window[position].at):
            for calls, answer in _answers([*takewhile(lambda m: m["role"] != "user", shown[position + 1 :])]).items():
                answer |= with_extras(answer, extras.get(calls, {}))
    return shown


def _answers(steps: Sequence[Fields]) -> dict[tuple[object, ...], Fields]:
    """The assistant's messages of one round, each by its position and the ids of its calls."""
    answers = enumerate(step for step in steps if step["role"] == "assistant")
    return {(at, *(call.get("id") for call in answer.get("tool_calls") or ())): answer for at, answer in answers}


def _content(text: str, sent: ChatMessage) -> str | list[dict[str, Any]]:
    """The client's blocks stay as they are, with any marks for caching, unless their text is not to be shown."""
    if isinstance(sent.content, list) and text == sent.text:
        return reworded(sent.content, clean)
    return [{"type": "text", "text": text}, *sent.attachments] if sent.attachments else text


def _call(call: Call) -> ToolCall:
    function = call.function or Function()
    return tool_call(call.id or "", function.name or "", function.arguments)


# Reading the answer out of what the endpoint sends, whole or in chunks, on its way to the client.


class Overheard:
    """The first choice. What cannot be read is still passed on; it is only not saved."""

    def __init__(self) -> None:
        self.has_ended = self.has_failed = False
        self.usage: tuple[int, int] | None = None
        self.finish_reason: str | None = None
        self.extras = Extras()
        self.calls: list[Fields] = []
        self._pieces: list[str] = []
        self._numbers = CallNumbers()

    @property
    def has_calls(self) -> bool:
        return bool(self.calls)

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def hear(self, data: bytes) -> None:
        """A completion, or one event's data."""
        if data.strip() == b"[DONE]":
            self.has_ended = True
            return
        with suppress(*MISSHAPEN):
            self._read(json.loads(data))

    def answer(self, at: datetime) -> Message | None:
        """None unless it came whole, and says something."""
        if self.has_ended and not self.has_failed:
            with suppress(*MISSHAPEN):
                fields = {"role": "assistant", "content": self.text, "tool_calls": self.calls}
                message = ChatMessage.model_validate(fields).record(at)
                return message if message.text or message.tool_calls else None
        return None

    def _read(self, sent: Fields) -> None:
        self.has_failed |= bool(sent.get("error"))
        for choice in sent.get("choices") or ():
            if not choice.get("index"):
                self._add(choice.get("delta") or choice.get("message") or {}, is_whole="delta" not in choice)
                self.finish_reason = choice.get("finish_reason") or self.finish_reason
                self.has_ended |= bool(self.finish_reason) or "delta" not in choice
        if usage := sent.get("usage"):
            self.usage = int(usage["prompt_tokens"]), int(usage["completion_tokens"])

    def _add(self, part: Fields, *, is_whole: bool) -> None:
        content, pieces = part.get("content") or "", part.get("tool_calls") or ()
        self._pieces.append(
            content if isinstance(content, str) else ChatMessage(role="assistant", content=content).text
        )
        numbers = [len(self.calls) + at if is_whole else self._numbers.of(piece) for at, piece in enumerate(pieces)]
        for number, piece in zip(numbers, pieces, strict=True):
            if number == len(self.calls):
                self.calls.append({"id": None, "function": {"name": "", "arguments": ""}})
            call, function = self.calls[number], piece.get("function") or {}
            call["id"] = piece.get("id") or call["id"]
            call["function"]["name"] = function.get("name") or call["function"]["name"]
            arguments = function.get("arguments") or ""
            call["function"]["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        self.extras.add(part, numbers)
