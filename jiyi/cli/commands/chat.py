"""`jiyi chat`: a conversation, typed or piped in."""

import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

import typer

from jiyi.cli import options, terminal
from jiyi.cli.agents import McpFile, Modules, open_agent
from jiyi.cli.answers import show_answer
from jiyi.cli.chat_commands import run_command
from jiyi.cli.opening import ended_by_ctrl_c, open_memory
from jiyi.errors import JiyiError
from jiyi.printing import localized
from jiyi.text.catalogue import Phrase

if TYPE_CHECKING:
    from jiyi.agent.streaming import Stream
    from jiyi.cli.reading import Reader
    from jiyi.memory import UserMemory


_LEAVING = frozenset({"exit", "quit", "q", "退出"})


def chat(
    user: options.User = options.DEFAULT,
    session: options.Session = options.DEFAULT,
    store: options.Store = None,
    tools: Modules = None,
    mcp: McpFile = None,
) -> None:
    """Talk with the agent, and see each answer as it is written."""
    from jiyi.cli.reading import piped_lines, typed_lines
    from jiyi.memory.checks import checked_id

    checked_id(user, "user")
    checked_id(session, "session")
    typing = bool(sys.stdin and sys.stdin.isatty())
    # Piped input has no prompt for Ctrl-C to return to.
    with (
        open_memory(store) as memory,
        nullcontext() if typing else ended_by_ctrl_c(),
        open_agent(memory, tools, mcp) as agent,
    ):
        answer = partial(agent.stream, user=user, session=session)
        if typing:
            terminal.note(
                Phrase(
                    "User {user}, session {session}. Ctrl-C stops an answer; exit or Ctrl-D leaves. Try /help.",
                    user=user,
                    session=session,
                )
            )
        read = typed_lines(localized(Phrase("You> "))) if typing else piped_lines()
        stopped = _converse(read, answer, memory.user(user))
    if stopped:  # Python would wait at exit for any tool that a stopped answer left running. The memory is closed.
        os._exit(0)


def _converse(read: "Reader", answer: Callable[[str], "Stream"], user: "UserMemory") -> bool:
    """Answer until the user leaves. Return whether an answer was stopped."""
    stopped = False
    while True:
        try:
            with terminal.warnings_held():
                if (text := _next_message(read)) is None:
                    return stopped
                if not run_command(text, user):
                    show_answer(answer(text))
        except JiyiError as error:
            terminal.complain(error)
        except KeyboardInterrupt:
            stopped = True
            terminal.note(Phrase("Stopped."))


def _next_message(read: "Reader") -> str | None:
    """None when the user leaves."""
    text = ""
    try:
        while not text.strip():
            text = read()
    except (EOFError, KeyboardInterrupt):
        return None
    return None if text.strip().casefold() in _LEAVING else text


def register(app: typer.Typer) -> None:
    app.command()(chat)
