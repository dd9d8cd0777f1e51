"""Restoring an export for a user who has said that what they had forgotten is to come back.

What is missing is put back in its place, and what was blanked gets its words again. Nothing is taken away. Messages'
tombstones stay, so that no other file or resent history gains by it.
"""

from dataclasses import replace
from typing import Any

from jiyi.formats.batches import Added, Report
from jiyi.formats.records import FactEntry, MessageEntry, SessionEntry, TraceEntry, renumbered
from jiyi.formats.restoring import Restoration, Round, blanks
from jiyi.memory import facts, summary
from jiyi.memory.user import UserMemory, handle_of
from jiyi.records import Message, Statement
from jiyi.store import UserRows
from jiyi.store.transfers import receipt


class Recovery(Restoration):
    def __init__(self, user: UserMemory, report: Report) -> None:
        super().__init__(user, report)
        self._shifts: dict[str, int] = {}
        """For each session, how far its latest round in the store is from the file's number for it."""
        with handle_of(user).read() as rows:
            self._epoch = rows.epoch

    def _undoes_forgetting(self, rows: UserRows) -> bool:
        """A forgetting that comes while this runs is the user's later word, so the rest is a plain import."""
        return rows.epoch == self._epoch > 0

    def _message(self, entry: MessageEntry, message: Message, rows: UserRows, added: Added) -> bool:
        if not self._undoes_forgetting(rows):
            return super()._message(entry, message, rows, added)
        place, forms = (entry.session, entry.round), (message, replace(message, text=entry.text))
        if place not in self._rounds:
            self._place(place, Round(self._round_for(rows, entry, forms), None))
        number = self._rounds[place].number
        held = self._copies.among(_round(rows, entry.session, number), *forms)
        if held is None:
            return self._add(rows, entry, message, number, added)
        self._copies.take(held)
        self._ids.setdefault(entry.id, held.id)
        if not blanks(held) or blanks(message) >= blanks(held):
            return self._skip("known")
        rows.messages.reword(replace(message, id=held.id))
        rows.new_epoch()
        self._epoch = rows.epoch
        added["messages"] += 1
        return True

    def _round_for(self, rows: UserRows, entry: MessageEntry, forms: tuple[Message, ...]) -> int:
        """The round that holds a copy of its first message, or else the gap that it left, or else a new last one."""
        number = max(entry.round + self._shifts.get(entry.session, 0), 1)
        there, moved = _round(rows, entry.session, number), receipt("renumbered", entry.session)
        copy = self._copies.among(there, *forms) or self._copies.find(rows, *forms)
        # Messages that were added at once share a time, so a "yes" in a later round may be another "yes".
        if copy and (there or copy.round < number or rows.transfers.has(moved)):
            number = copy.round
        elif there and (session := rows.sessions.find(entry.session)):
            number = session.rounds + 1
        self._shifts[entry.session] = number - entry.round
        return number

    def _session(self, entry: SessionEntry, text: str, rows: UserRows, added: Added) -> bool:
        if not self._undoes_forgetting(rows):
            return super()._session(entry, text, rows, added)
        before = rows.sessions.find(entry.id)
        session, shift = rows.sessions.open(entry.id), self._shifts.get(entry.id, 0)
        covered = min(entry.summarised, entry.rounds) + shift if entry.summarised else 0
        rows.sessions.update(session, rounds=max(session.rounds, entry.rounds + shift))
        if text and entry.id in self._altered:  # It must also cover the rounds that now stand before the file's.
            own = set(self._ids.values())
            others = [one for one in rows.messages.rounds(session, 1, covered) if one.id not in own]
            text = summary.write(text, others, None)
        is_fuller = _fullness(text, covered) >= _fullness(session.summary, session.summarised)
        if is_fuller and (text, covered) != (session.summary, session.summarised):
            rows.sessions.update(session, summary=text, summarised=covered)
            added["summaries"] += bool(text)
        return rows.sessions.find(entry.id) != before

    def _fact(self, entry: FactEntry, statement: Statement, rows: UserRows, added: Added) -> bool:
        if self._undoes_forgetting(rows):
            rows.tombstones.remove(facts.tombstone_of(statement))
        return super()._fact(entry, statement, rows, added)

    def _held_trace(self, number: int, entry: TraceEntry, rows: UserRows, added: Added) -> bool:
        """One that stayed may have blanks, and still names what it recalled by the ids that were erased."""
        details, held = renumbered(entry.details, self._ids.get), rows.transfers.details(number)
        if not (self._undoes_forgetting(rows) and held and _is_fuller(details, held)):
            return self._skip("known")
        rows.transfers.set_details(number, details)
        added["traces"] += 1
        return True


def _round(rows: UserRows, name: str, number: int) -> list[Message]:
    session = rows.sessions.find(name)
    return rows.messages.rounds(session, number, number) if session else []


def _fullness(text: str, covered: int) -> tuple[int, bool, int]:
    """Orders the summaries of a session."""
    return covered, bool(text), -blanks(text)


def _is_fuller(new: dict[str, Any], old: dict[str, Any]) -> bool:
    recalled = old.get("recalled", [])
    if blanks(new) != blanks(old):
        return blanks(new) < blanks(old)
    return len(new["recalled"]) >= len(recalled) and new["recalled"] != recalled
