"""A message as clauses, each with its mood."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from jiyi.text import sentences
from jiyi.text.requests.lexicon import cue, has, plain

Mood = Literal["statement", "question", "task", "unreal"]

_LONGEST = 300
"""A longer stretch with no break is read in pieces, which bounds every pattern's work."""
_EDGES = " \t,，;；.。!！"


@dataclass(frozen=True, slots=True)
class Clause:
    """`text` is as it was written, and `plain` as the tables match it. `sentence` numbers the sentence it is in."""

    text: str
    plain: str
    mood: Mood
    sentence: int


def clauses(message: str) -> list[Clause]:
    found = []
    for number, sentence in enumerate(_sentences(message)):
        mood: Mood = "statement"
        parts = _parts(sentence)
        asked = any(_asks(plain(part)) for part in parts)
        for part in parts:
            form = plain(part)
            if _asks(form) or (form.endswith("?") and not asked):
                found.append(Clause(part, form, "task" if has("task", form) else "question", number))
                continue
            if mood == "statement":  # a condition or a task colours the rest of its sentence
                mood = "task" if has("task", form) else "unreal" if has("unreal", form) else mood
            found.append(Clause(part, form, "question" if form.endswith("?") else mood, number))
    return found


def _asks(form: str) -> bool:
    return has("question", cue("not a question").sub("", form))


def _sentences(message: str) -> Iterator[str]:
    held = ""
    for sentence in sentences(message):
        held = f"{held} {sentence}" if held else sentence
        if len(held) > _LONGEST or not has("abbreviation", held):
            yield held
            held = ""
    if held:
        yield held


def _parts(sentence: str) -> list[str]:
    parts: list[str] = []
    for piece in _split(sentence):
        if not (part := piece.strip(_EDGES)):
            continue
        if parts and len(parts[-1]) < _LONGEST and has("fragment", plain(part)) and not has("greeting", parts[-1]):
            parts[-1] += "，" + part
        else:
            parts.append(part)
    return parts


def _split(sentence: str) -> Iterator[str]:
    start = 0
    while start < len(sentence):
        stretch = sentence[start : start + _LONGEST]
        found = cue("clause break").search(stretch)
        yield stretch[: found.start()] if found else stretch
        start += max(found.end(), 1) if found else _LONGEST
