"""Checking a call's arguments before the tool sees them."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from langchain_core.tools import BaseTool, Tool
from langchain_core.utils.pydantic import get_fields
from pydantic import BaseModel, ValidationError, v1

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
