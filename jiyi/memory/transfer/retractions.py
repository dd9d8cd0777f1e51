"""Ending imported facts that the user took back later.

"I no longer drink coffee" leaves no mark where there is no fact to end. If "I drink coffee" arrives afterwards with an
earlier time, as it does from an export that lists the newest conversation first, it would stand as current.
"""

from datetime import datetime
from functools import partial

from jiyi.memory import facts
from jiyi.memory.facts import speakers
from jiyi.memory.facts.statements import read_statements
from jiyi.memory.transfer.batches import Added, Step
from jiyi.memory.user import UserMemory
from jiyi.records import Statement
from jiyi.store import Transfers, UserRows
from jiyi.store.messages import message_number
from jiyi.store.scope import batches
from jiyi.store.transfers import receipt


def overtaken(user: UserMemory) -> list[Step]:
    """The steps that apply each retraction to the facts that are older than it, yet were stored after it."""
    with user._read() as rows:
        current = rows.facts.all()
        settled = receipt("settled", [fact.id for fact in current[-1:]])
        if not current or Transfers(rows).has(settled):
            return []
        # A message that was stored after a fact has been applied to it already.
        last = max(message_number(fact.source) if fact.source else float("inf") for fact in current)
        numbers = [number for number in Transfers(rows).message_numbers() if number < last]
    said = {fact.key: fact.said_at or fact.since for fact in current}
    oldest = min(said.values())
    found = []
    for some in batches(numbers, 200):
        with user._read() as rows:  # No read stays open for long, since forgetting waits for it.
            messages = rows.messages.get(f"m{number}" for number in some).values()
        ending = [
            (message, statement)
            for message in messages
            if message.role == "user" and message.at > oldest
            for statement in read_statements(message.text)
            if statement.retracts
        ]
        with user._read() as rows:
            dated = [(message.at, speakers.attributed(rows, statement, message.name)) for message, statement in ending]
        found += [(at, statement) for at, statement in dated if said.get(statement.key, at) < at]
    steps: list[Step] = [partial(_retract, *pair) for pair in sorted(found, key=lambda pair: pair[0])]
    return [*steps, lambda rows, _: Transfers(rows).note(settled)]


def _retract(at: datetime, statement: Statement, rows: UserRows, _: Added) -> bool:
    return facts.learn(rows, statement, at, backdated=True) is not None
