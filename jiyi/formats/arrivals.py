"""Taking in another program's conversations and memories. Each is stored with its receipt, or not at all."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby
from typing import Any

from jiyi.errors import InputError
from jiyi.formats.batches import Batches, Step
from jiyi.formats.history import Log
from jiyi.formats.report import Added
from jiyi.memory import archive, facts, summary
from jiyi.memory.checks import checked_metadata
from jiyi.memory.facts import speakers
from jiyi.memory.facts.statements import as_statement, read_statements
from jiyi.memory.secrets import Masker
from jiyi.memory.user import UserMemory, handle_of
from jiyi.records import Message, Role, Statement
from jiyi.store import UserRows
from jiyi.store.messages import message_number
from jiyi.store.transaction import batches
from jiyi.store.transfers import receipt

# Ending imported facts that the user took back later.
# "I no longer drink coffee" leaves no mark where there is no fact to end. If "I drink coffee" arrives afterwards
# with an earlier time, as it does from an export that lists the newest conversation first, it would stand as current.


def overtaken(user: UserMemory) -> list[Step]:
    """The steps that apply each retraction to the facts that are older than it, yet were stored after it."""
    with handle_of(user).read() as rows:
        current = rows.facts.all()
        settled = receipt("settled", [fact.id for fact in current[-1:]])
        if not current or rows.transfers.has(settled):
            return []
        # A message that was stored after a fact has been applied to it already.
        last = max(message_number(fact.source) if fact.source else float("inf") for fact in current)
        numbers = [number for number in rows.transfers.message_numbers() if number < last]
    said = {fact.key: fact.said_at or fact.since for fact in current}
    oldest = min(said.values())
    found = []
    for some in batches(numbers, 200):
        with handle_of(user).read() as rows:  # No read stays open for long, since forgetting waits for it.
            messages = rows.messages.get(f"m{number}" for number in some).values()
        ending = [
            (message, statement)
            for message in messages
            if message.role == "user" and message.at > oldest
            for statement in read_statements(message.text)
            if statement.retracts
        ]
        with handle_of(user).read() as rows:
            dated = [(message.at, speakers.attributed(rows, statement, message.name)) for message, statement in ending]
        found += [(at, statement) for at, statement in dated if said.get(statement.key, at) < at]
    steps: list[Step] = [partial(_retract, *pair) for pair in sorted(found, key=lambda pair: pair[0])]
    return [*steps, lambda rows, _: rows.transfers.note(settled)]


def _retract(at: datetime, statement: Statement, rows: UserRows, _: Added) -> bool:
    return facts.learn(rows, statement, at, backdated=True) is not None


# Storing what arrives.

_STEP = 10
"""Messages that are appended at once."""


@dataclass(frozen=True, slots=True)
class Said:
    """A message. `key` tells it from the others of its session, in this file and in any later one."""

    session: str
    key: object
    role: Role
    text: str
    at: datetime | None = None
    name: str | None = None
    is_summary: bool = False
    is_memory: bool = False
    """It is a fact as it stands, in another program's words."""
    metadata: object = None
    """As the file has it, unchecked."""


@dataclass(frozen=True, slots=True)
class Noted:
    """A value in a profile."""

    statement: Statement


@dataclass(frozen=True, slots=True)
class Titled:
    """A session's title. It follows the messages, so that a secret which they declare is masked in it too."""

    session: str
    title: str


Item = Said | Noted | Titled


