"""Digests of the rounds that clients have been answered, by which a resent history is recognised.

They hold no text, and outlive forgetting: that is how a forgotten round is known when it comes again.
"""

from dataclasses import asdict, dataclass, fields

from sqlalchemy import bindparam, insert, select, update

from jiyi.store.schema import exchanges, sessions
from jiyi.store.transaction import Statement, UserTable, owned


@dataclass(frozen=True, slots=True)
class Exchange:
    session_id: int
    round: int
    message_id: int
    """The question's."""
    question: int
    answer: int
    """0 until there is one."""
    history: int
    """Of all the rounds that were sent ahead of the question."""
    trail: list[list[int]]
    """The question and the answer of the last few of them, the nearest first."""
    borrowed: list[str]
    """The ids of the questions, in other sessions, from which this session branched off."""


_CANDIDATES = 40
_c = exchanges.c
_SELECT = (
    select(sessions.c.name, sessions.c.rounds, *(_c[field.name] for field in fields(Exchange)))
    .join(sessions, sessions.c.id == _c.session_id)
    .where(owned(exchanges))
    .order_by(_c.id.desc())
    .limit(bindparam("limit"))
)
_BY_QUESTION = _SELECT.where(_c.question == bindparam("question"))
_BY_HISTORY = _BY_QUESTION.where(_c.history == bindparam("history"))
_BY_POINT = _SELECT.where(_c.history == bindparam("history"))
_BY_ANSWER = _SELECT.where(_c.answer == bindparam("answer"))
_INSERT = insert(exchanges)
_UPDATE = update(exchanges).where(owned(exchanges), _c.id == bindparam("exchange"))


@dataclass(frozen=True, slots=True)
class Known:
    exchange: Exchange
    session: str | None
    """None once forgotten."""
    is_last: bool
    """Whether nothing has followed it in its session."""


class Exchanges(UserTable):
    def add(self, exchange: Exchange) -> int:
        return self._insert(_INSERT, **asdict(exchange))

    def reserve(self, count: int) -> None:
        """So many are about to be added."""
        self._connection.reserve(exchanges, count)

    def answered(self, number: int, answer: int) -> None:
        self._run(_UPDATE, exchange=number, answer=answer)

    def asking(self, question: int, history: int) -> list[Known]:
        """The latest with that question, and with words as common as "go on", older ones that follow that history."""
        found = self._known(_BY_QUESTION, question=question)
        return (
            found if len(found) < _CANDIDATES else found + self._known(_BY_HISTORY, question=question, history=history)
        )

    def following(self, history: int) -> list[Known]:
        """The latest that were asked after that history. No index leads to them, so this is for the rare turn."""
        return self._known(_BY_POINT, history=history)

    def answering(self, answer: int) -> list[Known]:
        return self._known(_BY_ANSWER, answer=answer) if answer else []

    def _known(self, statement: Statement, **values: int) -> list[Known]:
        rows = self._run(statement, limit=_CANDIDATES, **values)
        found = [(Exchange(*rest), name, rounds) for name, rounds, *rest in rows]
        return [Known(exchange, name, exchange.round == rounds) for exchange, name, rounds in found]
