"""The secret by which a store's keys in Redis are told from another's."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table("identity", Column("secret", Text, primary_key=True))
