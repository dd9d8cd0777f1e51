"""Forgetting within one turn: meeting a request, asking about an erasure, and taking the answer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from jiyi.errors import StoreError
from jiyi.memory import confirmations
from jiyi.memory.forgetting import heeding
from jiyi.memory.forgetting.heeding import Done, Proposal, Wording, plain
from jiyi.memory.forgetting.requests import ForgetRequest
from jiyi.records import Message
from jiyi.store import UserRows
from jiyi.store.pending import ERASURE, Pending
from jiyi.text.notices import notice

if TYPE_CHECKING:
    from jiyi.memory.turn import Turn


class Dialogue:
    def __init__(self, turn: "Turn") -> None:
        self._turn, self._services, self._store = turn, turn._services, turn._store
        self._proposal: Proposal | None = None
        self._wording: Wording | None = None
        self._was_asking = False
        self.remark = ""
        """That the erasure which was last asked about has not been made."""
        self.answer: str | None = None
        """Memory's own answer to the message, if it has one."""
        self.warnings: list[str] = []

    def heed(self, request: ForgetRequest) -> str:
        """Before the message is stored, meet its request. Return the message as it may be stored."""
        turn = self._turn
        outcome = heeding.heed(turn.handle, turn.session, turn.question, request, turn.language)
        if isinstance(outcome, Done):
            self._reply(outcome.wording)
            return outcome.request
        self._proposal = outcome
        return turn.question.text

    def fail(self, error: object) -> None:
        self._reply(plain("not_forgotten", self._turn.language, error))

    def look_back(self, rows: UserRows, question: Message) -> None:
        """As the message is stored, see whether the round before it asked about an erasure."""
        calls = confirmations.in_session(rows, self._turn.session)
        self._was_asking = any(call.name == ERASURE and call.round + 1 == question.round for call in calls)

    def go_on(self, save_problem: str) -> None:
        """Once the message is stored, or could not be: ask about its request, or take it as the answer to one."""
        turn = self._turn
        asked_in = self._services.asked_to_erase.pop((self._store.owner, turn.session), None)
        try:
            if self._proposal:
                turn.has_asked = self._hold(self._proposal)
                self._reply(self._proposal.wording if turn.has_asked else plain("cannot_ask", turn.language))
            elif turn.consent is not None or (self._was_asking and self.answer is None):
                self._settle(save_problem)
        except StoreError as error:
            if self._proposal or (asked_in and turn.consent):
                self._reply(plain("not_forgotten", asked_in or turn.language, error))
            elif turn.consent and turn._resent:  # The model sees the client's history, and may say that it is done.
                self.warnings.append(notice("not_looked_up", turn.language))

    def propose(self, request: ForgetRequest) -> bool | None:
        """Have the answer end by asking. None if nothing stored is named, and False if no question can be put now."""
        turn = self._turn
        proposal = heeding.propose(turn.handle, turn.session, turn.question, request, turn.language)
        return None if proposal is None else self._hold(proposal)

    def closing(self) -> str:
        """What must follow the model's last words: the question about an erasure, or that none was made."""
        if self._wording is None or self._turn.has_asked:
            return self.remark
        self._turn.has_asked = True
        return self._wording.shown

    def storable(self, rows: UserRows, replies: Sequence[Message]) -> Sequence[Message]:
        """The user is shown what is erased. The archive gets no copy of that, nor takes one from a client's history."""
        wording = self._wording
        if not (wording and replies and wording.shown != wording.stored):
            return replies
        *steps, last = replies
        if self._turn._resent:
            rows.tombstones.add([last.text], self._turn.question.at)
        text = wording.stored if self.answer else last.text.replace(wording.shown, wording.stored)
        return [*steps, replace(last, text=text)]

    def _hold(self, proposal: Proposal) -> bool:
        """An erasure waits alone, so that a yes to it is a yes to nothing else."""
        turn = self._turn
        with turn.holding:
            if turn.pending or not (call := confirmations.hold(turn, ERASURE, proposal.args, turn.language)):
                return False
            turn.pending.append(call)
        self._wording, self.remark = proposal.wording, ""
        self._services.note_asked(self._store.owner, turn.session, turn.language)
        return True

    def _settle(self, save_problem: str) -> None:
        turn = self._turn
        if not (found := self._store.look(self._waiting)):
            return
        fate, call = found[-1]
        if fate is None:
            try:
                self._reply(heeding.carry_out(turn.handle, turn.session, call))
            except StoreError as error:
                self._reply(plain("not_forgotten", call.language, error))
            return
        if not turn.is_saved:
            refusal = ("not_forgotten" if save_problem else "cannot_ask") if turn.consent else "all_kept"
            self._reply(plain(refusal, call.language, save_problem))
            return
        if turn.consent is None:  # "Sure thing" is no plain yes, and the model may say that it is done.
            self.remark = notice("not_a_yes", call.language) if call.asked else ""
        elif call.asked and turn.question.round == call.round + 1:
            self._reply(plain("not_waiting" if turn.consent else "all_kept", call.language))
        elif turn.consent:  # The yes is to something else, but a model may take it for this.
            self.warnings.append(notice("not_waiting", call.language))
        with suppress(StoreError):
            confirmations.drop(turn, [call for _, call in found])

    def _waiting(self, rows: UserRows) -> list[tuple[confirmations.Fate | None, Pending]]:
        turn = self._turn
        if turn.is_saved:
            calls = [call for call in confirmations.in_session(rows, turn.session) if call.round < turn.question.round]
        else:
            calls = confirmations.waiting(rows, turn.session)
        return [(confirmations.fate_of(rows, call, turn), call) for call in calls if call.name == ERASURE]

    def _reply(self, wording: Wording) -> None:
        self._wording, self.answer = wording, wording.shown
