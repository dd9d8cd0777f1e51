"""Spaces and the keys that reach them, a message's metadata, and a user's time zone."""

from alembic import op
from sqlalchemy import Boolean, Column, Text, false

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("users", Column("space", Boolean, nullable=False, server_default=false()))
    op.add_column("users", Column("time_zone", Text))
    op.add_column("messages", Column("metadata", Text))
    op.add_column("keys", Column("spaces", Text))
