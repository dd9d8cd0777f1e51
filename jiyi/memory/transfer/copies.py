"""Finding the stored copy of an export's message, though forgetting may have blanked words in either."""

import re
from collections.abc import Iterable

from jiyi.records import Message
from jiyi.store import UserRows
from jiyi.store.messages import message_number
from jiyi.text.redaction import MARKS

_BLANK = re.compile("|".join(map(re.escape, MARKS.values())))


class Copies:
    """The messages that were stored before an import began. Each stands for only one of the file's.

    A message is looked up in each form that it may have been stored in: masked, and as the file has it.
    """

    def __init__(self, rows: UserRows) -> None:
        self._free: set[int] = set()
        self._by_text: dict[int, list[int]] = {}
        """The newest first."""
        self._by_moment: dict[int, list[int]] = {}
        self._blanked: dict[int, list[int]] = {}
        """Those with blanks, by moment."""
        for message in rows.messages.after():
            number = message_number(message.id)
            self._free.add(number)
            self._by_text.setdefault(_likeness(message), []).append(number)
            self._by_moment.setdefault(_moment(message), []).append(number)
            if _BLANK.search(message.text):
                self._blanked.setdefault(_moment(message), []).append(number)
        for numbers in self._by_text.values():
            numbers.reverse()

    def find(self, rows: UserRows, *forms: Message) -> Message | None:
        """The oldest copy that has not been taken."""
        for form in forms if self._free else ():
            numbers = self._by_text.get(_likeness(form), [])
            while numbers and numbers[-1] not in self._free:
                numbers.pop()
            if numbers:
                return next(iter(rows.messages.get([f"m{numbers[-1]}"]).values()), None)
        others = (self._by_moment if _BLANK.search(forms[0].text) else self._blanked).get(_moment(forms[0]), ())
        stored = rows.messages.get(f"m{number}" for number in others if number in self._free).values()
        return self.among(sorted(stored, key=lambda message: message_number(message.id)), *forms)

    def among(self, stored: Iterable[Message], *forms: Message) -> Message | None:
        """The first of these messages that is a copy, and has not been taken."""
        free = (one for one in stored if message_number(one.id) in self._free and _moment(one) == _moment(forms[0]))
        return next((one for one in free if any(_may_be_same(one.text, form.text) for form in forms)), None)

    def take(self, copy: Message) -> None:
        self._free.discard(message_number(copy.id))


def blanks(data: object) -> int:
    """How many times forgetting has left its mark in a message, or in any other data."""
    return len(_BLANK.findall(str(data)))


def _may_be_same(one: str, other: str) -> bool:
    if _BLANK.search(one) and _BLANK.search(other):
        return True
    return one == other or _is_blanked_from(one, other) or _is_blanked_from(other, one)


def _is_blanked_from(blanked: str, whole: str) -> bool:
    first, *rest = _BLANK.split(blanked)
    if not (rest and whole.startswith(first) and whole.endswith(rest[-1])):
        return False
    position = len(first)
    for piece in rest:
        if (position := whole.find(piece, position)) < 0:
            return False
        position += len(piece)
    return True


def _moment(message: Message) -> int:
    """What forgetting leaves as it is."""
    call_id = None if message.is_discarded else message.tool_call_id  # It may have been discarded since the export.
    return hash((message.session, message.at.timestamp(), message.role, call_id))


def _likeness(message: Message) -> int:
    return hash((_moment(message), message.text))
