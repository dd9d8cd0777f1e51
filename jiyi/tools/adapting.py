"""Making tools of what callers pass, and results of what those tools return."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, Tool
from pydantic_core import to_jsonable_python

from jiyi.errors import InputError
from jiyi.tools.results import dump, failure, in_shape, parsed, success

AnyTool = BaseTool | Callable[..., Any]

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
"""What providers accept."""


def by_name(tools: Iterable[AnyTool]) -> dict[str, BaseTool]:
    if isinstance(tools, str | BaseTool) or not isinstance(tools, Iterable):
        raise InputError(f"tools must be a list of functions or LangChain tools, not {type(tools).__name__}.")
    named: dict[str, BaseTool] = {}
    for tool in map(as_tool, tools):
        if not NAME.fullmatch(tool.name):
            raise InputError(f"The tool {tool.name!r} needs another name: up to 64 of A-Z, a-z, 0-9, _ and -.")
        if named.setdefault(tool.name, tool) is not tool:
            raise InputError(f"Two tools are named {tool.name}. Rename one.")
    return named


def as_tool(given: AnyTool) -> BaseTool:
    """A function's name, docstring and type hints describe it. Its attribute `metadata` becomes the tool's."""
    if isinstance(given, BaseTool):
        return given
    if not inspect.isroutine(given):
        raise InputError(f"A tool must be a function or a LangChain tool, not {type(given).__name__}.")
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
        raise InputError(f"{given.__name__} cannot be a tool ({reason}). Give its arguments JSON types.") from error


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
    return preferred and type(tool)._arun is not BaseTool._arun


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