class Arrivals(Batches[Item]):
    def __init__(self, user: UserMemory, log: Log) -> None:
        super().__init__(user, log)
        self._now = self._services.now()
        self._long_ago: datetime | None = None
        self._undated: dict[str, datetime] = {}
        self._in_heard_round: str | None = None
        self._long_sessions: set[str] = set()
        self._asked = ""
        self._held_before: set[str] = set()

    def take(self, item: Item) -> None:
        self._collect(item, len(item.text) if isinstance(item, Said) else 0)

    def finish(self) -> None:
        self.flush()
        self._write([*overtaken(self.user), *([self._renew] if self.report.added["facts"] else [])])
        super().finish()
        store = handle_of(self.user).store
        for name in self._long_sessions:
            self._services.summaries.submit(
                (store.owner, name, "backlog"), partial(summary.shrink_backlog, store, name)
            )

    def _renew(self, rows: UserRows, added: Added) -> bool:
        """To import a fact is to use it. Else every preference in an old export would have lapsed on arrival."""
        for fact in rows.facts.all():
            if fact.id not in self._held_before and fact.kind != "working":
                rows.facts.update(fact, used_at=self._now)
        return True

    def _steps(self, items: list[Item]) -> list[Step]:
        steps: list[Step] = []
        with handle_of(self.user).read() as rows:
            if self._long_ago is None:
                self._held_before = {fact.id for fact in rows.facts.all()}
                earliest = min(rows.transfers.earliest() or self._now, self._now)
                self._long_ago = earliest.astimezone(self._now.tzinfo) - timedelta(seconds=1)
            new: list[tuple[Said, list[tuple[int, Message]]]] = []
            titles: list[Step] = []
            for item in items:
                if isinstance(item, Said):
                    new.append((item, self._new_parts(rows, item)))
                elif isinstance(item, Titled):
                    titles.append(partial(self._give_title, item.session, self._masked_title(item.session, item.title)))
        for (name, is_memory, is_summary), run in groupby(
            new, lambda pair: (pair[0].session, pair[0].is_memory, pair[0].is_summary)
        ):
            store = self._store_memories if is_memory else self._store_summary if is_summary else self._append
            steps += (partial(store, name, some) for some in batches((one for _, parts in run for one in parts), _STEP))
        for item in items:
            if isinstance(item, Noted):
                steps.append(partial(self._learn, self._masked_statement(item.statement), self._long_ago))
        return [*steps, *titles]

    def _new_parts(self, rows: UserRows, said: Said) -> list[tuple[int, Message]]:
        """What is to be stored of a message, each part with its receipt. The first part's is noted last."""
        transfers = rows.transfers
        if said.role == "user":
            self._in_heard_round = None
        if transfers.has(receipt(said.session, said.key, 1)):
            self.report.skipped["forgotten" if _is_forgotten(rows, said.session) else "known"] += 1
            return []
        self._enter(said.session)
        masked_before = self.report.masked
        parts = self._parts(self._masked(said.text, self._asked if said.role == "user" else ""))
        self._asked = said.text if said.role == "assistant" else ""
        if said.role == "user" and self._came_another_way(rows, said.session, parts[0]):
            self._in_heard_round = said.session
        if self._in_heard_round == said.session:
            self.report.skipped["heard"] += 1
            self.report.masked = masked_before
            return []
        at = said.at or self._time_of_undated(rows, said.session)
        name = self._parts(self._masked(said.name))[0] if said.name else None
        metadata = self._metadata(said.metadata)
        return [  # They count down, so that receipt 1 means that the whole message is in.
            (
                receipt(said.session, said.key, len(parts) - position),
                Message(said.role, part, at, name, metadata=metadata),
            )
            for position, part in enumerate(parts)
        ]

    def _metadata(self, given: object) -> Any:
        """What cannot be stored is counted, and does not cost the message."""
        try:
            return self._masked(checked_metadata(given))
        except InputError:
            self.report.skipped["metadata"] += 1
            return {}

    def _came_another_way(self, rows: UserRows, name: str, text: str) -> bool:
        """Whether the session was told this by a turn, a backup or the JSON files, which leave no receipt."""
        session = rows.sessions.find(name)
        if session is None or not rows.messages.has_fingerprint(session, text):
            return False
        return not rows.transfers.has(receipt("imported", name, text))

    def _time_of_undated(self, rows: UserRows, name: str) -> datetime:
        """Before anything known; but the rest of an undated conversation is as old as its start, and so follows it."""
        assert self._long_ago is not None
        if name not in self._undated:
            session = rows.sessions.find(name)
            start = rows.messages.rounds(session, 1, 1) if session else []
            imported = any(rows.transfers.has(receipt("undated", name, first.at.timestamp())) for first in start[:1])
            self._undated[name] = start[0].at if imported else self._long_ago
        return self._undated[name]

    def _unreceipted(self, name: str, parts: list[tuple[int, Message]], rows: UserRows) -> list[Message]:
        """Asked again under the lock: the file may repeat itself, or another process be importing it."""
        transfers = rows.transfers
        messages = [message for number, message in parts if transfers.note(number)]
        self.report.skipped["known"] += len(parts) - len(messages)
        for message in messages:
            if message.role == "user":
                transfers.note(receipt("imported", name, message.text))
        if messages and name in self._undated:
            transfers.note(receipt("undated", name, self._undated[name].timestamp()))
        return messages

    def _append(self, name: str, parts: list[tuple[int, Message]], rows: UserRows, added: Added) -> bool:
        if messages := self._unreceipted(name, parts, rows):
            if rows.sessions.find(name) is None:
                self._begun[name] = rows.epoch
            if archive.append(rows, name, messages, self._now, Masker(on=False))[-1].round > summary.BACKLOG:
                self._long_sessions.add(name)
            added["messages"] += len(messages)
        return bool(messages)

    def _store_memories(self, name: str, parts: list[tuple[int, Message]], rows: UserRows, added: Added) -> bool:
        """Each is kept as a message too, so that its fact has a source that stays searchable."""
        messages = self._unreceipted(name, parts, rows)
        for message in messages:
            statement = replace(as_statement(message.text), retracts=False)
            if facts.has_tombstone(rows, statement):
                self.report.skipped["forgotten"] += 1
                continue
            session = rows.sessions.open(name)
            source = rows.messages.add(session, session.rounds + 1, message).id
            rows.sessions.update(session, rounds=session.rounds + 1, last_message=message_number(source))
            facts.learn(rows, statement, message.at, source=source, backdated=True)
            added["messages"] += 1
        return bool(messages)

    def _store_summary(self, name: str, parts: list[tuple[int, Message]], rows: UserRows, added: Added) -> bool:
        """Only a session that this import began takes one: another's may tell what has been forgotten."""
        session = rows.sessions.find(name)
        if session and not rows.transfers.has(receipt("summarised", name, rows.epoch)):
            self.report.skipped["heard"] += 1
            return False
        if texts := [message.text for message in self._unreceipted(name, parts, rows)]:
            session = rows.sessions.open(name)
            rows.sessions.update(session, summary="\n".join(filter(None, [session.summary, *texts])))
            rows.transfers.note(receipt("summarised", name, rows.epoch))
            added["summaries"] += 1
        return bool(texts)

    def _learn(self, statement: Statement, at: datetime, rows: UserRows, added: Added) -> bool:
        if facts.has_tombstone(rows, statement):
            self.report.skipped["forgotten"] += 1
            return False
        if not rows.transfers.note(receipt("profile", statement.key, statement.value)):
            self.report.skipped["known"] += 1
            return False
        facts.learn(rows, statement, at, backdated=True)
        return True


def _is_forgotten(rows: UserRows, name: str) -> bool:
    session = rows.sessions.find(name) if rows.epoch else None
    return session is not None and session.name is None
