"""`user.turn(...)`: a turn for callers who ask the model themselves, with any SDK or framework."""

import asyncio
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from operator import add
from types import TracebackType
from typing import Any, Self

from jiyi.errors import InputError
from jiyi.memory import prompt
from jiyi.memory.archive import is_spoken
from jiyi.memory.checks import ROLES, checked_text, text_of, tool_call
from jiyi.memory.question import Question
from jiyi.memory.turn import Turn, TurnAnswer
from jiyi.records import Hit, Message
from jiyi.text import clean, without_reasoning
from jiyi.text.catalogue import Phrase

log = logging.getLogger("jiyi")

_ROLES = {**ROLES, "tool": "tool"}


class UserTurn:
    """Entering the `with` or `async with` block saves the question and recalls. Then `finish` it with the answer.

    A block that ends unfinished keeps the question, and asking it again reuses it. A failing store only warns.
    """

    def __init__(self, question: Question) -> None:
        self._question = question
        self._entered: Turn | None = None
        self._answer: TurnAnswer | None = None
        self._is_async = self._is_saved = self._has_ended = False

    @property
    def answer(self) -> str | None:
        """What to tell the user: None until `finish`, unless memory has answered, as it does a request to forget."""
        return self._answer.steps[-1].text if self._answer else None

    @property
    def recalled(self) -> list[Hit]:
        """What was looked up in long-term memory, the best first."""
        return list(self._turn.context.recalled) if self._turn.context else []

    @property
    def warnings(self) -> list[str]:
        """What went wrong without costing the answer. They are all here once the block ends, and are also logged."""
        return self._turn.warnings

    def messages(self, system: str = "", *, tool_calls: bool = False) -> list[Any]:
        """OpenAI-style dicts: one system message with the memory, the last rounds, and the question with the hits.

        Those rounds hold only what was said, which suits every provider. With `tool_calls` they keep their tool calls
        and results too, as OpenAI writes them.
        """
        instructions, turn = checked_text(system, Phrase("The system prompt"), empty=True), self._turn
        context, question = turn.recall_for_client(), turn.question
        window = [one for one in context.window if tool_calls or is_spoken(one)]
        asking = prompt.with_speaker(question.text, question.message.name)
        return [
            {"role": "system", "content": prompt.system_text(instructions, context)},
            *map(prompt.as_openai, prompt.alternating(window)),
            {"role": "user", "content": context.recalled_block + asking},
        ]

    def finish(self, answer: object) -> str:
        """Save the model's answer, and return the text to show, to which memory may have added a line.

        It takes text, a stream's pieces in a list, a reply from OpenAI's or Anthropic's client, a LangChain message, a
        list of messages or a graph's state. Of messages, what follows the user's last is kept, tool calls too.
        If memory has answered, that answer stands. An empty answer is not saved, and the turn stays open.
        """
        turn = self._turn
        if turn.direct_answer is not None:
            return turn.direct_answer
        if self._answer or self._has_ended:
            raise InputError(Phrase("This turn has ended. Call finish once, inside the with block."))
        *steps, last = _steps_in(answer, turn.handle.now())
        if not last.text.strip():
            return ""
        text = "\n\n".join(filter(None, (last.text, turn.closing())))
        self._answer = TurnAnswer([*steps, replace(last, text=text)])
        if not self._is_async:  # In an event loop it is saved as the block ends, off the loop's thread.
            self._save()
        return text

    def __enter__(self) -> Self:
        if self._entered:
            raise InputError(Phrase("A turn can be entered only once. Call user.turn(...) again for the next."))
        turn = self._entered = Turn.begin(self._question)
        if turn.direct_answer is None:
            turn.recall_for_client()
        else:
            self._answer = TurnAnswer([Message("assistant", turn.direct_answer, turn.handle.now())])
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._has_ended = True
        # After an error the user may never see memory's question, and a yes must not count as the answer to it.
        if self._answer and not (error and self._turn.waiting.calls):
            self._save()
        else:
            self._turn.fail(error or Phrase("The turn ended with no answer."))
            if error is None:
                log.warning(Phrase("A turn ended with no answer given to finish, so only its question was saved."))
        for warning in self.warnings:
            log.warning("%s", warning)

    async def __aenter__(self) -> Self:
        self._is_async = True
        return await asyncio.to_thread(self.__enter__)

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        # A task that is cancelled while it waits for a free thread must still have its answer saved.
        await asyncio.shield(asyncio.to_thread(self.__exit__, kind, error, traceback))

    @property
    def _turn(self) -> Turn:
        if self._entered is None:
            raise InputError(Phrase("A turn must be entered first: with user.turn(text) as turn: ..."))
        return self._entered

    def _save(self) -> None:
        if self._answer and not self._is_saved:
            self._is_saved = True
            self._turn.finish(self._answer)


