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
import inspect
import re
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, Tool, ToolException
from langchain_core.utils.pydantic import get_fields
from langgraph.errors import GraphBubbleUp
from pydantic import BaseModel, ValidationError, v1
from pydantic_core import to_jsonable_python

from jiyi.errors import InputError
from jiyi.memory.secrets import holds_mask
from jiyi.text.catalogue import Phrase
from jiyi.tools.daemons import BackgroundLoop, in_thread
from jiyi.tools.results import ToolError, dump, error_code, failure, in_shape, parsed, success

T = TypeVar("T")

# Checking a call's arguments before the tool sees them.

_MOST_FAULTS = 5

Fault = tuple[Iterable[object], str]


def faults_in(tool: BaseTool, args: object) -> str | None:
    """What is wrong with the arguments, in words that let a model correct them."""
    if not isinstance(args, Mapping):
        return "The arguments must be a JSON object."
    if isinstance(tool.args_schema, dict):
        faults = _against_json_schema(tool.args_schema, args)
    elif isinstance(tool, Tool) and tool.args_schema is None:
        return None if len(args) == 1 else "This tool takes exactly one argument."
    else:
        faults = _against_model(tool, args)
    lines = [f"{'.'.join(map(str, place)) or 'arguments'}: {what}" for place, what in islice(faults, _MOST_FAULTS)]
    return "; ".join(line[:200] for line in lines) + "." if lines else None


def hidden_arguments(tool: BaseTool) -> set[str]:
    """Those that LangChain fills in, such as the runtime."""
    shown = tool.tool_call_schema
    return set() if isinstance(shown, dict) else set(get_fields(tool.get_input_schema())) - set(get_fields(shown))


def _against_model(tool: BaseTool, args: Mapping[str, Any]) -> Iterator[Fault]:
    model, hidden = tool.get_input_schema(), hidden_arguments(tool)
    fields = get_fields(model)
    names = [field.alias or name for name, field in fields.items() if name not in hidden]
    # Pydantic drops an unknown argument, and the tool would then answer another question than the one asked.
    decides = "kwargs" in fields or getattr(model, "model_config", {}).get("extra") in ("allow", "forbid")
    for name in args:
        if name in hidden or not (decides or name in names or name in fields):
            yield [name], f"there is no such argument (the tool takes: {', '.join(names) or 'none'})"
    try:
        model.model_validate(dict(args)) if issubclass(model, BaseModel) else model.parse_obj(args)
    except (ValidationError, v1.ValidationError) as error:
        yield from ((fault["loc"], fault["msg"]) for fault in error.errors() if hidden.isdisjoint(fault["loc"][:1]))


def _against_json_schema(schema: dict[str, Any], args: Mapping[str, Any]) -> Iterator[Fault]:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    # With a registry of its own, the validator fetches no `$ref` from the network.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        errors = list(islice(validator.iter_errors(dict(args)), _MOST_FAULTS))
    except Exception:  # The schema is broken, not the call. The tool is left to judge.
        return
    yield from ((error.absolute_path, error.message) for error in errors)


# Making tools of what callers pass, and results of what those tools return.

AnyTool = BaseTool | Callable[..., Any]

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
"""What providers accept."""


def by_name(tools: Iterable[AnyTool]) -> dict[str, BaseTool]:
    if isinstance(tools, str | BaseTool) or not isinstance(tools, Iterable):
        raise InputError(
            Phrase("tools must be a list of functions or LangChain tools, not {kind}.", kind=type(tools).__name__)
        )
    named: dict[str, BaseTool] = {}
    for tool in map(as_tool, tools):
        if not NAME.fullmatch(tool.name):
            raise InputError(
                Phrase("The tool {name!r} needs another name: up to 64 of A-Z, a-z, 0-9, _ and -.", name=tool.name)
            )
        if named.setdefault(tool.name, tool) is not tool:
            raise InputError(Phrase("Two tools are named {name}. Rename one.", name=tool.name))
    return named


def as_tool(given: AnyTool) -> BaseTool:
    """A function's name, docstring and type hints describe it. Its attribute `metadata` becomes the tool's."""
    if isinstance(given, BaseTool):
        return given
    if not inspect.isroutine(given):
        raise InputError(
            Phrase("A tool must be a function or a LangChain tool, not {kind}.", kind=type(given).__name__)
        )
    function, coroutine = (None, given) if inspect.iscoroutinefunction(given) else (given, None)
    try:
        return StructuredTool.from_function(
            function,
            coroutine,
            description=inspect.getdoc(given) or given.__name__.replace("_", " "),
            metadata=getattr(given, "metadata", None),
        )
    except Exception as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            Phrase(
                "{name} cannot be a tool ({reason}). Give its arguments JSON types.", name=given.__name__, reason=reason
            )
        ) from error


def needs_confirmation(tool: BaseTool) -> bool:
    """Whether the tool may run only after the user's yes."""
    metadata = tool.metadata or {}
    if "confirm" not in metadata and isinstance(mcp := metadata.get("mcp"), dict):  # made by `langchain.mcp`
        return not mcp.get("tool", {}).get("annotations", {}).get("read_only_hint")
    return bool(metadata.get("confirm"))


def is_async(tool: BaseTool, *, preferred: bool) -> bool:
    """Whether to await the tool. `preferred` decides for one that can run either way."""
    if isinstance(tool, StructuredTool | Tool):
        return tool.coroutine is not None and (preferred or tool.func is None)
    # LangChain has no public way to tell a tool's own async code from the default, which runs it in a thread.
    return preferred and type(tool)._arun is not BaseTool._arun  # noqa: SLF001


def as_result(output: object) -> str:
    if isinstance(update := getattr(output, "update", None), dict) and update.get("messages"):  # a LangGraph Command
        output = update["messages"][-1]
    failed = isinstance(output, ToolMessage) and output.status == "error"
    if isinstance(output, ToolMessage):
        output = output.content
    if isinstance(output, str):
        value = parsed(output)
    else:
        value = to_jsonable_python(output, fallback=str, inf_nan_mode="null", bytes_mode="base64")
    if shaped := in_shape(value):
        return dump(shaped)
    return failure("failed", str(output)) if failed else success(value)


# The guard.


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
        stopped: Callable[[], bool] = lambda: False,
    ) -> str:
        """`injected` are the arguments that no model gives, such as `runtime`. An async tool runs in `loop`, or else in
        one in the background. The wait ends early once `abandoned` says that nobody wants the result. A call that
        has been `stopped` is waited for, and not tried again."""
        if refusal := self.check(name, args):
            return refusal
        tool = self.tools[name]
        once = needs_confirmation(tool)
        if once and not confirmed:
            return failure("needs_confirmation", f"{name} runs only after the user's yes. It has not run.")
        start = partial(_start, tool, {**args, **(injected or {})}, call_id, loop)
        result = self._attempt(tool, start(), abandoned)
        if error_code(result) in _WORTH_A_RETRY and not (once or abandoned() or stopped()):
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


async def awaited(call: Callable[..., T]) -> T:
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
