"""Whether the user has been shown a call that waits for their yes."""

from alembic import op
from sqlalchemy import Boolean, Column, false

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("pending_calls", Column("asked", Boolean, nullable=False, server_default=false()))
    op.execute(
        "UPDATE pending_calls SET asked = EXISTS (SELECT 1 FROM messages AS m WHERE m.user_id = pending_calls.user_id"
        " AND m.session_id = pending_calls.session_id AND m.round = pending_calls.round AND m.role = 'assistant'"
        " AND replace(m.text, pending_calls.name || '(', '') <> m.text)"
    )
