"""The one way to wait for a user's yes, for tool calls and for erasures.

What waits is a row in the store, with an id, so any process can take the answer. A yes counts only as the very next
message of the same speaker, and only if the question reached them.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal

from jiyi import forks
from jiyi.errors import InputError
from jiyi.memory.archive import gist
from jiyi.memory.facts.speakers import other_speaker
from jiyi.records import ToolCall
from jiyi.store import UserRows
from jiyi.store.database import retried
from jiyi.store.messages import message_number
from jiyi.store.pending import ERASURE, Pending
from jiyi.text import Language, clean
from jiyi.text.tokens import cut

if TYPE_CHECKING:
    from jiyi.memory.turn import Turn

Fate = Literal["declined", "passed_over", "expired", "secret_lost", "unknown", "unreported"]

_RESULT_TOKENS = 200
_LONGEST_WAIT = 100 * 365 * 24 * 60  # minutes; a longer one would overflow a date


def in_session(rows: UserRows, name: str) -> list[Pending]:
    session = rows.sessions.find(name)
    return rows.pending_calls.in_session(session.id) if session else []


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
        raise InputError("calls must be a list of ids, such as [call.id for call in reply.pending].")
    return None if ids is None else frozenset(ids)


@retried
def hold(turn: "Turn", name: str, args: dict[str, Any], language: Language, *, exact: bool = True) -> Pending | None:
    """Keep something for the session's next turn. None if this turn is not being stored."""
    if not turn.is_saved:
        return None
    question, wait = turn.question, min(turn._services.settings.confirm_minutes, _LONGEST_WAIT)
    with turn._store.write(create=False, durable=False) as rows:
        session = rows.sessions.find(turn.session)
        if not (session and rows.messages.get([question.id])):
            return None
        return rows.pending_calls.add(
            session_id=session.id,
            message_id=message_number(question.id),
            round=question.round,
            language=language,
            name=name,
            args=args,
            exact=exact,
            until=turn.now() + timedelta(minutes=wait),
        )


def fate_of(rows: UserRows, call: Pending, turn: "Turn") -> Fate | None:
    """Why this turn does not approve it. None if it does."""
    if call.started:
        return "unknown" if call.result is None else "unreported"
    is_next = turn.is_saved and turn.question.round == call.round + 1
    is_meant = turn.approves is None or str(call.id) in turn.approves
    if turn.consent is None or not (call.asked and is_next and is_meant):
        return "passed_over"
    asker = rows.messages.get([f"m{call.message_id}"]).get(f"m{call.message_id}")
    if not asker or other_speaker(rows, asker.name) != other_speaker(rows, turn.question.name):
        return "passed_over"
    if turn.follows is not None and gist(turn.masked(turn.follows), None) != gist(asker.text, None):
        return "passed_over"
    if not turn.consent:
        return "declined"
    return "expired" if turn.now() >= call.until else None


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

    def hold(self, turn: "Turn", name: str, args: dict[str, Any], language: Language) -> Pending | None:
        stored = json.loads(clean(json.dumps(turn._masker.within(args), ensure_ascii=False)))
        call = hold(turn, name, stored, language, exact=stored == args)
        if call and not call.exact:
            with self._lock:
                self._unmasked = {key: kept for key, kept in self._unmasked.items() if kept[0] > turn.now()}
                self._unmasked[call.id] = (call.until, args)
        return call and replace(call, args=args)

    def settle(self, turn: "Turn") -> Settled:
        """Claim the session's calls if the turn is a yes to them, and drop them otherwise.

        The claim is on the disk before this returns, so no crash can lead to a second run.
        """
        if not turn._store.look(lambda rows: in_session(rows, turn.session)):
            return Settled()
        settled, seen = self._settle(turn)
        with self._lock:  # Only now, since a transaction that is cut off needs them again.
            for number in seen:
                self._unmasked.pop(number, None)
        return settled

    @retried
    def _settle(self, turn: "Turn") -> tuple[Settled, list[int]]:
        settled, seen = Settled(), list[int]()
        with turn._store.write(create=False) as rows:
            table = rows.pending_calls
            for call in in_session(rows, turn.session):
                if call.name == ERASURE or (turn.is_saved and not call.started and call.round > turn.question.round):
                    continue  # The turn settles an erasure itself; or a later turn beside this one has just made it.
                seen.append(call.id)
                with self._lock:
                    _, args = self._unmasked.get(call.id, (None, call.args if call.exact else None))
                if fate := fate_of(rows, call, turn):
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
    def record(self, turn: "Turn", call: Pending, result: str) -> None:
        """Keep an approved call's result, in case the process dies before the user has it."""
        turn._masker.within(call.args)  # so that it knows the secrets that the result may repeat
        masked = cut(turn.masked(result), _RESULT_TOKENS)
        with turn._store.write(create=False, durable=False) as rows:
            rows.pending_calls.record(call, masked)


@retried
def drop(turn: "Turn", calls: list[Pending]) -> None:
    with turn._store.write(create=False, durable=False) as rows:
        rows.pending_calls.delete(calls)


@retried
def withdraw(turn: "Turn") -> None:
    """The turn's question did not reach the user, so no yes can be to it."""
    with turn._store.write(create=False) as rows:
        rows.pending_calls.mark_asked(turn.pending, asked=False)
