"""Calls that wait for the user's yes. They are rows in the store, so any process can take the answer."""

import json
import threading
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from jiyi.language.text import Language, clean
from jiyi.language.tokens import cut
from jiyi.memory import Memory, UserMemory
from jiyi.memory.turn import Turn
from jiyi.store import Session, UserRows
from jiyi.store.database import retried
from jiyi.store.messages import message_number
from jiyi.store.pending import Pending, PendingCalls

Fate = Literal["declined", "passed_over", "expired", "secret_lost", "unknown", "unreported"]

_RESULT_TOKENS = 200
_LONGEST_WAIT = 100 * 365 * 24 * 60  # minutes; a longer one would overflow a date


@dataclass(frozen=True, slots=True)
class Settled:
    """What a turn made of the calls that were waiting for it."""

    approved: list[Pending] = field(default_factory=list)
    """Claimed for this turn, with their real arguments. Nobody else will ever run them."""
    others: list[tuple[Fate, Pending]] = field(default_factory=list)


class Confirmations:
    """Each method may raise a `StoreError`. `hold` and `settle` come after the turn's question is saved."""

    def __init__(self, memory: Memory) -> None:
        self._wait = timedelta(minutes=min(memory.settings.confirm_minutes, _LONGEST_WAIT))
        # Arguments that hold a secret never reach the store, and do not outlive the process.
        self._unmasked: dict[int, tuple[datetime, dict[str, Any]]] = {}
        self._lock = threading.Lock()

    @retried
    def hold(self, turn: Turn, name: str, args: dict[str, Any], language: Language) -> bool:
        """Keep a call for the session's next turn. Return False if this turn is not being stored.

        The turn's answer must show the call, as `name(...)`.
        """
        if not turn.is_saved:
            return False
        stored = json.loads(clean(json.dumps(turn._masker.within(args), ensure_ascii=False)))
        question, now = turn.question, turn.now()
        with turn._store.write(create=False, durable=False) as rows:
            session = rows.sessions.find(turn.session)
            if not (session and rows.messages.get([question.id])):
                return False
            number = PendingCalls(rows).add(
                session_id=session.id,
                message_id=message_number(question.id),
                round=question.round,
                language=language,
                name=name,
                args=stored,
                exact=stored == args,
                until=now + self._wait,
            )
        if stored != args:
            with self._lock:
                self._unmasked = {key: kept for key, kept in self._unmasked.items() if kept[0] > now}
                self._unmasked[number] = (now + self._wait, args)
        return True

    @retried
    def language(self, user: UserMemory, name: str) -> Language | None:
        """That in which the session was asked for a yes, or None if it has no calls."""
        with user._store.read() as rows:
            session = rows.sessions.find(name)
            calls = PendingCalls(rows).in_session(session.id) if session else []
        return calls[-1].language if calls else None

    def settle(self, turn: Turn, answer: bool | None) -> Settled:
        """Claim the session's calls if `answer` is a yes to them, and drop them otherwise.

        The claim is on the disk before this returns, so no crash can lead to a second run.
        """
        if not self.language(turn.user, turn.session):
            return Settled()
        settled, seen = self._settle(turn, answer)
        with self._lock:  # Only now, since a transaction that is cut off needs them again.
            for number in seen:
                self._unmasked.pop(number, None)
        return settled

    @retried
    def _settle(self, turn: Turn, answer: bool | None) -> tuple[Settled, list[int]]:
        settled, seen = Settled(), list[int]()
        with turn._store.write(create=False) as rows:
            if not (session := rows.sessions.find(turn.session)):
                return settled, seen
            table = PendingCalls(rows)
            for call in table.in_session(session.id):
                if turn.is_saved and not call.started and call.round > turn.question.round:
                    continue  # A later turn that runs beside this one has just made it.
                seen.append(call.id)
                with self._lock:
                    _, args = self._unmasked.get(call.id, (None, call.args if call.exact else None))
                if fate := _fate(rows, session, call, turn, answer):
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
    def record(self, turn: Turn, call: Pending, result: str) -> None:
        """Keep an approved call's result, in case the process dies before the user has it."""
        turn._masker.within(call.args)  # so that it knows the secrets that the result may repeat
        masked = cut(turn.masked(result), _RESULT_TOKENS)
        with turn._store.write(create=False, durable=False) as rows:
            PendingCalls(rows).record(call, masked)

    @retried
    def reported(self, turn: Turn, calls: list[Pending]) -> None:
        with turn._store.write(create=False, durable=False) as rows:
            PendingCalls(rows).delete(calls)


def _fate(rows: UserRows, session: Session, call: Pending, turn: Turn, answer: bool | None) -> Fate | None:
    """Why a call is not to be run now."""
    if call.started:
        return "unknown" if call.result is None else "unreported"
    # A yes counts only as the very next message, and only if the question reached the user.
    if answer is None or not turn.is_saved or turn.question.round != call.round + 1:
        return "passed_over"
    last = rows.messages.rounds(session, call.round, call.round)[-1:]
    if not (last and last[0].role == "assistant" and f"{call.name}(" in last[0].text):
        return "passed_over"
    if not answer:
        return "declined"
    return "expired" if turn.now() >= call.until else None
