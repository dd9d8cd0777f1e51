"""A LangChain chat agent that remembers people, in Chinese and English."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from jiyi.errors import JiyiError
from jiyi.records import Fact, Hit

if TYPE_CHECKING:
    from jiyi.agent.agent import Agent
    from jiyi.agent.middleware import MemoryMiddleware
    from jiyi.memory import Memory
    from jiyi.settings import Settings

__all__ = ["Agent", "Fact", "Hit", "JiyiError", "Memory", "MemoryMiddleware", "Settings"]

_HOMES = {
    "Agent": "jiyi.agent.agent",
    "Memory": "jiyi.memory",
    "MemoryMiddleware": "jiyi.agent.middleware",
    "Settings": "jiyi.settings",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a program that needs only the memory never loads LangChain."""
    if name not in _HOMES:
        raise AttributeError(f"module 'jiyi' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
