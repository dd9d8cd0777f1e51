"""Facts' days and successors, and the messages that a model reads only when it is asked to."""

from datetime import timedelta, timezone

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Date, Integer, bindparam, column, false, select, table, update

from jiyi.store.columns import Id, Instant, digest_number
from jiyi.text.dates.holding import days_of
from jiyi.text.words import is_diet

revision = "0009"
down_revision = "0008"

_facts = table(
    "facts",
    *(column(name) for name in ("id", "user_id", "kind", "key", "text", "source", "slot")),
    *(column(name, Instant) for name in ("since", "until", "said_at", "used_at")),
    *(column(name, Date) for name in ("starts", "ends")),
)
_messages = table("messages", column("id"), column("utc_offset", Integer))


def upgrade() -> None:
    op.add_column("facts", Column("starts", Date))
    op.add_column("facts", Column("ends", Date))
    op.add_column("facts", Column("replaced_by", Id))
    op.add_column("facts", Column("version", BigInteger, nullable=False, server_default="0"))
    op.add_column("facts", Column("slot", BigInteger, nullable=False, server_default="0"))
    _fill_slots()
    op.create_index("facts_by_slot", "facts", ["user_id", "slot"])
    op.create_index("facts_by_version", "facts", ["user_id", "version"])
    op.add_column("messages", Column("held_back", Boolean, nullable=False, server_default=false()))
    # A model will now read all that is unread. Such a backlog is an import, which must not cost calls unasked.
    op.execute(
        "DELETE FROM reviews WHERE 24 < (SELECT count(*) FROM messages AS m"
        " WHERE m.user_id = reviews.user_id AND m.id > reviews.read_to AND m.role = 'user')"
    )
    _date_current_facts()
    _revive_diets()


def _fill_slots() -> None:
    connection = op.get_bind()
    keys = connection.execute(select(_facts.c.id, _facts.c.key))
    if slots := [{"number": number, "slot": digest_number(key)} for number, key in keys]:
        connection.execute(update(_facts).where(_facts.c.id == bindparam("number")), slots)


def _date_current_facts() -> None:
    f, connection = _facts.c, op.get_bind()
    current = (
        select(f.id, f.kind, f.key, f.text, f.said_at, _messages.c.utc_offset)
        .outerjoin_from(_facts, _messages, _messages.c.id == f.source)
        .where(f.until.is_(None))
    )
    for number, kind, key, text, said_at, offset in connection.execute(current).all():
        starts, ends = days_of(kind, key, text, said_at.astimezone(timezone(timedelta(seconds=offset or 0))).date())
        if starts or ends:
            connection.execute(update(_facts).where(f.id == number).values(starts=starts, ends=ends))


def _revive_diets() -> None:
    """Those that ended just 90 days after they were last said or used, which is to say by silence."""
    f, connection = _facts.c, op.get_bind()
    preferences = select(f.id, f.user_id, f.key, f.text, f.until, f.since, f.said_at, f.used_at)
    rows = connection.execute(preferences.where(f.kind == "preference").order_by(f.until.nulls_last()))
    latest = {(row.user_id, row.key): row for row in rows}
    for number, _, key, text, until, *touches in latest.values():
        if until == max(filter(None, touches)) + timedelta(days=90) and is_diet(key, text):
            connection.execute(update(_facts).where(f.id == number).values(until=None))
