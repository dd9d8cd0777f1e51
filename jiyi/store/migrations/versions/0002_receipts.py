"""Digests of what has been imported."""

from alembic import op
from sqlalchemy import BigInteger, Column

from jiyi.store.columns import Id

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "receipts",
        Column("user_id", Id, primary_key=True),
        Column("digest", BigInteger, primary_key=True),
        sqlite_with_rowid=False,
    )
