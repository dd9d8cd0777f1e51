"""Putting an export's records back as they were, with no rule run again.

A record that the store holds is passed over. So is one that it once held: a round is restored only if its question is
new to the session, or was itself restored and nothing has been forgotten since.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel

from jiyi.formats.batches import Batches, Step
from jiyi.formats.history import Log
from jiyi.formats.records import FactEntry, MessageEntry, PlanEntry, SessionEntry, TraceEntry, UserEntry, renumbered
from jiyi.formats.report import Added, Reason
from jiyi.memory import facts, forgetting, summary
from jiyi.memory.space import erase_passages
from jiyi.memory.user import UserMemory, handle_of
from jiyi.plans.records import Plan, columns_of, masked_goal, masked_step, with_message_ids
from jiyi.records import Fact, Message, Statement, ToolCall
from jiyi.store import Session, UserRows
from jiyi.store.messages import message_number
from jiyi.store.transfers import receipt
from jiyi.text import clean
from jiyi.text.redaction import MARKS

# Finding the stored copy of an export's message, though forgetting may have blanked words in either.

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


# Putting the records back.

_ZONE = receipt("time zone")


class Round(NamedTuple):
    number: int
    """Its number in the store, which differs from the file's where the session had other rounds."""
    epoch: int | None
    """The epoch in which it may take more. None if what it lacks may have been forgotten."""


