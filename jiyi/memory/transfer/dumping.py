"""One user's whole memory as records. A record refers only to records before it."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterator
from typing import Any

from jiyi.memory.tasks.records import from_row, with_message_ids
from jiyi.memory.transfer.entries import renumbered, written_id
from jiyi.memory.user import UserMemory
from jiyi.store import Transfers, UserRows
from jiyi.store.messages import message_number
from jiyi.store.plans import Plans

Record = dict[str, Any]


class Ids:
    """Ids that count from 1 for each user, so that the same memory is the same file in any store."""

    def __init__(self, rows: UserRows) -> None:
        self._messages = array("q", Transfers(rows).message_numbers())
        self._others = {fact.id: f"f{number}" for number, fact in enumerate(rows.facts.all(history=True), 1)}
        self._others |= {f"p{row.id}": f"p{number}" for number, row in enumerate(Plans(rows).all(), 1)}

    def __call__(self, stored: str) -> str | None:
        number = message_number(stored)
        position = bisect_left(self._messages, number)
        return f"m{position + 1}" if number in self._messages[position : position + 1] else self._others.get(stored)


def dump(user: UserMemory) -> Generator[Record, None, None]:
    """As the memory was at one moment."""
    with user._read() as rows:
        yield {"type": "user", "id": written_id(user.id), "guest": user.is_guest}
        ids = Ids(rows)
        for kind, section in SECTIONS.items():
            for record in section(rows, ids):
                yield {"type": kind} | {name: value for name, value in record.items() if value is not None}


def _messages(rows: UserRows, ids: Ids) -> Iterator[Record]:
    for message in rows.messages.after():
        yield {
            "id": ids(message.id),
            "session": written_id(message.session),
            "round": message.round,
            "role": message.role,
            "name": message.name,
            "at": message.at.isoformat(),
            "text": message.text,
            "tool_calls": [{"id": call.id, "name": call.name, "args": call.args} for call in message.tool_calls]
            or None,
            "tool_call_id": message.tool_call_id,
        }


def _sessions(rows: UserRows, _: Ids) -> Iterator[Record]:
    for session in sorted(rows.sessions.all(), key=lambda session: session.name or ""):
        yield {
            "id": written_id(session.name or ""),
            "rounds": session.rounds,
            "summary": session.summary,
            "summarised": session.summarised,
        }


def _facts(rows: UserRows, ids: Ids) -> Iterator[Record]:
    for fact in rows.facts.all(history=True):
        times = {"since": fact.since, "until": fact.until, "said_at": fact.said_at, "used_at": fact.used_at}
        yield {
            "id": ids(fact.id),
            "kind": fact.kind,
            "key": fact.key,
            "value": fact.value,
            "text": fact.text,
            **{name: at and at.isoformat() for name, at in times.items()},
            "source": ids(fact.source or ""),
        }


def _plans(rows: UserRows, ids: Ids) -> Iterator[Record]:
    for plan in map(from_row, Plans(rows).all()):
        yield with_message_ids(plan, ids).as_json() | {
            "id": ids(plan.id),
            "session": written_id(plan.session),
            "made_at": plan.made_at.isoformat(),
            "updated_at": plan.updated_at.isoformat(),
        }


def _traces(rows: UserRows, ids: Ids) -> Iterator[Record]:
    for trace in Transfers(rows).traces():
        yield {
            "session": written_id(trace.session),
            "message": ids(trace.message),
            "at": trace.at.isoformat(),
            "details": renumbered(trace.details, ids),
        }


SECTIONS: dict[str, Callable[[UserRows, Ids], Iterator[Record]]] = {
    "message": _messages,
    "session": _sessions,
    "fact": _facts,
    "plan": _plans,
    "trace": _traces,
}
