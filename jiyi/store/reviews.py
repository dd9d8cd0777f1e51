"""How far a model has reviewed a user's messages for facts."""

from dataclasses import asdict, dataclass, fields
from datetime import datetime

from sqlalchemy import bindparam, delete, insert, select

from jiyi.store.schema import messages, reviews
from jiyi.store.transaction import UserTable, owned


@dataclass(frozen=True, slots=True)
class Review:
    read_to: int = 0
    """The last message that a model has read."""
    paid_to: int = 0
    """The last message whose round has had its share of a call, to any effect or none."""
    useless: int = 0
    """Replies in a row that were of no use."""
    claimed_until: datetime | None = None
    """A process is asking the model."""


_FIND_REVIEW = select(*(reviews.c[field.name] for field in fields(Review))).where(owned(reviews))
_DELETE_REVIEW = delete(reviews).where(owned(reviews))
_ADD_REVIEW = insert(reviews)
_QUESTIONS = (
    select(messages.c.id)
    .where(owned(messages), messages.c.id > bindparam("after"), messages.c.role == "user")
    .order_by(messages.c.id.desc())
    .limit(bindparam("limit"))
)


class Reviews(UserTable):
    def get(self) -> Review:
        return Review(*self._run(_FIND_REVIEW).first() or ())

    def put(self, review: Review) -> None:
        self._run(_DELETE_REVIEW)
        self._insert(_ADD_REVIEW, **asdict(review))

    def questions(self, after: int, limit: int) -> list[int]:
        """The numbers of the user's latest messages after that one, the oldest first."""
        return [row[0] for row in reversed(self._run(_QUESTIONS, after=after, limit=limit).all())]
