"""Confirmation in one turn: taking the user's answer to the last turn's calls, and asking about this turn's."""

from collections.abc import Set
from contextlib import suppress

from langchain_core.messages import AIMessage

from jiyi.agent.messages import gist, new_id, own_step, signature, spelled
from jiyi.errors import StoreError
from jiyi.memory import confirmations
from jiyi.memory.confirmations import Confirmations, Fate, Settled
from jiyi.memory.turn import Turn
from jiyi.records import ToolCall
from jiyi.store.pending import ERASURE, Pending
from jiyi.text.tool_notices import NOTICES
from jiyi.tools.results import error_code, failure

_HELD = "It has not run. The user is being asked, and only a yes as their next message runs it."
_NOT_HELD = (
    "It has not run, and cannot: it needs the user's yes, and this turn is not being stored (it is incognito, or"
    " memory is down). Tell the user so."
)
_ERASURE_WAITS = "It has not run: the user is being asked about an erasure. Tell them to ask for this again afterwards."


class ConsentTurn:
    def __init__(self, calls: Confirmations, turn: Turn) -> None:
        self._confirmations, self._turn = calls, turn
        self.language = turn.language
        self.warnings: list[str] = []
        self._answer = turn.consent
        self._settled = Settled()
        self.approved: dict[str, Pending] = {}
        """By the id under which each is to be called."""
        self._notices: list[tuple[Pending | None, str]] = []
        self._opened: list[AIMessage | None] = []

    @property
    def pending(self) -> list[Pending]:
        """The tool calls that this turn has put to wait."""
        return [call for call in self._turn.pending if call.name != ERASURE]

    @property
    def may_be_answer(self) -> bool:
        """Even an agent with no tool that needs a yes must not let a model pretend to act on one."""
        return self._answer is not None

    @property
    def has_run(self) -> bool:
        return bool(self._settled.approved)

    @property
    def is_declined(self) -> bool:
        return self._answer is False

    def opening(self) -> AIMessage | None:
        """The turn's first step, if it answers a question of ours: the approved calls, or what became of them."""
        self._opened = self._opened or [self._open()]
        return self._opened[0]

    def answers_to(self) -> set[str]:
        """The ids of the messages that led to the calls which this turn has settled."""
        return {f"m{call.message_id}" for call in (*self._settled.approved, *(c for _, c in self._settled.others))}

    def tell(self, notice: str) -> None:
        """Have the answer end with this."""
        self._notices.append((None, notice))

    def leave_untold(self, messages: Set[str]) -> None:
        """Say nothing of the started calls that these messages led to: their plan knows better what became of them."""
        self._notices = [(c, text) for c, text in self._notices if not (c and f"m{c.message_id}" in messages)]

    def drop_unused(self) -> list[Pending]:
        unused, self.approved = list(self.approved.values()), {}
        return unused

    def _open(self) -> AIMessage | None:
        answer = self._answer
        try:
            self._settled = settled = self._confirmations.settle(self._turn)
        except StoreError as error:
            if answer is not None:
                self.warnings.append(f"{NOTICES[self.language]['store_down']} {error}")
            return None
        calls = [*settled.approved, *(call for _, call in settled.others)]
        if calls and answer is not None:  # "OK" says little of the user's language.
            self.language = calls[0].language
        # A reply about something else is not troubled with a call that it cancelled.
        told = [(fate, call) for fate, call in settled.others if fate != "passed_over" or answer]
        self._notices += [(call if call.started else None, self._notice(fate, call)) for fate, call in told]
        if settled.approved:
            self.approved = {new_id(): call for call in settled.approved}
            return own_step(calls=(ToolCall(key, call.name, call.args) for key, call in self.approved.items()))
        return own_step() if answer is not None and any(fate != "passed_over" for fate, _ in told) else None

    def is_approved(self, call: ToolCall) -> bool:
        return call.id in self.approved

    def take(self, call: ToolCall) -> Pending | None:
        """The approval of this very call. There is one to take."""
        return self.approved.pop(call.id, None)

    def record(self, approved: Pending, result: str) -> None:
        if error_code(result) == "outcome_unknown":
            self._notices.append((approved, self._notice("unknown", approved)))
        else:
            with suppress(StoreError):  # It matters only after a crash, and then the outcome counts as unknown.
                self._confirmations.record(self._turn, approved, result)

    def hold(self, call: ToolCall) -> str:
        mine = signature(call.name, call.args)
        if any(signature(ran.name, ran.args) == mine for ran in self._settled.approved):
            return failure("repeated", "This call has just run, and runs only once. Use its result.")
        with self._turn.holding:
            if len(self.pending) < len(self._turn.pending):
                return failure("unavailable", _ERASURE_WAITS)
            if all(signature(held.name, held.args) != mine for held in self.pending):
                try:
                    held = self._confirmations.hold(self._turn, call.name, call.args, self.language)
                except StoreError:
                    held = None
                if held is None:
                    return failure("unavailable", _NOT_HELD)
                self._turn.pending.append(held)
        return failure("needs_confirmation", _HELD)

    def asking(self) -> AIMessage:
        self._turn.has_asked = True
        calls = "\n".join(f"- {spelled(call.name, call.args)}" for call in self.pending)
        return own_step(NOTICES[self.language]["ask"].format(calls=calls))

    def storable(self, text: str) -> str:
        """The user is shown a call as it is. In running text, a secret among its arguments could escape masking."""
        for call in (*self.pending, *self._settled.approved):
            masked = self._turn._masker.within(call.args)
            text = text.replace(spelled(call.name, call.args), spelled(call.name, masked))
        return text

    def closing(self, answer: AIMessage) -> AIMessage:
        """The turn's last step, with what the user must be told whatever the model says."""
        if not self._notices:
            return answer
        parts = [answer.text.strip(), *(text for _, text in self._notices)]
        return answer.model_copy(update={"content": "\n\n".join(filter(None, parts))})

    def finish(self) -> None:
        """Call this once the answer is saved."""
        if started := [*self._settled.approved, *(call for _, call in self._settled.others if call.started)]:
            with suppress(StoreError):  # They are then reported once more.
                confirmations.drop(self._turn, started)

    def _notice(self, fate: Fate, call: Pending) -> str:
        return NOTICES[self.language][fate].format(call=spelled(call.name, call.args), result=gist(call.result or ""))
