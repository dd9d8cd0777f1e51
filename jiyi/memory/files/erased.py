"""What one act of forgetting has erased, as the files need to know it."""

from collections.abc import Set
from dataclasses import dataclass

from jiyi.language.redaction import Redactor
from jiyi.memory.files.profiles import subjects
from jiyi.store import Owner, UserRows


@dataclass(frozen=True, slots=True)
class Erased:
    owner: Owner
    sessions: Set[str]
    texts: Set[str]
    """The messages that went whole."""
    redact: Redactor
    """Blanks the values that went."""
    everything: bool = False


class Inventory:
    """What a user has before forgetting, from which to tell what went."""

    def __init__(self, rows: UserRows, owner: Owner) -> None:
        self._rows, self._owner = rows, owner
        self._texts = {message.id: message.text for message in rows.messages.after()}
        self._facts = rows.facts.all(history=True)

    def erased(self, *, session: str | None, about: str | None, everything: bool) -> Erased:
        """What was asked for counts too: a copy may hold what the store never has."""
        left = {message.id for message in self._rows.messages.after()}
        left |= {fact.id for fact in self._rows.facts.all(history=True)}
        texts = {text for id, text in self._texts.items() if id not in left and text.strip()}
        values = [value for fact in self._facts if fact.id not in left for value in subjects(fact)]
        redact = Redactor([*values, about or ""])
        return Erased(self._owner, {session} if session else set(), texts, redact, everything)
