"""`jiyi chat`: a conversation, typed or piped in."""

import sys
from contextlib import closing
from typing import TYPE_CHECKING

from jiyi.cli import options, terminal
from jiyi.cli.labels import LEAVING, labels
from jiyi.cli.opening import open_memory
from jiyi.errors import JiyiError

if TYPE_CHECKING:
    from jiyi.agent.streaming import Stream
    from jiyi.cli.reading import Reader


def chat(
    user: options.User = options.DEFAULT, session: options.Session = options.DEFAULT, store: options.Store = None
) -> None:
    """Talk with the agent, and see each answer as it is written."""
    from jiyi.cli.reading import piped_lines, typed_lines
    from jiyi.memory.intake import checked_id

    checked_id(user, "user")
    checked_id(session, "session")
    words, typing = labels(), bool(sys.stdin and sys.stdin.isatty())
    with open_memory(store) as memory:
        from jiyi.agent.agent import Agent

        agent = Agent(memory)
        if typing:
            terminal.note(words["welcome"].format(user=user, session=session))
        read = typed_lines(words["prompt"]) if typing else piped_lines()
        while True:
            try:
                with terminal.warnings_held():
                    text = _next_message(read)
                    if text is None:
                        return
                    _show(agent.stream(text, user, session))
            except JiyiError as error:
                terminal.complain(error)
            except KeyboardInterrupt:
                if not typing:  # There is no prompt to return to.
                    raise
                terminal.note(words["stopped"])


def _next_message(read: "Reader") -> str | None:
    """None when the user leaves."""
    text = ""
    try:
        while not text.strip():
            text = read()
    except (EOFError, KeyboardInterrupt):
        return None
    return None if text.strip().casefold() in LEAVING else text


def _show(stream: "Stream") -> None:
    line_is_open = False
    try:
        with closing(stream):
            for piece in stream:
                line_is_open = True
                terminal.say(piece, end="")
    except KeyboardInterrupt:
        line_is_open = True  # The terminal has echoed ^C.
        raise
    finally:
        if line_is_open:
            terminal.say()
    assert stream.reply is not None
    for call in stream.reply.tool_calls:
        terminal.note(labels()["tool"].format(call=terminal.as_call(call.name, call.args)))
    for warning in stream.reply.warnings:
        terminal.note(warning)
