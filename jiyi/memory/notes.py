"""How memory is quoted in a prompt, and read back from one.

A note is one line of JSON inside a tagged block. `<` and line breaks are escaped, so stored text can neither close
the block nor pass for another note.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo

from jiyi.records import Fact, Hit
from jiyi.text import clean
from jiyi.text.tokens import cut

SHARED = "shared"
"""The label of whatever comes from a space, so that none of it reads as the user's words or wishes."""

_UPDATE_TOKENS = 45
_NAME_TOKENS = 30
_quoted = json.JSONEncoder(ensure_ascii=False).encode
_UNSAFE = re.compile("[<\x85\u2028\u2029]")
_MEMORY = re.compile(r"^<memory>\n([^<]*)</memory>$", re.MULTILINE)
_RECALLED = re.compile(r'<recalled now="([^"< ]+)[^"<]*">\n([^<]*)</recalled>\n\n')


@dataclass(frozen=True, slots=True)
class Note:
    """One quoted line.

    In the system message `label` is `name` or `city` (and `text` the value), a fact's kind, `summary`, or in a
    group chat `asked by`.
    Among the recalled lines it is `fact`, `user`, `assistant` or `shared`.
    """

    label: str
    text: str
    date: "date | None" = None
    speaker: str | None = None
    when: str = ""
    """When it happens or ends. `date` is when it was said."""
    update: str = ""
    """What has become of it, if it is out of date."""
    origin: str | None = None
    """The space, and the document, that a shared line is from."""

    def fields(self) -> dict[str, str]:
        fields = {"date": self.date, "from": self.origin, "speaker": self.speaker, self.label: self.text}
        fields |= {"when": self.when, "update": self.update}
        return {name: str(value) for name, value in fields.items() if value or name == self.label}

    def line(self) -> str:
        return _UNSAFE.sub(_escaped, _quoted(self.fields())) + "\n"


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def note_of(hit: Hit, zone: tzinfo | None = None) -> Note:
    """A hit as a recalled line, dated in the user's time zone."""
    zone, label = zone or hit.at.tzinfo, hit.role or ("lesson" if hit.fact_kind == "lesson" else "fact")
    note = Note(label, hit.text, hit.at.astimezone(zone).date(), hit.name, days_in_words(hit), _update_of(hit, zone))
    if not (names := [name for name in (hit.space, hit.session if hit.role == "document" else None) if name]):
        return note
    origin = ": ".join(cut(clean(name), _NAME_TOKENS) for name in names)
    return replace(note, label=SHARED, origin=origin, speaker=hit.name or (label if label == "assistant" else None))


def _update_of(hit: Hit, zone: tzinfo | None) -> str:
    """A fact that is its own latest version need not be told twice."""
    return in_words([replace(one, text="") if one.id == hit.id else one for one in hit.updates], zone)


def days_in_words(fact: Fact | Hit) -> str:
    if fact.starts and fact.ends:
        return f"{fact.starts:%Y-%m-%d %a}" if fact.starts == fact.ends else f"{fact.starts} to {fact.ends}"
    return f"from {fact.starts}" if fact.starts else f"until {fact.ends}" if fact.ends else ""


def in_words(updates: Iterable[Fact], zone: tzinfo | None) -> str:
    """The latest versions of what a line states."""

    def told(fact: Fact) -> str:
        text, days = cut(fact.text, _UPDATE_TOKENS), days_in_words(fact)
        if not fact.until:
            return f"since {fact.since.astimezone(zone).date()}: {text}" + (f" ({days})" if fact.ends else "")
        ended = fact.until.astimezone(zone).date()
        if fact.ends and fact.ends <= ended:
            return f"now past: {text} ({days})" if text else "now past"
        return f"on {ended}: {text}" if fact.until == fact.since else f"no longer so since {ended}: {text}".strip(": ")

    return "; ".join(map(told, updates))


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
            more = fields.pop("when", ""), fields.pop("update", ""), fields.pop("from", None)
            ((label, text),) = fields.items()
            notes.append(Note(label, str(text), date.fromisoformat(day) if day else None, speaker, *more))
        except (ValueError, TypeError, AttributeError):  # someone's own text that only looks like a block
            continue
    return notes
