"""Digests by which a resent history is recognised."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text

from jiyi.store.columns import Id

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "exchanges",
        Column("id", Id, primary_key=True),
        Column("user_id", Id, nullable=False),
        Column("session_id", Id, nullable=False),
        Column("round", Integer, nullable=False),
        Column("message_id", Id, nullable=False),
        Column("question", BigInteger, nullable=False),
        Column("answer", BigInteger, nullable=False),
        Column("history", BigInteger, nullable=False),
        Column("trail", Text, nullable=False),
        Column("borrowed", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("exchanges_by_question", "exchanges", ["user_id", "question", "history"])
    op.create_index("exchanges_by_reply", "exchanges", ["user_id", "answer"])
