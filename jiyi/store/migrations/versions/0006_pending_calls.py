"""Tool calls that wait for a user's yes."""

from alembic import op
from sqlalchemy import Boolean, Column, Integer, Text

from jiyi.store.columns import Id, Instant, Json

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "pending_calls",
        Column("id", Id, primary_key=True),
        Column("user_id", Id, nullable=False),
        Column("session_id", Id, nullable=False),
        Column("message_id", Id, nullable=False),
        Column("round", Integer, nullable=False),
        Column("language", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("args", Json, nullable=False),
        Column("exact", Boolean, nullable=False),
        Column("until", Instant, nullable=False),
        Column("started", Boolean, nullable=False),
        Column("result", Text),
        sqlite_autoincrement=True,
    )
    op.create_index("pending_calls_by_session", "pending_calls", ["user_id", "session_id"])
