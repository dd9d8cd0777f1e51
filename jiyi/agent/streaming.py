"""An answer as it is written."""

import asyncio
import contextvars
import queue
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Generator, Iterator
from typing import Any, Self, TypeVar
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.outputs import ChatGenerationChunk

from jiyi.agent.run import Reply
from jiyi.plans import Plan
from jiyi.records import ToolCall
from jiyi.text import ReasoningFilter, clean

T = TypeVar("T")

Event = str | ToolCall | Plan
"""A piece of text; a tool call, as it starts (with no `result`) and as it ends; or a plan that has changed."""


class _Abandoned(BaseException):
    """Stops the turn of a reader who has left. Nothing on the way up may take it for the model's failure."""


class Listener(BaseCallbackHandler):
    """Passes on the words of the agent's own model: no reasoning, and nothing from a model inside a tool."""

    raise_error = run_inline = True

    def __init__(self, emit: Callable[[Event], object]) -> None:
        self._emit = emit
        self._call: UUID | None = None
        self._filter = ReasoningFilter()
        self._said = self._gap = ""
        self.abandoned = False
        self.stop: asyncio.Future[None] | None = None
        """See `Caller.stop`."""

    def on_chat_model_start(self, *_: Any, run_id: UUID, metadata: dict[str, Any] | None = None, **__: Any) -> None:
        self._check()
        place = (metadata or {}).get("langgraph_checkpoint_ns", "")
        if place.startswith("model:") and "|" not in place:
            self._call, self._filter = run_id, ReasoningFilter()
            self._new_paragraph()

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, run_id: UUID, **_: Any) -> None:
        self._check()
        if run_id == self._call:
            self._say(self._filter.feed(clean(chunk.message.text if isinstance(chunk, ChatGenerationChunk) else token)))

    def on_llm_end(self, *_: Any, **__: Any) -> None:
        self._check()

    def event(self, event: Event) -> None:
        """Pass on something other than the model's words, from any thread."""
        self._check()
        self._emit(event)

    def end(self, reply: Reply) -> Reply:
        """Say what was not streamed, as by a model that cannot stream."""
        said = self._said.rstrip()
        if reply.text.startswith(said):
            self._gap = "" if said else self._gap
            self._say(reply.text[len(said) :])
        elif not said.endswith(reply.text):
            self._new_paragraph()
            self._say(reply.text)
        return reply

    # LangChain has a model stream when a handler has these two methods.

    def tap_output_iter(self, run_id: UUID, output: Iterator[T]) -> Iterator[T]:
        return output

    def tap_output_aiter(self, run_id: UUID, output: AsyncIterator[T]) -> AsyncIterator[T]:
        return output

    def _say(self, piece: str) -> None:
        """Space is held back until words follow, so that the pieces add up to the reply's text."""
        self._said += piece
        if words := piece.rstrip():
            self._emit(self._gap + words)
            self._gap = ""
        self._gap += piece[len(words) :]

    def _new_paragraph(self) -> None:
        if self._said:
            self._said, self._gap = "", "\n\n"

    def _check(self) -> None:
        if self.abandoned:
            raise _Abandoned


class Stream:
    """Iterate for the pieces of text; `reply` is set when they end. Closing it early leaves the turn unanswered."""

    def __init__(self, turn: Callable[[Listener], Reply]) -> None:
        self._ended: list[Reply] = []
        self._pieces = _pieces(turn, self._ended)

    @property
    def reply(self) -> Reply | None:
        return self._ended[0] if self._ended else None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        return next(piece for piece in self._pieces if isinstance(piece, str))

    def events(self) -> Iterator[Event]:
        """Iterate over this instead, to get the tool calls and the plan between the pieces."""
        return self._pieces

    def close(self) -> None:
        self._pieces.close()


def _pieces(turn: Callable[[Listener], Reply], ended: list[Reply]) -> Generator[Event, None, None]:
    """The turn runs in a daemon thread, so that Ctrl-C does not have to wait for a silent model."""
    items: queue.SimpleQueue[Event | Reply | BaseException] = queue.SimpleQueue()
    listener = Listener(items.put)

    def work() -> None:
        try:
            items.put(listener.end(turn(listener)))
        except BaseException as error:
            items.put(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), name="jiyi-turn", daemon=True).start()
    try:
        while not ended:
            try:
                item = items.get(timeout=0.5)  # On Windows, an endless wait is deaf to Ctrl-C.
            except queue.Empty:
                continue
            if isinstance(item, BaseException):
                raise item
            if isinstance(item, Reply):
                ended.append(item)
            else:
                yield item
    finally:
        listener.abandoned = True


class AsyncStream:
    """As `Stream`, for `async for`."""

    def __init__(self, turn: Callable[[Listener], Awaitable[Reply]]) -> None:
        self._ended: list[Reply] = []
        self._pieces = _async_pieces(turn, self._ended)

    @property
    def reply(self) -> Reply | None:
        return self._ended[0] if self._ended else None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        while not isinstance(piece := await anext(self._pieces), str):
            pass
        return piece

    def events(self) -> AsyncIterator[Event]:
        return self._pieces

    async def aclose(self) -> None:
        await self._pieces.aclose()


async def _async_pieces(
    turn: Callable[[Listener], Awaitable[Reply]], ended: list[Reply]
) -> AsyncGenerator[Event, None]:
    items: asyncio.Queue[Event | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()
    listener = Listener(lambda piece: loop.call_soon_threadsafe(items.put_nowait, piece))

    async def work() -> Reply:
        return listener.end(await turn(listener))

    task = asyncio.create_task(work())
    task.add_done_callback(lambda _: items.put_nowait(None))
    try:
        while (piece := await items.get()) is not None:
            yield piece
        ended.append(await task)
    finally:
        task.cancel()
