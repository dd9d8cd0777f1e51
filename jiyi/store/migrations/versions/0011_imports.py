"""Sessions' titles, and the record of each import."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text

from jiyi.store.columns import Id

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("sessions", Column("title", Text))
    op.add_column("receipts", Column("import_id", Id))
    op.create_table(
        "imports",
        Column("id", Id, primary_key=True),
        Column("user_id", Id, nullable=False),
        Column("name", Text, nullable=False),
        Column("at", BigInteger, nullable=False),
        Column("updated_at", BigInteger, nullable=False),
        Column("status", Text, nullable=False),
        Column("percent", Integer, nullable=False),
        Column("is_restore", Boolean, nullable=False),
        Column("report", Text, nullable=False),
        Column("error", Text),
        Column("brought", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("imports_by_user", "imports", ["user_id", "id"])
