"""What has been named for erasure, and the user's memory that it is chosen from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial

from jiyi.errors import InputError
from jiyi.forks import cached_property
from jiyi.memory.facts.speakers import other_speaker
from jiyi.records import Message
from jiyi.store import UserRows
from jiyi.store.messages import message_number
from jiyi.text.redaction import Redactor, view_of


@dataclass(frozen=True, slots=True)
class Selection:
    """What else goes with these things is worked out in erasure.py."""

    facts: Sequence[str] = ()
    clauses: Sequence[tuple[str, int, int]] = ()
    """Each is a message's id, and where in its text the clause starts and ends."""
    topic: str = ""
    """A name that those clauses are about, if all that is known of it is to go."""
    messages: Sequence[str] = ()
    session: str | None = None
    spelling: str = ""
    """Words that go wherever they stand."""
    everything: bool = False
    before: datetime | None = None
    """Older rounds go, and what was learnt from them stays."""
    request: str = ""
    """The id of the stored message that asked for this. It may name what goes."""


class Holdings:
    """One user's facts and archive in one transaction. The archive is read only if it is needed."""

    def __init__(self, rows: UserRows) -> None:
        self.rows = rows
        self.facts = rows.facts.all(history=True)
        self.speaker = cache(partial(other_speaker, rows))
        """Takes a message's `name`. None is the owner."""
        self._holders: dict[str, list[Message]] = {}

    @cached_property
    def messages(self) -> dict[str, Message]:
        return {message.id: message for message in self.rows.messages.after()}

    @cached_property
    def rounds(self) -> list[list[Message]]:
        """Each session's in order."""
        rounds = defaultdict(list)
        for message in self.messages.values():
            rounds[message.session, message.round].append(message)
        return [rounds[place] for place in sorted(rounds)]

    @cached_property
    def said(self) -> list[Message]:
        """What people said, the oldest first."""
        return sorted((message for message in self.messages.values() if message.role == "user"), key=moment)

    def holding(self, words: Redactor) -> list[Message]:
        """The messages that may hold those words, the oldest first. Many facts are looked for in one erasure."""
        found = {message.id: message for clue in words.clues for message in self.holding_clue(clue)}
        return sorted(found.values(), key=moment)

    def holding_clue(self, clue: str) -> list[Message]:
        if clue not in self._holders:
            self._holders[clue] = [message for message, view in self._views if clue in view or "\\u" in view]
        return self._holders[clue]

    @cached_property
    def _views(self) -> list[tuple[Message, str]]:
        texts = (
            (one, [one.text, one.name or "", *(str(call.args) for call in one.tool_calls)])
            for one in self.messages.values()
        )
        return [(message, view_of("\n".join(parts))) for message, parts in texts]

    def by_id(self, target: str) -> Selection:
        if any(fact.id == target for fact in self.facts):
            return Selection(facts=(target,))
        if self.rows.messages.get([target]):
            return Selection(messages=(target,))
        raise InputError(f"This user has no fact or message with the id {target!r:.40}; nothing was forgotten.")


def moment(message: Message) -> tuple[datetime, int]:
    """Orders messages by when they were written. An import stores old ones late, and may give many one time."""
    return message.at, message_number(message.id)
