"""A program written against a release keeps working.

surface.txt has a line for each public name, argument, field, setting, flag and route. Lines are added, never changed.
"""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

from typer.main import get_command

from jiyi.cli.app import app
from jiyi.server.app import create_app
from jiyi.settings import Settings, variables

PINNED = Path(__file__).with_name("surface.txt")
MODULES = ["jiyi", "jiyi.formats", "jiyi.plans", "jiyi.tools", "jiyi.memory", "agent_with_memory"]
OTHER_NAMES = {
    "jiyi.agent.run": ["Reply"],
    "jiyi.agent.streaming": ["Stream", "AsyncStream"],
    "jiyi.errors": ["InputError", "ModelError", "StoreError"],
    "jiyi.records": ["Forgotten", "Message", "ToolCall", "Trace"],
    "verify_memory": ["MEMORY_TEST_CASES", "run_memory_verification"],
}


def arguments(path, function):
    """A new required argument changes the first line, and so breaks the promise. An optional one only adds a line."""
    given = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    required = [one.name for one in given if one.default is one.empty and one.kind < one.VAR_POSITIONAL]
    yield f"{path}({', '.join(required)})"
    for position, one in enumerate(given):
        if one.name not in required:
            place = f" at {position}" if one.kind < one.VAR_POSITIONAL else ""
            yield f"{path}({one.name}{'' if one.default is one.empty else f'={one.default!r}'}{place})"


def python_names():
    for module, names in ({name: import_module(name).__all__ for name in MODULES} | OTHER_NAMES).items():
        for name in names:
            path, found = f"{module}.{name}", getattr(import_module(module), name)
            yield from arguments(path, found) if inspect.isfunction(found) else [path]
            if inspect.isclass(found) and found is not Settings:
                yield from members(path, found)


def members(path, cls):
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    is_made_by_callers = path in ("jiyi.Agent", "jiyi.Memory", "jiyi.MemoryMiddleware")
    for name in dict.fromkeys([*fields, *vars(cls)]):
        if not name.startswith("_") or (name == "__init__" and is_made_by_callers):
            member = vars(cls).get(name)
            yield from arguments(f"{path}.{name}", member) if inspect.isfunction(member) else [f"{path}.{name}"]


def flags(command, path="jiyi"):
    yield " ".join([path, *(one.name.upper() for one in command.params if one.required)])
    yield from (f"{path} {flag}" for one in command.params for flag in one.opts if not one.required)
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{path} {name}")


def routes(agent):
    document = create_app(agent, "key").openapi()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield f"{method.upper()} {path}"
            yield from (f"{method.upper()} {path} {one['in']} {one['name']}" for one in operation.get("parameters", []))
    for name, schema in document["components"]["schemas"].items():
        yield from (f"JSON {name}.{field}" for field in schema.get("properties", {}))


def surface(agent):
    settings = (f"setting {field} {name}" for field in Settings.model_fields for name in variables(field))
    return {*python_names(), *settings, *flags(get_command(app)), *routes(agent)}


def test_nothing_public_is_lost_and_whatever_is_new_is_pinned(agent):
    pinned, found = set(PINNED.read_text(encoding="utf-8").splitlines()), surface(agent)
    assert sorted(pinned - found) == [], "Programs rely on these."
    assert sorted(found - pinned) == [], f"Add these lines to {PINNED.name}."