def _steps_in(answer: object, now: datetime) -> list[Message]:
    """The tool calls, their results and the last words, from whatever a model's client returned."""
    steps: list[Message] = []
    for message in (message for item in _messages_in(answer) for message in _read(item, now)):
        if steps and steps[-1].tool_calls and message.tool_calls:  # The Responses API lists one step's calls singly.
            steps[-1] = replace(steps[-1], tool_calls=(*steps[-1].tool_calls, *message.tool_calls))
        else:
            steps = [] if message.role == "user" else [*steps, message]
    if not steps or steps[-1].role != "assistant" or steps[-1].tool_calls:
        raise InputError(
            Phrase(
                "The answer must end with the assistant's words."
                " If the model called tools, run them and ask it again; then pass all of those messages to finish."
            )
        )
    return steps


def _messages_in(answer: Any) -> Sequence[Any]:
    if choices := _field(answer, "choices"):  # OpenAI's chat completion
        return [_field(choices[0], "message")]
    if _field(answer, "object") == "response":  # OpenAI's Responses API
        return _field(answer, "output") or [""]
    answer = _field(answer, "messages") or answer  # a graph's state
    if not isinstance(answer, list | tuple):
        return ["" if answer is None else answer]
    if all(piece is None or isinstance(piece, str) for piece in answer):
        return ["".join(filter(None, answer))]
    return [reduce(add, answer)] if all(_field(piece, "type") == "AIMessageChunk" for piece in answer) else answer


def _read(item: object, now: datetime) -> Iterator[Message]:
    """Anthropic has tool calls and results as blocks of the content. The others give them fields of their own."""
    if isinstance(item, str):
        item = {"role": "assistant", "content": item}
    elif _field(item, "type") == "function_call":
        item = {"role": "assistant", "tool_calls": [{"id": _field(item, "call_id"), "function": item}]}
    elif _field(item, "type") == "function_call_output":
        item = {"role": "tool", "tool_call_id": _field(item, "call_id"), "content": _field(item, "output")}
    role = _field(item, "role") or _field(item, "type")
    if role in ("system", "developer", "reasoning") or str(role).endswith(
        "_call"
    ):  # A provider runs such a call itself.
        return
    if not isinstance(role, str) or (role := _ROLES.get(role.removesuffix("MessageChunk").lower())) is None:
        raise InputError(
            Phrase("finish takes text, a message or a list of messages, not {kind}.", kind=type(item).__name__)
        )
    content = _field(item, "content") or ""
    blocks = content if isinstance(content, list | tuple) else []
    results = [block for block in blocks if _field(block, "type") == "tool_result"]
    for result in results:
        yield Message("tool", _text(_field(result, "content")), now, tool_call_id=_id(result, "tool_use_id"))
    if role == "assistant":
        asked = _field(item, "tool_calls") or [block for block in blocks if _field(block, "type") == "tool_use"]
        functions = ((_id(call, "id"), _field(call, "function") or call) for call in asked)
        calls = tuple(
            tool_call(id, _id(one, "name"), _field(one, "arguments") or _field(one, "args") or _field(one, "input"))
            for id, one in functions
        )
        yield Message("assistant", without_reasoning(_text(content)), now, tool_calls=calls)
    elif role == "tool":
        yield Message("tool", _text(content), now, tool_call_id=_id(item, "tool_call_id"))
    elif not results:
        yield Message("user", "", now)


def _text(content: object) -> str:
    """A citation cuts an answer into blocks in mid-sentence, so nothing goes between them."""
    parts = content if isinstance(content, list | tuple) else [str(content or "")]
    parts = [part if isinstance(part, str | Mapping) else getattr(part, "__dict__", {}) for part in parts]
    return clean("".join(str(text_of([part])) for part in parts))


def _id(item: object, name: str) -> str:
    return clean(str(_field(item, name) or ""))


def _field(item: object, name: str) -> Any:
    """SDKs return objects, and people write dicts."""
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)
