"""The tools that the settings name: the built-in four, those of modules, and those of MCP servers."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType

from langchain_core.tools import BaseTool

from jiyi.errors import InputError
from jiyi.settings import Settings
from jiyi.store.columns import digest
from jiyi.text.catalogue import Phrase
from jiyi.tools.builtin import builtin_tools
from jiyi.tools.guard import AnyTool, by_name


@contextmanager
def configured_tools(settings: Settings) -> Iterator[list[BaseTool]]:
    """A module's tool replaces a built-in one of its name. The MCP servers run until the block ends."""
    names = dict.fromkeys(name.strip() for name in (settings.tool_modules or "").split(","))
    own = [tool for name in names if name for tool in _tools_in(_imported(name), name)]
    tools = by_name(builtin_tools(settings)) | by_name(own)
    with ExitStack() as stack:
        served: list[BaseTool] = []
        if settings.mcp_config:
            if importlib.util.find_spec("mcp") is None:
                raise InputError(
                    Phrase("MCP servers need the mcp package. Install it with: pip install 'jiyi[server]'")
                )
            from jiyi.tools.mcp import mcp_tools

            served = stack.enter_context(mcp_tools(settings.mcp_config, settings.tool_timeout, taken=tools))
        yield [*tools.values(), *served]


def _imported(name: str) -> ModuleType:
    path = Path(name).expanduser().absolute()
    try:
        if name.endswith(".py"):
            return _from_file(path)
        _also_search(Path.cwd())
        return importlib.import_module(name)
    except FileNotFoundError as error:
        reason = Phrase("there is no such file") if error.filename == str(path) else f"FileNotFoundError: {error}"
    except (Exception, SystemExit) as error:
        reason = f"{type(error).__name__}: {error}"
    raise InputError(
        Phrase(
            "The tools in {name} cannot be loaded ({reason}). Fix it, or check JIYI_TOOL_MODULES.",
            name=name,
            reason=reason,
        )
    )


def _from_file(path: Path) -> ModuleType:
    # Under its own name, a file such as email.py would replace the standard library's module.
    spec = importlib.util.spec_from_file_location(f"jiyi_tools_{digest(str(path))[:8]}", path)
    assert spec and spec.loader
    _also_search(path.parent)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _also_search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _tools_in(module: ModuleType, name: str) -> list[AnyTool]:
    """Its list `tools`, or else its LangChain tools, or else its public functions that have a docstring."""
    if isinstance(listed := getattr(module, "tools", None), list | tuple):
        return list(listed)
    public = [value for key, value in vars(module).items() if not key.startswith("_")]
    found: list[AnyTool] = [value for value in public if isinstance(value, BaseTool)]
    found = found or [f for f in public if inspect.isfunction(f) and f.__module__ == module.__name__ and f.__doc__]
    if not found:
        raise InputError(
            Phrase("{name} has no tools. Give it a list named tools, or functions with docstrings.", name=name)
        )
    return found
