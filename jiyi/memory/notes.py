"""How memory is quoted in a prompt, and read back from one.

A note is one line of JSON inside a tagged block. `<` and line breaks are escaped, so stored text can neither close
the block nor pass for another note.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from jiyi.records import Hit

_quoted = json.JSONEncoder(ensure_ascii=False).encode
_UNSAFE = re.compile("[<\x85\u2028\u2029]")
_MEMORY = re.compile(r"^<memory>\n([^<]*)</memory>$", re.MULTILINE)
_RECALLED = re.compile(r'<recalled now="([^"< ]+)[^"<]*">\n([^<]*)</recalled>\n\n')


@dataclass(frozen=True, slots=True)
class Note:
    """One quoted line.

    In the system message `label` is `name` or `city` (and `text` the value), a fact's kind, `summary`, or in a
    group chat `asked by`.
    Among the recalled lines it is `fact`, `user` or `assistant`.
    """

    label: str
    text: str
    date: "date | None" = None
    speaker: str | None = None

    def line(self) -> str:
        day = f'"date": "{self.date}", ' if self.date else ""
        speaker = f'"speaker": {_quoted(self.speaker)}, ' if self.speaker else ""
        line = f"{{{day}{speaker}{_quoted(self.label)}: {_quoted(self.text)}}}\n"
        return _UNSAFE.sub(_escaped, line)


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def note_of(hit: Hit, zone: tzinfo | None = None) -> Note:
    """A hit as a recalled line, dated in the user's time zone."""
    return Note(hit.role or "fact", hit.text, hit.at.astimezone(zone or hit.at.tzinfo).date(), hit.name)


def memory_block(notes: Iterable[Note]) -> str:
    """What changes rarely, for the system message. Empty if there are no notes."""
    lines = "".join(note.line() for note in notes)
    return f"<memory>\n{lines}</memory>" if lines else ""


def recalled_block(notes: Iterable[Note], now: datetime) -> str:
    """What was recalled for this turn, and the time. It goes ahead of the text in the last user message."""
    lines = "".join(note.line() for note in notes)
    return f'<recalled now="{now.isoformat(timespec="minutes")} {now:%A}">\n{lines}</recalled>\n\n'


def read_memory_block(system_text: str) -> list[Note]:
    """The notes in a system message."""
    return [note for lines in _MEMORY.findall(system_text) for note in _read(lines)]


def read_recalled_block(user_text: str) -> tuple[list[Note], datetime | None, str]:
    """Split a user message into the recalled notes, the time, and what the user said."""
    if match := _RECALLED.match(user_text):
        try:
            return _read(match[2]), datetime.fromisoformat(match[1]), user_text[match.end() :]
        except ValueError:
            pass
    return [], None, user_text


def _read(lines: str) -> list[Note]:
    notes = []
    for line in lines.splitlines():
        try:
            fields = json.loads(line)
            day, speaker = fields.pop("date", None), fields.pop("speaker", None)
            ((label, text),) = fields.items()
            notes.append(Note(label, str(text), date.fromisoformat(day) if day else None, speaker))
        except (ValueError, TypeError, AttributeError):  # someone's own text that only looks like a block
            continue
    return notes
