"""The lines that `jiyi chat` takes as commands. They are neither stored nor sent to a model."""

import re
from typing import TYPE_CHECKING

from jiyi.cli import terminal
from jiyi.cli.memory_views import View
from jiyi.text.catalogue import Phrase

if TYPE_CHECKING:
    from jiyi.memory import UserMemory

_COMMAND = re.compile(r"[/／](memory|forget|help|记忆|忘记|忘掉|帮助)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_ID = re.compile("[fm][0-9]+")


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
