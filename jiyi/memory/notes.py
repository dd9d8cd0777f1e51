"""How memory is quoted in a prompt, and read back from one.

A note is one line of JSON. Line breaks, `<` and the tokens of chat templates are escaped, so stored text can neither
end its block nor pass for another note or message.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo
from itertools import groupby
from typing import get_args

from jiyi.records import Fact, FactKind, Hit
from jiyi.text import clean, language_of
from jiyi.text.tokens import count_tokens, cut

SHARED = "shared"
"""The label of whatever comes from a space, so that none of it reads as the user's words or wishes."""

_UPDATE_TOKENS, _SHORT_UPDATE_TOKENS = 45, 12
_AS_ABOVE = "as above"
_NAME_TOKENS = 30
_FEW = 6
"""Up to this many recalled lines are each written in full, which a small model reads best."""
_ROLES = ("user", "assistant")
_quoted = json.JSONEncoder(ensure_ascii=False).encode
# Most chat templates begin their tokens with `<`. Mistral's, GLM's and Kimi's are such as [INST] and [TOOL_CALLS].
_UNSAFE = re.compile(r"[<\x85\u2028\u2029]|\[(?=/?(?:INST|ARGS|THINK|IMG|[gs]?MASK|[BE]O[ST]|[A-Z]+_[A-Z_]+)\])")

# Small models copy tags in a user's message, so plain words stand around the recalled lines. They are in the user's
# language, lest the answer follow them into English. Run `make real-model` after any change to them.
_AROUND = {
    "en": ("You remember this from earlier chats:", "Now answer me, using it if it helps:"),
    "zh": ("你记得以前聊过这些：", "现在回答我，有用才参考："),
}
_HEADING, _CUE = ("|".join(map(re.escape, wordings)) for wordings in zip(*_AROUND.values(), strict=True))
_KANA = re.compile("[ぁ-ヺ]")

_MEMORY = re.compile(r"^<memory>\n([^<]*)</memory>$", re.MULTILINE)
_RECALLED = re.compile(rf"(?:{_HEADING})\n((?:\{{.*\n)+)\n(?:{_CUE})\n")
_TODAY = re.compile(r"^Today is \w+ (\d{4}-\d\d-\d\d)\.$", re.MULTILINE)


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
    in_full: str = ""
    """The fact's own words, if they say more than the name or the city."""

    def fields(self) -> dict[str, str]:
        fields = {"date": self.date, "from": self.origin, "speaker": self.speaker, self.label: self.text}
        fields |= {"in full": self.in_full, "when": self.when, "update": self.update}
        return {name: str(value) for name, value in fields.items() if value or name == self.label}

    def line(self) -> str:
        return _line(self.fields())

    def short_line(self, *, is_dated: bool) -> str:
        """With the speaker after the role, as in "user Ann", where no name can pass for another label."""
        fields = self.fields()
        if not is_dated:
            fields.pop("date", None)
        if self.label in _ROLES and (speaker := fields.pop("speaker", None)):
            fields = {f"{name} {speaker}" if name == self.label else name: value for name, value in fields.items()}
        return _line(fields)


def _line(fields: dict[str, str]) -> str:
    return _UNSAFE.sub(_escaped, _quoted(fields)) + "\n"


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


def recalled_lines(notes: Sequence[Note]) -> str:
    """If they are many, those of one day stand under one line with its date, as in a diary."""
    notes = list(_each_update_once(notes))
    if len(notes) <= _FEW:
        return "".join(note.line() for note in notes)
    lines = []
    for day, run in groupby(notes, key=lambda note: note.date):
        is_alone = len(of_day := list(run)) == 1
        lines += [] if is_alone or not day else [_line({"date": str(day)})]
        lines += (note.short_line(is_dated=is_alone) for note in of_day)
    return "".join(lines)


def _each_update_once(notes: Iterable[Note]) -> Iterator[Note]:
    """A long update that an earlier line has told keeps only its start, such as "since 2026-03-02"."""
    told: dict[str, str] = {}
    for note in notes:
        start, _, rest = note.update.partition(": ")
        if rest and told.get(start) == note.update and count_tokens(rest) > _SHORT_UPDATE_TOKENS:
            yield replace(note, update=f"{start}: {_AS_ABOVE}")
        else:
            told[start] = note.update
            yield note


_DATE_TOKENS = count_tokens(_line({"date": "2000-01-01"}))


