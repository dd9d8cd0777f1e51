"""Users, sessions, messages, facts, traces, and what is known of the JSON files."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text

from jiyi.store.columns import Id

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "users",
        Column("id", Id, primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        Column("name", Text),
        Column("guest", Boolean, nullable=False),
        Column("version", BigInteger, nullable=False),
        Column("epoch", BigInteger, nullable=False),
        Column("listed", BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_index("users_by_listing", "users", ["listed"])
    op.create_table(
        "sessions",
        Column("id", Id, primary_key=True),
        Column("user_id", Id, nullable=False),
        Column("key", Text, nullable=False),
        Column("name", Text),
        Column("rounds", Integer, nullable=False),
        Column("last_message", Id, nullable=False),
        Column("summary", Text, nullable=False),
        Column("summarised", Integer, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("sessions_by_key", "sessions", ["user_id", "key"], unique=True)
    op.create_index("sessions_by_activity", "sessions", ["last_message"])
    op.create_table(
        "messages",
        Column("id", Id, primary_key=True),
        Column("user_id", Id, nullable=False),
        Column("session_id", Id, nullable=False),
        Column("round", Integer, nullable=False),
        Column("role", Text, nullable=False),
        Column("name", Text),
        Column("text", Text, nullable=False),
        Column("at", BigInteger, nullable=False),
        Column("utc_offset", Integer, nullable=False),
        Column("tool_calls", Text),
        Column("tool_call_id", Text),
        sqlite_autoincrement=True,
    )
    op.create_index("messages_by_user", "messages", ["user_id", "id"])
    op.create_index("messages_by_round", "messages", ["user_id", "session_id", "round"])
    op.create_table(
        "fingerprints",
        Column("user_id", Id, primary_key=True),
        Column("session_id", Id, primary_key=True),
        Column("digest", BigInteger, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "facts",
        Column("id", Id, primary_key=True),
        Column("user_id", Id, nullable=False),
        Column("kind", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("value", Text),
        Column("text", Text, nullable=False),
        Column("source", Id),
        Column("since", BigInteger, nullable=False),
        Column("until", BigInteger),
        Column("said_at", BigInteger, nullable=False),
        Column("used_at", BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_index("facts_by_user", "facts", ["user_id", "until"])
    op.create_table(
        "graves",
        Column("user_id", Id, primary_key=True),
        Column("digest", BigInteger, primary_key=True),
        Column("at", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "reviews",
        Column("user_id", Id, primary_key=True, autoincrement=False),
        Column("read_to", Id, nullable=False),
        Column("paid_to", Id, nullable=False),
        Column("useless", Integer, nullable=False),
        Column("claimed_until", BigInteger),
    )
    op.create_table(
        "traces",
        Column("id", Id, primary_key=True),
        Column("user_id", Id, nullable=False),
        Column("session_id", Id, nullable=False),
        Column("message_id", Id, nullable=False),
        Column("at", BigInteger, nullable=False),
        Column("details", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("traces_by_user", "traces", ["user_id", "id"])
    op.create_table(
        "snapshots",
        Column("id", Id, primary_key=True),
        Column("user_id", Id, nullable=False),
        Column("stamp", BigInteger, nullable=False),
        Column("digests", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("snapshots_by_user", "snapshots", ["user_id", "id"])
    op.create_index("snapshots_by_stamp", "snapshots", ["stamp"])
    op.create_table(
        "files",
        Column("name", Text, primary_key=True),
        Column("found", Text, nullable=False),
        Column("written", Text, nullable=False),
    )
