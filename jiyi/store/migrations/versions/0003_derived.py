"""The analyses and vectors that recall derives from text."""

from alembic import op
from sqlalchemy import BigInteger, Column, LargeBinary

from jiyi.store.columns import Id

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "analyses",
        Column("message_id", Id, primary_key=True, autoincrement=False),
        Column("user_id", Id, nullable=False),
        Column("stamp", BigInteger, nullable=False),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table(
        "vectors",
        Column("id", Id, primary_key=True),
        Column("user_id", Id, nullable=False),
        Column("message_id", Id),
        Column("fact_id", Id),
        Column("stamp", BigInteger, nullable=False),
        Column("data", LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("vectors_by_user", "vectors", ["user_id", "id"])
    op.create_index("vectors_by_message", "vectors", ["message_id", "stamp"])
    op.create_index("vectors_by_fact", "vectors", ["fact_id", "stamp"])
