"""Opening the memory that a command works on, and the agent that it talks to."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from jiyi.cli.options import DEFAULT
from jiyi.errors import InputError
from jiyi.text.catalogue import Phrase

if TYPE_CHECKING:
    from jiyi.agent.agent import Agent
    from jiyi.memory import Memory, UserMemory
    from jiyi.memory.services import Services


@contextmanager
def open_memory(store: str | None) -> Iterator["Memory"]:
    """The memory that `--store`, the environment or `.env` names. Nothing is created until it is used."""
    from jiyi.env_file import load_env_file
    from jiyi.memory import Memory
    from jiyi.settings import Settings

    load_env_file()
    settings = Settings.from_env()
    memory = Memory(settings=settings if store is None else settings.model_copy(update={"store": store}))
    try:
        yield memory
    finally:
        with ended_by_ctrl_c():
            memory.close()


@contextmanager
def open_existing(store: str | None) -> Iterator["Memory"]:
    """For a command that must not create a store, and has nothing to do without one."""
    with open_memory(store) as memory:
        if is_new(memory):
            raise InputError(Phrase("There is no memory at {store} yet.", store=services_of(memory).database.name))
        yield memory


def owner_in(memory: "Memory", user: str | None, space: str | None) -> "UserMemory":
    """The memory that `--user` or `--space` names."""
    if space is None:
        return memory.user(DEFAULT if user is None else user)
    if user not in (None, DEFAULT):
        raise InputError(Phrase("Give --user or --space, not both."))
    return memory.space(space)


@contextmanager
def ended_by_ctrl_c() -> Iterator[None]:
    """Let Ctrl-C end the process outright, with no wait for its threads.

    The store survives that, and a later process takes up the background work.
    """
    handler = signal.getsignal(signal.SIGINT)
    if handler is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def services_of(memory: "Memory") -> "Services":
    """`jiyi.memory` is slow to import, and `--help` does not need it."""
    from jiyi.memory.memory import services_of

    return services_of(memory)


def is_new(memory: "Memory") -> bool:
    """Whether using it would create it. A command that only reads asks this first."""
    return services_of(memory).database.is_new()


@contextmanager
def open_agent(memory: "Memory", modules: list[str] | None = None, mcp: str | None = None) -> Iterator["Agent"]:
    from jiyi.agent.agent import Agent
    from jiyi.tools import configured_tools

    given = {"tool_modules": ",".join(modules) if modules else None, "mcp_config": mcp}
    settings = memory.settings.model_copy(update={name: value for name, value in given.items() if value is not None})
    with configured_tools(settings) as tools:
        yield Agent(memory, tools=tools)
