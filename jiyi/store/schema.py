"""Every table, as it is today. A change here needs a new file in migrations/versions/."""

from sqlalchemy import BigInteger, Boolean, Column, Date, Index, Integer, LargeBinary, MetaData, Table, Text, false

from jiyi.store.columns import Exact, Id, Instant, Json

metadata = MetaData()

# Ids are never reused (AUTOINCREMENT), so an id that a caller or a cache holds cannot come to mean another row.

users = Table(
    "users",
    metadata,
    Column("id", Id, primary_key=True),
    Column("key", Text, nullable=False, unique=True),  # a digest of the name, which outlives it
    Column("name", Exact),  # NULL once forgotten
    Column("guest", Boolean, nullable=False),
    Column("version", BigInteger, nullable=False),  # rises with every write
    Column("epoch", BigInteger, nullable=False),  # rises when stored text is changed or erased
    Column("listed", BigInteger),  # orders the users whose profile was set while they had no session
    Column("space", Boolean, nullable=False, server_default=false()),  # a shared memory, and no person's
    Column("time_zone", Text),  # NULL for that of the settings
    Index("users_by_listing", "listed"),
    sqlite_autoincrement=True,
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("user_id", Id, nullable=False),
    Column("key", Text, nullable=False),
    Column("name", Exact),  # NULL once forgotten
    Column("rounds", Integer, nullable=False),
    Column("last_message", Id, nullable=False),  # orders sessions by activity, whatever the clock does
    Column("summary", Text, nullable=False),
    Column("summarised", Integer, nullable=False),  # the last round that the summary covers
    Column("title", Text),  # the user's, or an import's
    Index("sessions_by_key", "user_id", "key", unique=True),
    Index("sessions_by_activity", "last_message"),
    sqlite_autoincrement=True,
)

messages = Table(
    "messages",
    metadata,
    Column("id", Id, primary_key=True),
    Column("user_id", Id, nullable=False),
    Column("session_id", Id, nullable=False),
    Column("round", Integer, nullable=False),
    Column("role", Text, nullable=False),
    Column("name", Text),
    Column("text", Text, nullable=False),
    Column("at", Instant, nullable=False),
    Column("utc_offset", Integer, nullable=False),  # in seconds
    Column("tool_calls", Json),
    Column("tool_call_id", Text),
    Column("held_back", Boolean, nullable=False, server_default=false()),  # a model reviews it only when asked to
    Column("metadata", Json),
    Index("messages_by_user", "user_id", "id"),
    Index("messages_by_round", "user_id", "session_id", "round"),
    sqlite_autoincrement=True,
)

