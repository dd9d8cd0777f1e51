"""What the prompt says of the user: clauses that could answer a question, and their name and city."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from jiyi.memory.facts.statements import read_statements
from jiyi.memory.notes import SHARED
from jiyi.offline.languages import cue, first_person, has
from jiyi.offline.prompt import Prompt
from jiyi.offline.reading import ME, SOMEONE, Word, read
from jiyi.text import fold
from jiyi.text.redaction import MARKS
from jiyi.text.requests.clauses import Clause, clauses
from jiyi.text.requests.lexicon import plain
from jiyi.text.tokens import cut
from jiyi.text.words import overlap

Source = Literal["fact", "user", "assistant", "shared"]

_SUMMARY, _STORED, _WINDOW = range(3)
_LONGEST_MESSAGE = 8000
"""In tokens. Like any model, this one reads only so much: the start and the end of a longer message."""


@dataclass(frozen=True, slots=True)
class Line:
    """One clause. `topic` is the earlier clause that it leans on, as "she is five" leans on "I have a daughter"."""

    text: str
    plain: str
    source: Source
    time: tuple[int, int]
    words: tuple[Word, ...]
    shown: tuple[Word, ...]
    topic: "Line | None" = None

    @property
    def negative(self) -> bool:
        return has("negative", self.plain) or has("ended", self.plain)

    @property
    def changed(self) -> bool:
        return has("changed", self.plain) or has("ended", self.plain)

    @property
    def recency(self) -> tuple[object, ...]:
        """Notes are dated by the day. Within one, a change follows what it changes, and a fact is current."""
        return (self.time, self.changed, self.source == "fact")

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words)


def user_lines(prompt: Prompt) -> list[Line]:
    """All that the user is known to have stated."""
    today = prompt.today or date.max
    lines: list[Line] = []
    for number, note in enumerate(prompt.memory):
        if note.update:
            continue
        if note.label == "summary":
            lines += _lines(first_person(note.text), "user", (_SUMMARY, number))
        elif note.label not in ("name", "city"):
            lines += _lines(note.text, "fact", (_STORED, today.toordinal()))
    for note in prompt.recalled:
        if note.label not in ("assistant", SHARED) and not note.update:
            time = (_STORED, (note.date or today).toordinal())
            speaker = read(plain(note.speaker or "")).words
            found = _lines(note.text, "fact" if note.label == "fact" else "user", time)
            lines += (replace(line, shown=line.shown + speaker) for line in found)
    outdated = [note.text for note in prompt.recalled if note.label == "fact" and note.update]
    said = _window_lines(each.said for each in (*prompt.window, prompt.current))
    return lines + [line for line in said if line.changed or not any(overlap(old, line.text) == 1 for old in outdated)]


def assistant_lines(prompt: Prompt) -> list[Line]:
    replies = [note.text for note in reversed(prompt.recalled) if note.label == "assistant" and not note.update]
    replies += (each.reply for each in prompt.window)
    return [line for number, text in enumerate(replies) for line in _lines(text, "assistant", (_WINDOW, number))]


def shared_lines(prompt: Prompt) -> dict[Line, str]:
    """What the spaces say, each line with where it is from."""
    return {
        line: f"{note.origin}, {note.speaker}" if note.speaker else note.origin or ""
        for note in prompt.recalled
        if note.label == SHARED and not note.update
        for line in _lines(note.text, "shared", (_STORED, (note.date or date.max).toordinal()))
    }


def _window_lines(messages: Iterable[str]) -> list[Line]:
    lines: list[Line] = []
    for number, text in enumerate(messages):
        last = lines[-1] if lines and lines[-1].time[1] == number - 1 else None
        if last and (correction := cue("correction").match(plain(text[:100]))):
            lines[-1] = _corrected(last, text[correction.end() : 100].strip(" .。!！"), number)
        else:
            lines += _lines(text, "user", (_WINDOW, number), last)
    return lines


def _corrected(line: Line, text: str, number: int) -> Line:
    """The old line's subject with the new value: the old words still find it, but are never shown."""
    words = read(plain(text)).words
    return replace(line, text=text, plain=plain(text), time=(_WINDOW, number), words=line.words + words)


def _lines(text: str, source: Source, time: tuple[int, int], before: Line | None = None) -> Iterator[Line]:
    topic, sentence = before, -1
    owner = before.words[-1].owner if before and before.words else ME
    for clause in clauses(cut(text, _LONGEST_MESSAGE)):
        if clause.mood != "statement" or any(mark in clause.text for mark in MARKS.values()):
            topic = None
            continue
        clause = _without_preamble(clause)
        # Across sentences only a pronoun refers back.
        leans = topic is not None and has("dependent" if clause.sentence == sentence else "pronoun", clause.plain)
        people = [(word.key,) for word in topic.words if word.role == "person"] if topic else []
        antecedent = owner if owner != ME else people[-1] if people else SOMEONE
        reading = read(clause.plain, owner if leans else ME, antecedent)
        line = Line(clause.text, clause.plain, source, time, reading.words, reading.shown, topic if leans else None)
        if reading.words:
            yield line
            topic, owner, sentence = (topic if leans else line), reading.owner, clause.sentence


def _without_preamble(clause: Clause) -> Clause:
    end = found.end() if (found := cue("preamble").match(clause.plain)) else 0
    aligned = len(clause.text) == len(clause.plain)
    return replace(clause, text=clause.text[end:] if aligned else clause.text, plain=clause.plain[end:])


# The user's name and city.

SLOTS = ("name", "city")


def read_profile(prompt: Prompt) -> dict[str, str]:
    """The memory block's values. A slot that it leaves empty is filled from the conversation."""
    # Beside a managed memory, a summary may hold a value that has since been withdrawn.
    texts = [first_person(note.text) for note in prompt.memory if note.label == "summary" and not prompt.today]
    texts += (each.gist for each in (*prompt.window, prompt.current))
    profile: dict[str, str] = {}
    for previous, text in zip(["", *texts], texts, strict=False):
        for found in read_statements(text, previous):
            if found.key in SLOTS and not found.retracts:
                profile[found.key] = (found.guessed and profile.get(found.key)) or str(found.value)
            elif found.key in profile and (not found.value or fold(str(found.value)) == fold(profile[found.key])):
                del profile[found.key]
    return profile | {note.label: note.text for note in prompt.memory if note.label in SLOTS and note.text}