class Tally:
    """At most how many tokens `recalled_lines` takes for some notes, once they are in the order of time."""

    def __init__(self) -> None:
        self.tokens = self._count = 0
        self._days: set[date | None] = set()

    def add(self, note: Note, most: int) -> bool:
        """Count it in, unless the total would then be over `most`."""
        if self._count < _FEW:
            size = count_tokens(note.line()) + (0 if note.date in self._days else count_tokens("{}\n"))
        else:
            size = count_tokens(note.short_line(is_dated=False)) + (0 if note.date in self._days else _DATE_TOKENS)
        if self.tokens + size > most:
            return False
        self.tokens, self._count = self.tokens + size, self._count + 1
        self._days.add(note.date)
        return True


def tagged(tag: str, notes: Iterable[Note]) -> str:
    """A block for the system message. Empty if there are no notes."""
    lines = recalled_lines(list(notes)) if tag == "recalled" else "".join(note.line() for note in notes)
    return lines and f"<{tag}>\n{lines}</{tag}>"


def memory_block(notes: Iterable[Note]) -> str:
    """What changes rarely."""
    return tagged("memory", notes)


def today_line(now: datetime) -> str:
    """For the system message. It leaves out the time, so that providers can cache that message all day."""
    return f"Today is {now:%A} {now.date()}."


def recalled_block(notes: Iterable[Note], query: str) -> str:
    """What was recalled for the query, to go ahead of it in the last user message. Empty if there are no notes."""
    lines, start = recalled_lines(list(notes)), query[:500]
    heading, cue = _AROUND["en" if _KANA.search(start) else language_of(start)]
    return lines and f"{heading}\n{lines}\n{cue}\n"


def read_memory_block(system_text: str) -> list[Note]:
    """The notes in a system message."""
    return [note for lines in _MEMORY.findall(system_text) for note in _read(lines)]


def read_today(system_text: str) -> date | None:
    """The date in a system message, if memory has put one there."""
    try:
        return date.fromisoformat(_TODAY.findall(system_text)[-1])
    except (IndexError, ValueError):
        return None


def read_recalled_block(user_text: str) -> tuple[list[Note], str]:
    """Split a user message into the recalled notes and what the user said."""
    match = _RECALLED.match(user_text)
    return (_read(match[1]), user_text[match.end() :]) if match else ([], user_text)


def _read(lines: str) -> list[Note]:
    notes, heading, told = [], None, dict[str, str]()
    for line in lines.splitlines():
        try:
            fields = json.loads(line)
            day, speaker = fields.pop("date", heading), fields.pop("speaker", None)
            if not fields:
                heading = day
                continue
            start, _, rest = (update := fields.pop("update", "")).partition(": ")
            told[start] = told.get(start, update) if rest == _AS_ABOVE else update
            more = fields.pop("when", ""), told[start], fields.pop("from", None), fields.pop("in full", "")
            ((label, text),) = fields.items()
            if label.partition(" ")[0] in _ROLES and " " in label:
                label, speaker = label.split(" ", 1)
            notes.append(Note(label, str(text), date.fromisoformat(day) if day else None, speaker, *more))
        except (ValueError, TypeError, AttributeError):  # someone's own text that only looks like a block
            continue
    return notes


# A model may copy a block into its answer. Stored, the copy would be recalled as something that was said, and in the
# window it would teach the model to copy again.

_FIRST_FIELDS = ("date", "speaker", "name", "city", "summary", "asked by", "user", "assistant", *get_args(FactKind))
_REST = r"""[^\n<]*(?:"\}|\Z)"""  # An answer may be cut off within a line.
_FIRST = rf'\s*\{{"(?:{"|".join(_FIRST_FIELDS)})"{_REST}'
_MORE = rf'(?:\s*\{{"{_REST})*'
_COPIES = (
    rf"(?:{_HEADING})[ \r]*\n{_FIRST}{_MORE}(?:\s*(?:{_CUE}))?",
    rf"^(?:{_CUE})(?=\s*$)",
    rf"<(?P<tag>memory|window|recalled)>{_FIRST}{_MORE}(?:\s*</(?P=tag)>)?(?:\n{_TODAY.pattern})?",
    rf'<plan>\s*\{{"plan"{_REST}{_MORE}(?:\s*</plan>)?',
    # Earlier releases wrote this, and it may still be in a client's history or a file.
    rf'<recalled now="\d[^"<\n]*">(?=\s*(?:\{{"|</recalled>|\Z)){_MORE}(?:\s*</recalled>)?',
)
_CODE = r"(?s:```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z))|`[^`\n]*`|^(?: {4}|\t).*"
_CODE_OR_COPY = re.compile(rf"(?P<code>{_CODE})|(?:{'|'.join(_COPIES)})\s*", re.MULTILINE)


def without_blocks(answer: str) -> str:
    """An answer less the blocks that it copied from its prompt. Code stays, and so does talk of the markup."""
    left = _CODE_OR_COPY.sub(lambda found: found["code"] or "", answer)
    return answer if left == answer else left.strip() or "…"
