"""Turns of a host that wants its answers in a schema. Memory cannot add words to those, so the model passes them on."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import ToolMessage
from pydantic_core import to_json

from jiyi.agent.messages import with_content
from jiyi.memory.prompt import Content, with_text
from jiyi.memory.turn import Turn, TurnAnswer
from jiyi.records import Message
from jiyi.text.catalogue import Phrase

_PASS_ON = "\n\n[The memory has this to tell the user. Put it word for word into the text of your answer:]\n"
_NOT_PASSED_ON = Phrase("The structured answer leaves out what memory had to tell the user.")


class StructuredAnswer:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._told: dict[str | None, str] = {}
        """Memory's words, by the id of the message that they follow in every prompt."""
        self._call: str | None = None
        """The id of the tool call whose arguments are the answer."""

    def prepare(self, request: ModelRequest) -> ModelRequest:
        """If memory has answered, the model only gives that its shape, and so gets no tools."""
        words = self._turn.direct_answer or self._turn.closing()
        if words and words not in self._told.values():
            self._told[request.messages[-1].id] = words
        messages = [
            with_content(one, passing_on(one.content, self._told[one.id])) if one.id and one.id in self._told else one
            for one in request.messages
        ]
        return request.override(messages=messages, tools=[] if self._turn.direct_answer else request.tools)

    def see(self, response: ModelResponse[Any]) -> None:
        if response.structured_response is None:
            return
        self._call = next((one.tool_call_id for one in response.result if isinstance(one, ToolMessage)), None)
        written = to_json(response.structured_response, fallback=str).decode()
        check_passed_on(self._turn, self._told.values(), written)

    def answer(self, steps: Sequence[Message]) -> TurnAnswer:
        """The model's version of memory's own answer may quote what has just been erased."""
        if steps and (direct := self._turn.direct_answer):
            return TurnAnswer([Message("assistant", direct, steps[-1].at)], is_withheld=True)
        return TurnAnswer(self._in_words(steps))

    def _in_words(self, steps: Sequence[Message]) -> Sequence[Message]:
        """The answer as the assistant's words, since tool calls are neither searched nor summarised."""
        if (at := max((at for at, step in enumerate(steps) if step.role == "assistant"), default=None)) is None:
            return steps
        last, results = steps[at], [one for one in steps[at + 1 :] if one.tool_call_id != self._call]
        others = tuple(call for call in last.tool_calls if call.id != self._call)
        given = [json.dumps(call.args, ensure_ascii=False) for call in last.tool_calls if call.id == self._call]
        if last.tool_calls and not given:
            return steps
        text = "\n".join(filter(None, [last.text, *given]))
        for words in self._told.values():  # The turn takes what they quote out again, if it finds them.
            text = text.replace(_escaped(words), words)
        calling = [replace(last, text="", tool_calls=others), *results] if others else []
        return [*steps[:at], *calling, replace(last, text=text, tool_calls=())]


def passing_on(content: Content, words: str) -> Content:
    """A prompt's last message, with the request to put memory's words into the answer."""
    return with_text(content, after=_PASS_ON + words)


def check_passed_on(turn: Turn, told: Iterable[str], written: str) -> None:
    """A yes must not count for a question that the user was never shown. `written` is the answer's JSON."""
    with suppress(ValueError, RecursionError):  # A model may write Chinese as escapes.
        written = json.dumps(json.loads(written), ensure_ascii=False)
    if not all(_letters(_escaped(words)) in _letters(written) for words in told):
        turn.waiting.withdraw()
        turn.warn(_NOT_PASSED_ON)


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _letters(written: str) -> str:
    """Models change line breaks and quotation marks."""
    return "".join(filter(str.isalnum, written.replace("\\n", "")))
