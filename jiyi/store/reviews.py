"""How far a model has reviewed a user's messages, and which of them it reads only when asked to."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select, update

from jiyi.store.schema import messages, reviews
from jiyi.store.transaction import UserTable, listed, owned


@dataclass(frozen=True, slots=True)
class Review:
    read_to: int = 0
    """The last message that a model has read, leaving aside those that are held back."""
    paid_to: int = 0
    """The last message whose round has had its share of a call, to any effect or none."""
    useless: int = 0
    """Replies in a row that were of no use."""
    claimed_until: datetime | None = None
    """A process is asking the model."""


class Unread(NamedTuple):
    """A message of the user's."""

    number: int
    at: datetime


_FIND_REVIEW = select(*(reviews.c[field.name] for field in fields(Review))).where(owned(reviews))
_DELETE_REVIEW = delete(reviews).where(owned(reviews))
_ADD_REVIEW = insert(reviews)

_m = messages.c
_IS_QUESTION = owned(messages) & (_m.role == "user")
_IS_LATER = _m.id > bindparam("after")
_QUESTIONS = select(_m.id, _m.at).where(_IS_QUESTION).limit(bindparam("limit"))
_UNREAD = _QUESTIONS.where(_IS_LATER, ~_m.held_back).order_by(_m.id)
_PAID_TO = select(reviews.c.paid_to).where(owned(reviews)).scalar_subquery()
_UNPAID = _QUESTIONS.where(_m.id > _PAID_TO, ~_m.held_back).order_by(_m.id)
_LATEST = _QUESTIONS.order_by(_m.id.desc())
_HELD_BACK = _QUESTIONS.where(_m.held_back).order_by(_m.at, _m.id)
_COUNTS = select(_m.held_back, func.count()).where(_IS_QUESTION, _m.held_back | _IS_LATER).group_by(_m.held_back)
_HOLD_BACK = update(messages).where(_IS_QUESTION, _IS_LATER, _m.id <= bindparam("up_to"))
_RELEASE = update(messages).where(owned(messages), listed(_m.id)).values(held_back=False)
_NO_END = 2**62


class Reviews(UserTable):
    def get(self) -> Review | None:
        """None until a model has first been at hand for this user."""
        row = self._run(_FIND_REVIEW).first()
        return Review(*row) if row else None

    def put(self, review: Review) -> None:
        self._run(_DELETE_REVIEW)
        self._add(_ADD_REVIEW, **asdict(review))

    def unread(self, after: int, limit: int) -> list[Unread]:
        """The user's next messages after that one, in the order stored."""
        return [Unread(*row) for row in self._run(_UNREAD, after=after, limit=limit)]

    def unpaid(self, limit: int) -> list[Unread]:
        """The same after the review's `paid_to`."""
        return [Unread(*row) for row in self._run(_UNPAID, limit=limit)]

    def last_question(self, but: int = 0) -> int:
        """The number of the user's last message `but` so many, or 0."""
        latest = self._run(_LATEST, limit=but + 1).all()
        return latest[but][0] if len(latest) > but else 0

    def hold_back(self, *, after: int = 0, up_to: int = _NO_END) -> None:
        self._run(_HOLD_BACK, after=after, up_to=up_to, held_back=True)

    def held_back(self, limit: int) -> list[Unread]:
        """In the order in which they were said, which an import need not have kept."""
        return [Unread(*row) for row in self._run(_HELD_BACK, limit=limit)]

    def release(self, numbers: Iterable[int]) -> None:
        self._run_for(_RELEASE, numbers)

    def counts(self, after: int) -> tuple[int, int]:
        """How many messages are held back, and how many others are unread after that one."""
        counts = {bool(is_held_back): count for is_held_back, count in self._run(_COUNTS, after=after)}
        return counts.get(True, 0), counts.get(False, 0)
