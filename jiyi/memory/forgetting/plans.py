"""Forgetting in plans."""

from jiyi.memory.forgetting.outcome import Outcome
from jiyi.store import UserRows
from jiyi.store.plans import PlanRow, Plans


def forget_plans(rows: UserRows, outcome: Outcome) -> None:
    """A plan goes whole: with a blank in it it could not run, and its results may name the value in other words."""
    Plans(rows).delete([row.id for row in Plans(rows).all() if _is_touched(row, outcome)])


def _is_touched(row: PlanRow, outcome: Outcome) -> bool:
    if outcome.everything or row.session is None or row.session in outcome.sessions:
        return True
    if any(message in outcome.rounds or message in outcome.gone for message in row.body["messages"]):
        return True
    goal = row.body["goal"]
    texts = [*(value for name, value in goal.items() if name != "missing"), *([*m.values()] for m in goal["missing"])]
    texts += ([step["id"], step["title"], step["args"], step["result"]] for step in row.body["steps"])
    return bool(outcome.redact.throughout(texts) != texts)
