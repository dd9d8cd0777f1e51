"""`{{step.field}}`: how a step's arguments name the results of others."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

REFERENCE = re.compile(r"\{\{\s*([\w-]+)((?:\.[\w-]+|\[\d+\])*)\s*\}\}")

INPUTS = "inputs"

Lookup = Callable[[str, list[str]], Any]


def named_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield from (match[1] for match in REFERENCE.finditer(data))
    elif isinstance(data, dict | list):
        for value in data.values() if isinstance(data, dict) else data:
            yield from named_in(value)


def filled(data: Any, lookup: Lookup) -> Any:
    """A reference that is the whole text keeps its value's type. What is put in is not searched for references."""

    def value(match: re.Match[str]) -> Any:
        return lookup(match[1], re.findall(r"[\w-]+", match[2]))

    if isinstance(data, dict):
        return {name: filled(each, lookup) for name, each in data.items()}
    if isinstance(data, list):
        return [filled(each, lookup) for each in data]
    if not isinstance(data, str):
        return data
    whole = REFERENCE.fullmatch(data)
    return value(whole) if whole else REFERENCE.sub(lambda match: as_words(value(match)), data)


def written(name: str, path: Sequence[str]) -> str:
    return "{{" + ".".join([name, *path]) + "}}"


def part(data: Any, path: Sequence[str]) -> Any:
    """Raises a `LookupError` that says what there is in the place of what was asked for."""
    for at, key in enumerate(path):
        if isinstance(data, dict) and key in data:
            data = data[key]
        elif isinstance(data, list) and re.fullmatch(r"-?[0-9]{1,9}", key) and -len(data) <= int(key) < len(data):
            data = data[int(key)]
        elif at or key not in ("data", "result", "output"):  # Models write these for the result itself.
            has = f"; it has {', '.join(list(data)[:20])}" if isinstance(data, dict) else ""
            raise LookupError(f"there is no {'.'.join(path[: at + 1])}{has}")
    return data


def as_words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_words, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
