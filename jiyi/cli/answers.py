"""Showing an answer as it comes, with its tool calls and its plan."""

import sys
from contextlib import closing
from typing import TYPE_CHECKING

from jiyi.cli import terminal
from jiyi.records import ToolCall
from jiyi.text.catalogue import Phrase

if TYPE_CHECKING:
    from rich.live import Live

    from jiyi.agent.run import Reply
    from jiyi.agent.streaming import Stream
    from jiyi.plans import Plan

_STYLES = {"[ ]": "dim", "[>]": "yellow", "[x]": "green", "[!]": "red"}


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
