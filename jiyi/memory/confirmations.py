"""The one way to wait for a user's yes, for tool calls and for erasures.

What waits is a row in the store, with an id, so any process can take the answer. A yes counts only as the very next
message of the same speaker, and only if the question reached them.
"""

import json
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from jiyi import forks
from jiyi.errors import InputError
from jiyi.memory.archive import gist
from jiyi.memory.facts.speakers import other_speaker
from jiyi.memory.question import Question
from jiyi.memory.services import Handle
from jiyi.records import ToolCall
from jiyi.store import UserRows
from jiyi.store.database import retried
from jiyi.store.messages import message_number
from jiyi.store.pending import ERASURE, Pending
from jiyi.text import Language, clean
from jiyi.text.catalogue import Phrase
from jiyi.text.tokens import cut

Fate = Literal["declined", "passed_over", "expired", "secret_lost", "unknown", "unreported"]

_RESULT_TOKENS = 200
_LONGEST_WAIT = 100 * 365 * 24 * 60  # minutes; a longer one would overflow a date


def in_session(rows: UserRows, name: str) -> list[Pending]:
    return rows.pending_calls.in_session(name)


def waiting(rows: UserRows, name: str) -> list[Pending]:
    """What the session was last asked about and has not answered. It may have expired."""
    session = rows.sessions.find(name)
    calls = [call for call in in_session(rows, name) if call.asked and not call.started]
    if not (session and calls):
        return []
    # A yes that was stored but never acted on, as when its process was killed, can be given again.
    is_open = len(rows.messages.rounds(session, session.rounds, session.rounds)) == 1
    return [call for call in calls if call.round == session.rounds - is_open]


def as_call(call: Pending) -> ToolCall:
    """As callers see it. Its id is the one to give back with the yes."""
    return ToolCall(str(call.id), call.name, {"erase": call.args["erase"]} if call.name == ERASURE else call.args)


def checked_calls(calls: Iterable[str] | None) -> frozenset[str] | None:
    ids = None if isinstance(calls, str) or not isinstance(calls, Iterable) else list(calls)
    if calls is not None and (ids is None or not all(isinstance(id, str) for id in ids)):
        raise InputError(Phrase("calls must be a list of ids, such as [call.id for call in reply.pending]."))
    return None if ids is None else frozenset(ids)


@retried
def hold(
    question: Question, name: str, args: dict[str, Any], language: Language, *, exact: bool = True
) -> Pending | None:
    """Keep something for the session's next turn. None if this turn is not being stored."""
    if not question.is_saved:
        return None
    message, wait = question.message, min(question.handle.settings.confirm_minutes, _LONGEST_WAIT)
    with question.handle.store.write(create=False, durable=False) as rows:
        session = rows.sessions.find(question.session)
        if not (session and rows.messages.get([message.id])):
            return None
        return rows.pending_calls.add(
            session_id=session.id,
            message_id=message_number(message.id),
            round=message.round,
            language=language,
            name=name,
            args=args,
            exact=exact,
            until=question.handle.now() + timedelta(minutes=wait),
        )


def fate_of(rows: UserRows, call: Pending, question: Question) -> Fate | None:
    """Why this turn does not approve it. None if it does."""
    if call.started:
        return "unknown" if call.result is None else "unreported"
    is_next = question.is_saved and question.message.round == call.round + 1
    is_meant = question.approves is None or str(call.id) in question.approves
    if question.consent is None or not (call.asked and is_next and is_meant):
        return "passed_over"
    asker = rows.messages.get([f"m{call.message_id}"]).get(f"m{call.message_id}")
    if not asker or other_speaker(rows, asker.name) != other_speaker(rows, question.message.name):
        return "passed_over"
    if question.follows is not None and gist(question.masker.text(question.follows), None) != gist(asker.text, None):
        return "passed_over"
    if not question.consent:
        return "declined"
    return "expired" if question.handle.now() >= call.until else None


class Waiting:
    """What one turn has put to wait for a yes: one erasure, or any number of tool calls."""

    def __init__(self) -> None:
        self.calls: list[Pending] = []
        self.is_shown = False
        self._lock = threading.Lock()  # A turn's tools run side by side.

    def add(
        self, name: str, args: dict[str, Any], store: Callable[[], Pending | None]
    ) -> Literal["held", "busy", "unsaved"]:
        """`store` writes its row. An erasure waits alone, so that a yes to it is a yes to nothing else."""
        with self._lock:
            if any(ERASURE in (name, call.name) for call in self.calls):
                return "busy"
            if all(signature(call.name, call.args) != signature(name, args) for call in self.calls):
                if (call := store()) is None:
                    return "unsaved"
                self.calls.append(call)
        return "held"

    def show(self) -> None:
        """The answer is going to ask about them."""
        self.is_shown = True

    def withdraw(self) -> None:
        """The answer has not asked after all, so no yes counts."""
        self.is_shown = False

    @property
    def shown(self) -> list[Pending]:
        return list(self.calls) if self.is_shown else []