class Restoration(Batches[BaseModel]):
    def __init__(self, user: UserMemory, log: Log) -> None:
        super().__init__(user, log)
        self._ids: dict[str, str] = {}
        """The store's id for each of the file's."""
        self._rounds: dict[tuple[str, int], Round] = {}
        self._altered: set[str] = set()
        """Sessions whose rounds are not the file's, so that its summary does not fit them."""
        self._own_facts: set[str] = set()
        self._replaced: dict[str, list[Fact]] = {}
        """Facts whose successor has not come yet, by the file's id for it."""
        self._seen: Counter[int] = Counter()
        self._forgotten: set[tuple[str, int]] = set()
        """The file's rounds in which whatever the store lacks has been forgotten."""
        self._left_out: dict[str, Reason] = {}
        """Why a message was not stored, by the file's id for it."""
        self._outdated: set[str] = set()
        """The documents here that the file may have replaced. A session's record follows all of its messages."""
        self._traces: dict[tuple[str, datetime], list[int]] = {}
        """The numbers of the traces that were here already, by their question and time."""
        with handle_of(user).read() as rows:
            self._copies = Copies(rows)
            for number, question, at in rows.transfers.trace_numbers():
                self._traces.setdefault((question, at), []).append(number)
            self._plans = {(row.body["messages"][0], row.made_at): f"p{row.id}" for row in rows.plans.all()}
            self._editions = {one.name: one.at for one in rows.messages.documents()} if user.is_space else {}
            """When each document that was here already was written."""
            self._talks = {one.name for one in rows.sessions.all() if one.rounds} - self._editions.keys()
            is_new = not rows.id
        if is_new:
            self._write([lambda rows, added: True])

    def take(self, entry: BaseModel) -> None:
        self._collect(entry, len(str(entry.__dict__)))

    def finish(self) -> None:
        """Erasing starts a new epoch, so it comes last."""
        self.flush()
        if self._outdated:
            self._write([partial(self._drop_earlier_editions, name) for name in self._outdated])
            forgetting.finish(self._services)
        super().finish()

    def _steps(self, items: list[BaseModel]) -> list[Step]:
        steps: list[Step] = []
        for entry in items:
            match entry:
                case UserEntry(time_zone=str(zone)):
                    steps.append(partial(self._time_zone, zone))
                case MessageEntry(role="document") if not self.user.is_space:
                    self._skip("malformed")
                case MessageEntry() if self._is_name_taken(entry):
                    self._left_out[entry.id] = "name_taken"
                    self._altered.add(entry.session)
                    self._skip("name_taken")
                case MessageEntry():
                    store = self._passage if entry.role == "document" else self._message
                    steps += (partial(store, entry, part) for part in self._messages_of(entry))
                case SessionEntry():
                    self._outdated |= {entry.id} & self._editions.keys()
                    steps.append(partial(self._session, entry, self._masked(entry.summary)))
                    if entry.title:
                        steps.append(partial(self._give_title, entry.id, self._masked_title(entry.id, entry.title)))
                case FactEntry():
                    steps.append(partial(self._fact, entry, self._statement_of(entry)))
                case PlanEntry(plan=plan):
                    goal = masked_goal(plan.goal, self._masker)
                    work = tuple(masked_step(step, self._masker) for step in plan.steps)
                    steps.append(partial(self._plan, replace(plan, goal=goal, steps=work)))
                case TraceEntry():
                    entry.details = self._masked(entry.details)
                    steps.append(partial(self._trace, entry))
        return steps

    def _time_zone(self, zone: str, rows: UserRows, added: Added) -> bool:
        """It comes back once, and never in the place of one that the user has set or cleared since."""
        if rows.time_zone or not (self._undoes_forgetting(rows) or (not rows.epoch and rows.transfers.note(_ZONE))):
            return False
        rows.set_time_zone(zone)
        return True

    def _messages_of(self, entry: MessageEntry) -> list[Message]:
        """A model's or a tool's reply is stored whole, however long, as it was by its turn."""
        self._enter(entry.session)
        text = self._masked(entry.text)
        calls = tuple(
            ToolCall(clean(call.id), self._masked(call.name), self._masked(call.args)) for call in entry.tool_calls
        )
        name, call_id = entry.name and self._masked(entry.name), entry.tool_call_id and clean(entry.tool_call_id)
        metadata = self._masked(entry.metadata)
        message = Message(entry.role, text, entry.at, name, calls, call_id, session=entry.session, metadata=metadata)
        return [replace(message, text=part) for part in self._parts(text)] if entry.role == "user" else [message]

    def _is_name_taken(self, entry: MessageEntry) -> bool:
        """A document shares its name with no conversation, and gives way to no earlier edition."""
        if edition := self._editions.get(entry.session):
            return entry.role != "document" or entry.at < edition
        return entry.role == "document" and entry.session in self._talks

    def _passage(self, entry: MessageEntry, passage: Message, rows: UserRows, added: Added) -> bool:
        if entry.at > self._editions.get(entry.session, entry.at):  # Nothing of a later edition has been forgotten.
            rows.transfers.note(_restored(rows, entry.session, None))
        return self._message(entry, passage, rows, added)

    def _drop_earlier_editions(self, name: str, rows: UserRows, _: Added) -> bool:
        session = rows.sessions.find(name)
        held = rows.messages.rounds(session, 1, session.rounds) if session else []
        latest = max((one.at for one in held), default=None)
        if earlier := [one.id for one in held if one.at != latest]:
            erase_passages(self._services, rows, earlier)
        return bool(earlier)

    def _message(self, entry: MessageEntry, message: Message, rows: UserRows, added: Added) -> bool:
        place, session = (entry.session, entry.round), rows.sessions.find(entry.session)
        question = message.text if message.role == "user" else None
        if held := self._take_held(rows, message, replace(message, text=entry.text)):
            self._ids.setdefault(entry.id, held.id)
            if place not in self._rounds:
                is_open = rows.transfers.has(_restored(rows, entry.session, question))
                self._place(place, Round(held.round, rows.epoch if is_open else None))
                if rows.epoch:
                    self._forgotten.add(place)
            return self._skip("known")
        if place not in self._rounds:
            is_open = session is None or _is_new_round(rows, session, entry, question)
            self._place(place, Round(max(entry.round, session.rounds + 1 if session else 1), rows.epoch))
            has_tombstone = bool(question and rows.epoch and rows.tombstones.holds(question, entry.at))
            if has_tombstone or not is_open:
                self._rounds[place] = Round(0, None)
            if has_tombstone or (session and session.name is None):
                self._forgotten.add(place)
        number, epoch = self._rounds[place]
        if epoch != rows.epoch:
            self._altered.add(entry.session)
            self._left_out[entry.id] = "forgotten" if place in self._forgotten else "heard"
            return self._skip(self._left_out[entry.id])
        if question is not None:
            rows.transfers.note(_restored(rows, entry.session, question))
        return self._add(rows, entry, message, number, added)

    def _add(self, rows: UserRows, entry: MessageEntry, message: Message, number: int, added: Added) -> bool:
        session = self._open(rows, entry.session)
        if number != entry.round:
            rows.transfers.note(receipt("renumbered", entry.session))
        stored = rows.messages.add(session, number, message).id
        rows.sessions.update(session, rounds=max(session.rounds, number), last_message=message_number(stored))
        self._ids.setdefault(entry.id, stored)
        added["messages"] += 1
        return True

    def _session(self, entry: SessionEntry, summary: str, rows: UserRows, added: Added) -> bool:
        is_new = rows.sessions.find(entry.id) is None
        if not is_new and (entry.id in self._altered or not rows.transfers.has(_restored(rows, entry.id, None))):
            return False
        session = self._open(rows, entry.id)
        if entry.rounds > session.rounds:
            rows.sessions.update(session, rounds=entry.rounds)
        is_later = (entry.summarised, bool(summary)) > (session.summarised, bool(session.summary))
        if is_later:
            rows.sessions.update(session, summary=summary, summarised=min(entry.summarised, entry.rounds))
            added["summaries"] += bool(summary)
        return is_new or is_later or entry.rounds > session.rounds

    def _statement_of(self, entry: FactEntry) -> Statement:
        """An export from before facts had days gets them from its words."""
        stated = Statement(entry.kind, entry.key, entry.value, entry.text, starts=entry.starts, ends=entry.ends)
        if "ends" not in entry.model_fields_set and not entry.until:
            stated = facts.dated(stated, (entry.said_at or entry.since).astimezone(handle_of(self.user).now().tzinfo))
        return self._masked_statement(stated)

    def _fact(self, entry: FactEntry, statement: Statement, rows: UserRows, added: Added) -> bool:
        others = [fact for fact in rows.facts.versions(statement.key) if fact.id not in self._own_facts]
        identity = receipt(statement.key, statement.value, entry.since.timestamp())
        self._seen[identity] += 1
        said_at, number = entry.said_at or entry.since, receipt("fact", identity, self._seen[identity])
        if held := next(
            (f for f in others if f.since == entry.since and f.value in (statement.value, entry.value)), None
        ):
            self._claim(rows, entry, held)
            self._skip("known")
            return _bring_up_to_date(rows, held, said_at, entry.until)
        source = self._ids.get(entry.source or "")
        if facts.has_tombstone(rows, statement, said_at):
            return self._skip("forgotten")
        if entry.source and not (source and rows.messages.get([source])):
            return self._skip(self._why_closed(rows, entry.source))
        if not (rows.transfers.note(number) or self._undoes_forgetting(rows)):
            return self._skip("known")
        # Ended here, it keeps its place in history even where an earlier version had the same value.
        after = min((fact for fact in others if fact.since > said_at), key=lambda fact: fact.since, default=None)
        until = entry.until or (after.since if after and after.value != statement.value else None)
        if until is None and any(fact.until is None or fact.until > said_at for fact in others):
            fact = facts.learn(rows, statement, said_at, source=source, backdated=True)
        else:
            fact = rows.facts.add(statement, entry.since, source, until)
            rows.facts.update(fact, said_at=said_at, used_at=entry.used_at)
        if fact:
            self._claim(rows, entry, fact)
        return True

    def _plan(self, plan: Plan, rows: UserRows, added: Added) -> bool:
        first = self._ids.get(plan.messages[0], "")
        if held := self._plans.get((first, plan.made_at)):
            self._ids[plan.id] = held
            return self._skip("known")
        question, session = rows.messages.get([first]).get(first), rows.sessions.find(plan.session)
        if not (question and session and self._may_take_more(rows, plan.session, question)):
            return self._skip(self._why_closed(rows, plan.messages[0]))
        columns = columns_of(with_message_ids(plan, self._ids.get))
        number = rows.plans.add(session_id=session.id, made_at=plan.made_at, **columns)
        self._ids[plan.id] = self._plans[first, plan.made_at] = f"p{number}"
        return True

    def _trace(self, entry: TraceEntry, rows: UserRows, added: Added) -> bool:
        stored = self._ids.get(entry.message, "")
        if held := self._traces.get((stored, entry.at)):
            return self._held_trace(held.pop(0), entry, rows, added)
        question, session = rows.messages.get([stored]).get(stored), rows.sessions.find(entry.session)
        if not (question and session and self._may_take_more(rows, entry.session, question)):
            return self._skip(self._why_closed(rows, entry.message))
        rows.traces.add(session, stored, entry.at, renumbered(entry.details, self._ids.get))
        added["traces"] += 1
        return True

    def _held_trace(self, number: int, entry: TraceEntry, rows: UserRows, added: Added) -> bool:
        return self._skip("known")

    def _take_held(self, rows: UserRows, *forms: Message) -> Message | None:
        """The stored message that is this one, unless forgetting has taken words out of it."""
        held = self._copies.find(rows, *forms)
        if held is None or (all(held.text != form.text for form in forms) and blanks(held) > blanks(forms[0])):
            return None
        self._copies.take(held)
        return held

    def _undoes_forgetting(self, rows: UserRows) -> bool:
        return False

    def _may_take_more(self, rows: UserRows, session: str, question: Message) -> bool:
        """Whether a round's plan or trace is missing because it has yet to be restored."""
        return self._undoes_forgetting(rows) or rows.transfers.has(_restored(rows, session, question.text))

    def _why_closed(self, rows: UserRows, message_id: str) -> Reason:
        """Why a fact, plan or trace that came from this message is left out."""
        if message_id in self._ids:
            return "forgotten" if rows.epoch else "heard"
        return self._left_out.get(message_id, "malformed")

    def _open(self, rows: UserRows, name: str) -> Session:
        session = rows.sessions.find(name)
        if session is None:
            rows.transfers.note(_restored(rows, name, None))
            self._begun[name] = rows.epoch
        return session if session and session.name else rows.sessions.open(name)

    def _place(self, place: tuple[str, int], stored: Round) -> None:
        self._rounds[place] = stored
        if stored.number != place[1]:
            self._altered.add(place[0])

    def _claim(self, rows: UserRows, entry: FactEntry, fact: Fact) -> None:
        self._ids[entry.id] = fact.id
        self._own_facts.add(fact.id)
        if entry.replaced_by and not fact.replaced_by:
            self._replaced.setdefault(entry.replaced_by, []).append(fact)
        for successor in {entry.id, entry.replaced_by or ""} & self._ids.keys():
            for older in self._replaced.pop(successor, ()):
                rows.facts.update(older, replaced_by=self._ids[successor])

    def _skip(self, reason: Reason) -> bool:
        self.report.skipped[reason] += 1
        self.report.restorable += reason == "forgotten"
        return False


