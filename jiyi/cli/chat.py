"""`jiyi ask` and `jiyi chat`: talking with the agent."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import closing, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.memory import View
from jiyi.cli.opening import ended_by_ctrl_c, open_agent, open_memory
from jiyi.errors import JiyiError
from jiyi.printing import localized
from jiyi.records import ToolCall
from jiyi.text.catalogue import Phrase

if TYPE_CHECKING:
    from rich.live import Live

    from jiyi.agent.run import Reply
    from jiyi.agent.streaming import Stream
    from jiyi.cli.reading import Reader
    from jiyi.memory import UserMemory
    from jiyi.plans import Plan

_LEAVING = frozenset({"exit", "quit", "q", "退出"})
_COMMAND = re.compile(r"[/／](memory|forget|help|记忆|忘记|忘掉|帮助)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_ID = re.compile("[fm][0-9]+")
_STYLES = {"[ ]": "dim", "[>]": "yellow", "[x]": "green", "[!]": "red"}


def ask(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What to say, or - to read it from stdin.")],
    user: options.User = options.DEFAULT,
    session: options.Session = options.DEFAULT,
    spaces: options.Spaces = None,
    metadata: options.Metadata = None,
    store: options.Store = None,
    as_json: options.Json = False,
    tools: options.Modules = None,
    mcp: options.McpFile = None,
) -> None:
    """Say one thing and print the answer."""
    from jiyi.cli.reading import message_from
    from jiyi.memory.checks import checked_text

    message = checked_text(message_from(text))
    with open_memory(store) as memory, ended_by_ctrl_c(), open_agent(memory, tools, mcp) as agent:
        reply = agent.ask(message, user, session, spaces=spaces, metadata=options.metadata_of(metadata))
        for warning in reply.warnings:
            terminal.note(warning)
        if as_json:
            terminal.say_json(reply)
        else:
            terminal.say(reply.text)


def chat(
    user: options.User = options.DEFAULT,
    session: options.Session = options.DEFAULT,
    spaces: options.Spaces = None,
    metadata: options.Metadata = None,
    store: options.Store = None,
    tools: options.Modules = None,
    mcp: options.McpFile = None,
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
        answer = partial(
            agent.stream, user=user, session=session, spaces=spaces, metadata=options.metadata_of(metadata)
        )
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


# The lines that `jiyi chat` takes as commands. They are neither stored nor sent to a model.


def run_command(line: str, user: "UserMemory") -> bool:
    """Return whether the line was a command."""
    if not (match := _COMMAND.fullmatch(line.strip())):
        return False
    name, words, view = match[1].lower(), match[2], View(user)
    if name in ("memory", "记忆"):
        view.hits(user.search(words)) if words else view.facts(user.facts())
    elif name in ("help", "帮助") or not words:
        terminal.note(
            Phrase("/memory lists your facts, and /memory WORDS searches. /forget ID or /forget WORDS erases.")
        )
    else:
        view.forgotten(user.forget(words.lower()) if _ID.fullmatch(words.lower()) else user.forget(about=words))
    return True


# Showing an answer as it comes, with its tool calls and its plan.


class _Tree:
    """A terminal has the tree redrawn in place. Anything else gets it once, when the plan stops."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._live: Live | None = None

    @property
    def is_shown(self) -> bool:
        return bool(self._lines)

    def draw(self, plan: "Plan") -> None:
        from jiyi.plans.telling import drawn

        self._lines = [terminal.plain(line) for line in drawn(plan, plan.language)] if plan.steps else []
        if self._lines and sys.stderr and sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live
            from rich.text import Text

            if self._live is None:
                options = {"auto_refresh": False, "redirect_stdout": False, "redirect_stderr": False}
                self._live = Live(console=Console(stderr=True), **options)  # type: ignore[arg-type]
                self._live.start()
            lines = (Text(line, _STYLES.get(line.lstrip()[:3], "bold")) for line in self._lines)
            self._live.update(Text("\n").join(lines), refresh=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()
        elif self._lines and sys.stderr:
            print(*self._lines, sep="\n", file=sys.stderr, flush=True)
        self._lines, self._live = [], None


def show_answer(stream: "Stream") -> "Reply":
    line_is_open, tree = False, _Tree()
    try:
        with closing(stream), closing(tree):
            for event in stream.events():
                if isinstance(event, str):
                    tree.close()
                    # A tool's line has already set the paragraphs apart.
                    terminal.say(event if line_is_open else event.removeprefix("\n\n"), end="")
                    line_is_open = True
                elif not isinstance(event, ToolCall):
                    tree.draw(event)
                    if event.status != "running":
                        tree.close()
                elif event.result is None and not tree.is_shown:
                    if line_is_open:
                        terminal.say()
                    line_is_open = False
                    terminal.note(Phrase("Tool: {call}", call=terminal.as_call(event.name, event.args)))
    except KeyboardInterrupt:
        line_is_open = True  # The terminal has echoed ^C.
        raise
    finally:
        if line_is_open:
            terminal.say()
    assert stream.reply is not None
    for warning in stream.reply.warnings:
        terminal.note(warning)
    return stream.reply