@dataclass(frozen=True, slots=True)
class Settled:
    """What a turn made of the tool calls that were waiting for it."""

    approved: list[Pending] = field(default_factory=list)
    """Claimed for this turn, with their real arguments. Nobody else will ever run them."""
    others: list[tuple[Fate, Pending]] = field(default_factory=list)


class Confirmations:
    """An agent's waiting tool calls, each of which runs at most once.

    Each method may raise a `StoreError`. `hold` and `settle` come after the turn's question is saved.
    """

    def __init__(self) -> None:
        # Arguments that hold a secret never reach the store, and do not outlive the process.
        self._unmasked: dict[int, tuple[datetime, dict[str, Any]]] = {}
        self._lock = forks.Lock()

    def hold(self, question: Question, name: str, args: dict[str, Any], language: Language) -> Pending | None:
        stored = json.loads(clean(json.dumps(question.masker.within(args), ensure_ascii=False)))
        call = hold(question, name, stored, language, exact=stored == args)
        if call and not call.exact:
            with self._lock:
                self._unmasked = {key: kept for key, kept in self._unmasked.items() if kept[0] > question.handle.now()}
                self._unmasked[call.id] = (call.until, args)
        return call and replace(call, args=args)

    def settle(self, question: Question) -> Settled:
        """Claim the session's calls if the turn is a yes to them, and drop them otherwise.

        The claim is on the disk before this returns, so no crash can lead to a second run.
        """
        if not question.handle.store.read_retrying(lambda rows: in_session(rows, question.session)):
            return Settled()
        settled, seen = self._settle(question)
        with self._lock:  # Only now, since a transaction that is cut off needs them again.
            for number in seen:
                self._unmasked.pop(number, None)
        return settled

    @retried
    def _settle(self, question: Question) -> tuple[Settled, list[int]]:
        settled, seen = Settled(), list[int]()
        with question.handle.store.write(create=False) as rows:
            table = rows.pending_calls
            for call in in_session(rows, question.session):
                if call.name == ERASURE or (
                    question.is_saved and not call.started and call.round > question.message.round
                ):
                    continue  # The turn settles an erasure itself; or a later turn beside this one has just made it.
                seen.append(call.id)
                with self._lock:
                    _, args = self._unmasked.get(call.id, (None, call.args if call.exact else None))
                if fate := fate_of(rows, call, question):
                    settled.others.append((fate, call))
                elif args is None:
                    settled.others.append(("secret_lost", call))
                elif any((call.name, args) == (twin.name, twin.args) for twin in settled.approved):
                    table.delete([call])  # The same request came twice at once.
                elif table.claim(call):
                    settled.approved.append(replace(call, args=args))
            # A started call stays until it has been reported.
            table.delete([call for _, call in settled.others if not call.started])
        return settled, seen


@retried
def record(question: Question, call: Pending, result: str) -> None:
    """Keep an approved call's result, in case the process dies before the user has it."""
    question.masker.within(call.args)  # so that it knows the secrets that the result may repeat
    masked = cut(question.masker.text(result), _RESULT_TOKENS)
    with question.handle.store.write(create=False, durable=False) as rows:
        rows.pending_calls.record(call, masked)


@retried
def drop(handle: Handle, calls: Iterable[Pending]) -> None:
    with handle.store.write(create=False, durable=False) as rows:
        rows.pending_calls.delete(list(calls))


@retried
def withdraw(handle: Handle, session: str, calls: Iterable[ToolCall]) -> None:
    """The question about these calls did not reach the user, so no yes can be to it."""
    ids = {call.id for call in calls}
    with handle.store.write(create=False) as rows:
        rows.pending_calls.mark_asked([call for call in in_session(rows, session) if str(call.id) in ids], asked=False)


def signature(name: str, args: dict[str, Any]) -> str:
    """Equal for the same call."""
    return name + json.dumps(args, sort_keys=True, default=str)


def spelled(name: str, args: dict[str, Any]) -> str:
    """A call in full, on one line, with nothing in it that cannot be seen: the user may be agreeing to it."""
    listed = ", ".join(
        f"{key if key.isidentifier() else json.dumps(key)}={json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in args.items()
    )
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in f"{name}({listed})")
