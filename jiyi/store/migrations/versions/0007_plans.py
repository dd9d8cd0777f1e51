"""Plans."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Text

from jiyi.store.columns import Id

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "plans",
        Column("id", Id, primary_key=True),
        Column("user_id", Id, nullable=False),
        Column("session_id", Id, nullable=False),
        Column("status", Text, nullable=False),
        Column("is_open", Boolean, nullable=False),
        Column("made_at", BigInteger, nullable=False),
        Column("updated_at", BigInteger, nullable=False),
        Column("body", Text, nullable=False),
        Column("runner", Text),
        Column("lease", BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_index("plans_by_user", "plans", ["user_id", "is_open", "updated_at"])
