"""What the store still holds of a user after an erasure. The files keep that, however it is spelt."""

from collections.abc import Callable, Set
from typing import Any

from jiyi.errors import InputError
from jiyi.memory.facts.profile import statements_of, subjects
from jiyi.memory.files import profiles
from jiyi.memory.secrets import Masker
from jiyi.records import Fact
from jiyi.store import UserRows, UserStore
from jiyi.text import fold


class Remaining:
    """Each part is read when it is first asked for."""

    def __init__(self, store: UserStore, masker: Callable[[], Masker]) -> None:
        self._store, self._masker = store, masker
        self._texts: dict[str | None, set[str]] = {}
        self._facts: list[Fact] | None = None

    def as_stored(self, text: str) -> str:
        """A copy from before the store took it in still has its secrets."""
        return self._masker().text(text)

    def texts(self, session: str | None) -> Set[str]:
        """The messages of one session, or of all."""
        if session not in self._texts:
            self._texts[session] = self._store.look(lambda rows: _texts(rows, session))
        return self._texts[session]

    def has_field(self, field: dict[str, Any]) -> bool:
        """Whether a profile with this one value says only what a fact does, current or past."""
        try:
            stated = profiles.digests_of(statements_of(field)).items()
        except InputError:
            return False
        held = (profiles.digests_of([fact]).items() for fact in self._all_facts())
        return any(stated == digests for digests in held)

    def has_word(self, word: str) -> bool:
        """Whether a fact stands in a profile with this key or value."""
        return any(fold(word) == fold(subject) for fact in self._all_facts() for subject in subjects(fact))

    def _all_facts(self) -> list[Fact]:
        if self._facts is None:
            self._facts = self._store.look(lambda rows: rows.facts.all(history=True))
        return self._facts


def _texts(rows: UserRows, name: str | None) -> set[str]:
    if name is None:
        return {message.text for message in rows.messages.after()}
    session = rows.sessions.find(name)
    return {message.text for message in rows.messages.rounds(session, 1, session.rounds)} if session else set()
