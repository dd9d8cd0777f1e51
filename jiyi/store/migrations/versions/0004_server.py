"""The server's keys, and the line in which a session's turns wait."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text

from jiyi.store.columns import Id

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "keys",
        Column("id", Id, primary_key=True),
        Column("digest", Text, nullable=False, unique=True),
        Column("user_name", Text, nullable=False),
        Column("label", Text, nullable=False),
        Column("made_at", BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tickets",
        Column("id", Id, primary_key=True),
        Column("line", Text, nullable=False),
        Column("expires", BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("tickets_by_line", "tickets", ["line", "id"])