fingerprints = Table(  # digests of what a session was told. They outlive forgetting, so a resent history adds nothing.
    "fingerprints",
    metadata,
    Column("user_id", Id, primary_key=True),
    Column("session_id", Id, primary_key=True),
    Column("digest", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

facts = Table(
    "facts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("user_id", Id, nullable=False),
    Column("kind", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("value", Json),
    Column("text", Text, nullable=False),
    Column("source", Id),
    Column("since", Instant, nullable=False),
    Column("until", Instant),
    Column("said_at", Instant, nullable=False),  # when it was last said
    Column("used_at", Instant),
    Column("starts", Date),
    Column("ends", Date),
    Column("replaced_by", Id),
    Column("version", BigInteger, nullable=False, server_default="0"),  # the user's, when the row was last written
    Column("slot", BigInteger, nullable=False, server_default="0"),  # the key's digest: a key may be long
    Index("facts_by_user", "user_id", "until"),
    Index("facts_by_slot", "user_id", "slot"),
    Index("facts_by_version", "user_id", "version"),
    sqlite_autoincrement=True,
)

tombstones = Table(  # digests of what has been forgotten
    "graves",  # a name on disk never changes
    metadata,
    Column("user_id", Id, primary_key=True),
    Column("digest", BigInteger, primary_key=True),
    Column("at", Instant, nullable=False),
    sqlite_with_rowid=False,
)

reviews = Table(  # how far a model has read a user's messages for facts
    "reviews",
    metadata,
    Column("user_id", Id, primary_key=True, autoincrement=False),
    Column("read_to", Id, nullable=False),
    Column("paid_to", Id, nullable=False),
    Column("useless", Integer, nullable=False),
    Column("claimed_until", Instant),
)

traces = Table(
    "traces",
    metadata,
    Column("id", Id, primary_key=True),
    Column("user_id", Id, nullable=False),
    Column("session_id", Id, nullable=False),
    Column("message_id", Id, nullable=False),
    Column("at", Instant, nullable=False),
    Column("details", Json, nullable=False),
    Index("traces_by_user", "user_id", "id"),
    sqlite_autoincrement=True,
)

snapshots = Table(  # each profile that user_profile.json has held, as digests
    "snapshots",
    metadata,
    Column("id", Id, primary_key=True),
    Column("user_id", Id, nullable=False),
    Column("stamp", BigInteger, nullable=False),
    Column("digests", Json, nullable=False),
    Index("snapshots_by_user", "user_id", "id"),
    Index("snapshots_by_stamp", "stamp"),
    sqlite_autoincrement=True,
)

files = Table(  # digests of the JSON files
    "files",
    metadata,
    Column("name", Text, primary_key=True),
    Column("found", Text, nullable=False),
    Column("written", Text, nullable=False),
)


analyses = Table(  # a message's words and dates, as search reads them
    "analyses",
    metadata,
    Column("message_id", Id, primary_key=True, autoincrement=False),
    Column("user_id", Id, nullable=False),
    Column("stamp", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

vectors = Table(  # each is a message's or a fact's
    "vectors",
    metadata,
    Column("id", Id, primary_key=True),  # rises in the order of writing, so a cache reads only what is new to it
    Column("user_id", Id, nullable=False),
    Column("message_id", Id),
    Column("fact_id", Id),
    Column("stamp", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index("vectors_by_user", "user_id", "id"),
    Index("vectors_by_message", "message_id", "stamp"),
    Index("vectors_by_fact", "fact_id", "stamp"),
    sqlite_autoincrement=True,
)


exchanges = Table(  # digests of the rounds that clients have been answered
    "exchanges",
    metadata,
    Column("id", Id, primary_key=True),
    Column("user_id", Id, nullable=False),
    Column("session_id", Id, nullable=False),
    Column("round", Integer, nullable=False),
    Column("message_id", Id, nullable=False),
    Column("question", BigInteger, nullable=False),
    Column("answer", BigInteger, nullable=False),
    Column("history", BigInteger, nullable=False),
    Column("trail", Json, nullable=False),
    Column("borrowed", Json, nullable=False),
    Index("exchanges_by_question", "user_id", "question", "history"),
    Index("exchanges_by_reply", "user_id", "answer"),
    sqlite_autoincrement=True,
)


pending_calls = Table(  # tool calls and erasures that wait for a yes
    "pending_calls",
    metadata,
    Column("id", Id, primary_key=True),
    Column("user_id", Id, nullable=False),
    Column("session_id", Id, nullable=False),
    Column("message_id", Id, nullable=False),  # the user's message that led to it
    Column("round", Integer, nullable=False),
    Column("language", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("args", Json, nullable=False),
    Column("exact", Boolean, nullable=False),  # false if masking changed the arguments
    Column("until", Instant, nullable=False),
    Column("started", Boolean, nullable=False),
    Column("result", Text),
    Column("asked", Boolean, nullable=False, server_default=false()),  # the answer that shows it has been stored
    Index("pending_calls_by_session", "user_id", "session_id"),
    sqlite_autoincrement=True,
)


plans = Table(
    "plans",
    metadata,
    Column("id", Id, primary_key=True),
    Column("user_id", Id, nullable=False),
    Column("session_id", Id, nullable=False),
    Column("status", Text, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("made_at", Instant, nullable=False),
    Column("updated_at", Instant, nullable=False),
    Column("body", Json, nullable=False),  # the goal and the steps
    Column("runner", Text),  # a random name for the run that holds it
    Column("lease", Instant),
    Index("plans_by_user", "user_id", "is_open", "updated_at"),
    sqlite_autoincrement=True,
)


receipts = Table(  # digests of what has been imported. They outlive forgetting, so a repeated import adds nothing.
    "receipts",
    metadata,
    Column("user_id", Id, primary_key=True),
    Column("digest", BigInteger, primary_key=True),
    Column("import_id", Id),  # they go when that import is undone
    sqlite_with_rowid=False,
)


imports = Table(  # how far each import is, and what it has brought
    "imports",
    metadata,
    Column("id", Id, primary_key=True),
    Column("user_id", Id, nullable=False),
    Column("name", Text, nullable=False),  # the file's
    Column("at", Instant, nullable=False),
    Column("updated_at", Instant, nullable=False),
    Column("status", Text, nullable=False),
    Column("percent", Integer, nullable=False),
    Column("is_restore", Boolean, nullable=False),
    Column("report", Json, nullable=False),
    Column("error", Json),  # in each language
    Column("brought", Json, nullable=False),
    Index("imports_by_user", "user_id", "id"),
    sqlite_autoincrement=True,
)


keys = Table(  # the server's
    "keys",
    metadata,
    Column("id", Id, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("user_name", Exact, nullable=False),
    Column("label", Exact, nullable=False),
    Column("made_at", Instant, nullable=False),
    Column("spaces", Text),  # its grants, as JSON in ASCII, which keeps any id exact
    sqlite_autoincrement=True,
)


session_queue = Table(  # the turns that wait or run in each session
    "tickets",  # a name on disk never changes
    metadata,
    Column("id", Id, primary_key=True),
    Column("line", Text, nullable=False),  # a digest of the user and the session
    Column("expires", Instant, nullable=False),  # so that a killed process does not hold up the queue
    Index("tickets_by_line", "line", "id"),
    sqlite_autoincrement=True,
)


identity = Table(  # one row, which is made when Redis is first used
    "identity",
    metadata,
    Column("secret", Text, primary_key=True),
)