def _restored(rows: UserRows, session: str, question: str | None) -> int:
    """The receipt for a restored question, or with None for the session itself. Any forgetting voids it."""
    return receipt("restored", rows.epoch, session, question)


def _is_new_round(rows: UserRows, session: Session, entry: MessageEntry, question: str | None) -> bool:
    if question is not None and not any(
        rows.messages.has_fingerprint(session, text) for text in {question, entry.text}
    ):
        return True
    return rows.transfers.has(_restored(rows, entry.session, question))


def _bring_up_to_date(rows: UserRows, fact: Fact, said_at: datetime, until: datetime | None) -> bool:
    """A later export may know that a fact was said again, or has ended."""
    last_said = fact.said_at or fact.since
    changes = {"said_at": said_at} if said_at > last_said else {}
    if until and until >= last_said:
        changes["until"] = until
    if fact.until or not changes:
        return False
    rows.facts.update(fact, **changes)
    return True


# Restoring an export for a user who has said that what they had forgotten is to come back.
# What is missing is put back in its place, and what was blanked gets its words again. Nothing is taken away. Messages'
# tombstones stay, so that no other file or resent history gains by it.


class Recovery(Restoration):
    def __init__(self, user: UserMemory, log: Log) -> None:
        super().__init__(user, log)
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
            text = summary.extend(text, others, summary.TOKENS)
        is_fuller = _fullness(text, covered) >= _fullness(session.summary, session.summarised)
        if is_fuller and (text, covered) != (session.summary, session.summarised):
            rows.sessions.update(session, summary=text, summarised=covered)
            added["summaries"] += bool(text)
        return rows.sessions.find(entry.id) != before

    def _give_title(self, name: str, title: str | None, rows: UserRows, added: Added) -> bool:
        if not self._undoes_forgetting(rows):
            return super()._give_title(name, title, rows, added)
        session = rows.sessions.open(name)
        if is_fuller := not session.title or blanks(title) < blanks(session.title):
            rows.sessions.update(session, title=title)
        return is_fuller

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
