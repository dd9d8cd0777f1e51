"""Undoing an import. It is an erasure that takes only what the import brought, and blanks nothing else.

It leaves no tombstone, so the file can be imported again. What was forgotten in between still stays out.
"""

from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import groupby

from jiyi.memory import archive, summary, titles
from jiyi.memory.forgetting import tombstones
from jiyi.memory.forgetting.erasure import Erasure
from jiyi.memory.forgetting.selection import Holdings, Selection
from jiyi.records import Fact, Item, Message
from jiyi.store import UserRows
from jiyi.store.columns import row_number
from jiyi.store.messages import message_number


class Undoing(Erasure):
    def __init__(self, held: Holdings, selection: Selection) -> None:
        assert selection.undone
        self._import, self._brought = selection.undone, selection.undone.brought
        super().__init__(held, selection)
        self._held = held.without(self.messages)  # Each fact is looked for in what stays, which is often little.
        brought = [fact for fact in held.facts if self._is_brought(fact)]
        self.facts = {fact.id: fact for fact in brought if not self._is_said_elsewhere(fact)}
        self._changed = list(self._mended())
        staying = {fact.id: fact for fact in brought if fact.id not in self.facts}
        staying |= {fact.id: fact for fact in self._changed if fact.until is None}
        kept = tuple(Item(fact.id, "fact", fact.text, fact.text) for fact in staying.values())
        self.report = replace(self._report(), kept=kept)

    def leave_no_mark(self, rows: UserRows) -> None:
        """Call it once the messages and facts have gone."""
        for fact in self._changed:
            rows.facts.update(fact, until=fact.until, replaced_by=fact.replaced_by)
        for name, taken in groupby(self.messages.values(), key=lambda message: message.session):
            if session := rows.sessions.find(name):
                # By its fingerprint, a later import leaves out a round of which a part has been forgotten.
                asked = [one for one in taken if one.role == "user" and not tombstones.has_lost_part(rows, one)]
                archive.unhear(rows, session, asked)
        for name in self.sessions:
            if session := rows.sessions.find(name):
                rows.sessions.delete_unheard(session)
        for session in (one for one in rows.sessions.all() if self._brought.has("sessions", one.id)):
            if session.summary:
                rows.sessions.update(session, summary=summary.of_extracts(rows, session))
            if session.title and not titles.is_renamed(rows, session):
                rows.sessions.update(session, title=None)
        rows.imports.delete_receipts(self._import.id)
        rows.imports.delete(self._import.id)

    def _whole_messages(self) -> Iterator[Message]:
        stored = (message for whole in self._held.rounds for message in whole)
        return (message for message in stored if self._brought.has("messages", message_number(message.id)))

    def _whole_sessions(self) -> set[str]:
        """A conversation that the user has gone on with stays."""
        made = (one.name or "" for one in self._held.rows.sessions.all() if self._brought.has("sessions", one.id))
        living = {message.session for message in self._held.messages.values() if message.id not in self.messages}
        return {*made, *(message.session for message in self.messages.values())} - living

    def _orphans(self, named: Container[str]) -> Iterator[Fact]:
        """None is traced, since its echoes stay."""
        return iter(())

    def _rewordings(self) -> Iterator[tuple[Message, Message]]:
        return iter(())

    def _is_brought(self, fact: Fact) -> bool:
        """A model may have read it from the imported messages long after the import."""
        return fact.source in self.messages if fact.source else self._brought.has("facts", row_number(fact.id, "f"))

    def _is_said_elsewhere(self, fact: Fact) -> bool:
        """If so, it gets that message as its source. What was stored by hand since has none."""
        taken = {other.source for other in self._held.facts if other.key == fact.key}
        again = next((one for one in self._restatements(fact, retracting=False) if one.id not in taken), None)
        if again or (fact.said_at and fact.said_at > max(self._import.at, fact.since)):
            self.new_sources[fact.id] = again
        return fact.id in self.new_sources

    def _mended(self) -> Iterator[Fact]:
        """The facts that the import, or a model's reading of it, has ended or followed, as they are without it."""
        left = {fact.id: fact for fact in self._held.facts if fact.id not in self.facts}
        ended = set(self._brought.ended)
        for fact in left.values():
            going = self.facts.get(fact.replaced_by or "")
            if not (fact.until and (going or row_number(fact.id, "f") in ended)):
                continue
            successor, until = left.get(self._past_the_going(fact.replaced_by) or ""), None
            if going and fact.until < going.since:  # It had ended before.
                until = fact.until
            elif successor:
                until = max(successor.since, fact.until)
            elif any(_follows(other, fact) for other in left.values()):
                until = fact.until
            yield replace(fact, until=until, replaced_by=successor.id if successor else None)

    def _past_the_going(self, id: str | None) -> str | None:
        """The first in a line of successors that stays."""
        for _ in self.facts:  # An export can make a circle of them.
            if id not in self.facts:
                break
            id = self.facts[id].replaced_by
        return id


def _follows(other: Fact, fact: Fact) -> bool:
    return other.key == fact.key and other is not fact and (other.until is None or other.since > fact.since)
