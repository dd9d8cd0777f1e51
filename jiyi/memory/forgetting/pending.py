"""Forgetting in the tool calls that wait for a yes."""

from jiyi.memory.forgetting.outcome import Outcome
from jiyi.store import UserRows
from jiyi.store.pending import Pending, PendingCalls


def forget_pending(rows: UserRows, outcome: Outcome) -> None:
    """A call goes whole: with a blank in its arguments it must not run."""

    def is_touched(call: Pending) -> bool:
        held = [call.args, call.result]
        return outcome.everything or f"m{call.message_id}" in outcome.rounds or outcome.redact.throughout(held) != held

    table = PendingCalls(rows)
    table.delete(list(filter(is_touched, table.all())))
