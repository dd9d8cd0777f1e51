"""Running tools safely, with no agent.

    guard = Guard([get_weather, my_function], timeout=settings.tool_timeout)
    guard.tools                                   # {name: BaseTool}; nothing else can run
    guard.check("get_weather", {"city": 3})       # a failure for an unknown tool, bad arguments or a mask; or None
    guard.call("get_weather", {"city": "郑州"})    # '{"ok": true, "data": ...}'; also `await guard.acall(...)`
    needs_confirmation(guard.tools["send"])       # if so, `call` refuses it without `confirmed=True`

A call blocks, is safe from any thread, and returns a result (results.py) whatever the tool does. A timeout, an
exception or an unavailable service is tried once more, except for a tool that needs confirmation: that one is started
once, and if it times out the code is `outcome_unknown`.
"""

import asyncio
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from langgraph.errors import GraphBubbleUp

from jiyi.errors import InputError
from jiyi.memory.secrets import holds_mask
from jiyi.tools.adapting import AnyTool, as_result, by_name, is_async, needs_confirmation
from jiyi.tools.arguments import faults_in, hidden_arguments
from jiyi.tools.daemons import BackgroundLoop, in_thread
from jiyi.tools.results import ToolError, error_code, failure

__all__ = ["Guard", "mask_refusal", "needs_confirmation"]

_WORTH_A_RETRY = ("timeout", "failed", "unavailable")
_POLL_SECONDS = 0.1
_MASKED = (
    "It has not run: an argument holds a mark, such as [masked password] or [forgotten], in the place of a value that"
    " you cannot see. Do not guess the value. If the call needs it, tell the user that nothing was done, and that a"
    " secret must reach the tool in another way than this chat, while something forgotten must be said again."
)

_background = BackgroundLoop()


class Guard:
    def __init__(self, tools: Iterable[AnyTool], timeout: float, takes_masks: Collection[str] = ()) -> None:
        """`takes_masks` names the tools that reach only what is stored, where a mark is the true text."""
        self.tools = by_name(tools)
        self._timeout, self._takes_masks = timeout, takes_masks

    def check(self, name: str, args: object) -> str | None:
        if name not in self.tools:
            return failure("unknown_tool", f"There is no tool {name[:64]!r}. The tools are: {', '.join(self.tools)}.")
        try:
            if name not in self._takes_masks and (refusal := mask_refusal(args)):
                return refusal
            faults = faults_in(self.tools[name], args)
        except Exception as error:  # the tool's own validator
            faults = _described(error)
        return faults and failure("invalid_input", faults)

    def call(
        self,
        name: str,
        args: Mapping[str, Any],
        *,
        confirmed: bool = False,
        injected: Mapping[str, Any] | None = None,
        call_id: str | None = None,
        loop: asyncio.AbstractEventLoop | None = None,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> str:
        """`injected` are the arguments that no model gives, such as `runtime`. An async tool runs in `loop`, or else in
        one in the background. The wait ends early once `abandoned` says that nobody wants the result."""
        if refusal := self.check(name, args):
            return refusal
        tool = self.tools[name]
        once = needs_confirmation(tool)
        if once and not confirmed:
            return failure("needs_confirmation", f"{name} runs only after the user's yes. It has not run.")
        start = partial(_start, tool, {**args, **(injected or {})}, call_id, loop)
        result = self._attempt(tool, start(), abandoned)
        if error_code(result) in _WORTH_A_RETRY and not (once or abandoned()):
            result = self._attempt(tool, start(), abandoned)
        return result

    async def acall(self, name: str, args: Mapping[str, Any], *, confirmed: bool = False) -> str:
        return await awaited(partial(self.call, name, args, confirmed=confirmed))

    def _attempt(self, tool: BaseTool, running: Future[Any], abandoned: Callable[[], bool]) -> str:
        deadline = time.monotonic() + self._timeout
        while not (running.done() or abandoned()) and (left := deadline - time.monotonic()) > 0:
            wait([running], min(left, _POLL_SECONDS))
        if running.done():
            return _result(running)
        late = f"{tool.name} did not answer within {self._timeout:g} seconds."
        if needs_confirmation(tool):  # It is left to finish: half of a side effect is the worst outcome.
            result = failure("outcome_unknown", f"{late} It may or may not have taken effect. Do not call it again.")
        else:
            running.cancel()
            result = failure("timeout", late)
        _background.leave_if_stuck()
        return result


def mask_refusal(args: object) -> str | None:
    """The result of a call that would use a mask as if it were the value."""
    return failure("invalid_input", _MASKED) if holds_mask(args) else None


async def awaited(call: Callable[..., str]) -> str:
    """Await a function that takes `loop` and `abandoned`, as `Guard.call` does."""
    left = threading.Event()
    try:
        work = partial(call, loop=asyncio.get_running_loop(), abandoned=left.is_set)
        return await asyncio.wrap_future(in_thread(work))
    finally:
        left.set()


def _start(
    tool: BaseTool, args: dict[str, Any], call_id: str | None, loop: asyncio.AbstractEventLoop | None
) -> Future[Any]:
    # Given bare arguments a tool returns its value with its type. Given a whole call it returns text, but also learns
    # the call's id and says whether it handled an error.
    given = dict(args)
    if tool.handle_tool_error or hidden_arguments(tool) or args.get("type") == "tool_call":
        given = {"type": "tool_call", "name": tool.name, "args": given, "id": call_id or uuid.uuid4().hex[:9]}
    if is_async(tool, preferred=loop is not None):
        return asyncio.run_coroutine_threadsafe(tool.ainvoke(given), loop or _background.get())
    return in_thread(partial(tool.invoke, given))


def _result(ended: Future[Any]) -> str:
    try:
        return as_result(ended.result())
    except GraphBubbleUp:  # not a failure: LangGraph's way to pause
        raise
    except ToolError as error:
        return failure(error.code, str(error))
    except InputError as error:
        return failure("invalid_input", str(error))
    except (Exception, SystemExit) as error:
        return failure("failed", _described(error))


def _described(error: BaseException) -> str:
    return (str(error) if isinstance(error, ToolException) else f"{type(error).__name__}: {error}")[:500]
