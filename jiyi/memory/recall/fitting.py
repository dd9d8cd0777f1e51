"""Fitting recalled lines into the room that a prompt has for them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from typing import Self

from jiyi.memory.facts.known import Known
from jiyi.memory.notes import Tally, note_of
from jiyi.memory.recall import Recall, cues, hit_of
from jiyi.memory.recall.excerpts import matching_part
from jiyi.records import Hit, Message
from jiyi.store import UserRows
from jiyi.text import fold
from jiyi.text.redaction import is_blank

ALWAYS = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)

_WIDE_TOKENS = 4000


@dataclass(frozen=True, slots=True)
class Room:
    """The tokens that recall may spend."""

    usual: int
    """Kept free of the window whatever is asked, so that no question changes the start of the prompt."""
    spare: int = 0
    """What the rest of the prompt has left unspent."""
    window: int = 0
    """What the window takes."""

    @property
    def whole(self) -> int:
        return self.usual + self.spare

    @property
    def wide(self) -> int:
        return min(self.whole, _WIDE_TOKENS)

    def less(self, tokens: int) -> Self:
        return replace(self, usual=self.usual - tokens)


def fitted(
    lines: Iterable[tuple[Hit, int]],
    query: str,
    tokens: int,
    zone: tzinfo | None,
    passages: Mapping[str, int | None] | None = None,
) -> dict[str, Hit]:
    """By id, those that fit, taken in turn. Each is cut to the part that matches, of at most its number of tokens."""
    chosen, tally, misses = dict[str, Hit](), Tally(), 0
    for line, most in lines:
        if line.id in chosen:
            continue
        text = matching_part(line.text, query, min(most, tokens // 2), (passages or {}).get(line.id))
        short = line if text is line.text else replace(line, text=text)
        if text and tally.add(note_of(short, zone), tokens):
            chosen[line.id] = short
        elif (misses := misses + 1) > 2:  # Cutting is slow, and what is left would hold a scrap at best.
            break
    return chosen


def all_fit(lines: Iterable[Hit], tokens: int, zone: tzinfo | None) -> bool:
    tally = Tally()
    return all(tally.add(note_of(line, zone), tokens) for line in lines)


def whole_history(recall: Recall, rows: UserRows, room: Room, facts: Known, shown: Collection[str]) -> list[Hit]:
    """All that was said and is not shown, uncut; else all that the user said; else, if that is too long, nothing."""
    own, everything = recall.sizes(rows, shown)
    if own > (most := room.whole + room.window):
        return []
    ids = rows.messages.searchable_ids("", most) if everything <= most else rows.messages.said_between(*ALWAYS, most)
    read = rows.messages.in_order([id for id in ids if id not in shown])
    said = [hit_of(one, 0.0, facts) for one in read if says_something(one)]
    choices = said, [line for line in said if line.role == "user"]
    return next((lines for lines in choices if all_fit(lines, room.whole, rows.zone)), [])


def says_something(message: Message | Hit) -> bool:
    """A user's "yes" may be the answer to a question. An assistant's "Noted" is nothing."""
    if message.role != "assistant":
        return not is_blank(message.text)
    return not cues.is_small_talk(cues.without([cues.ACKNOWLEDGING], fold(message.text[:100])))
