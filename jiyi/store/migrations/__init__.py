"""Bringing a store up to today's schema. Migrations are only ever appended."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from jiyi import forks
from jiyi.errors import StoreError
from jiyi.text.catalogue import Phrase

REVISION = max(file.name[:4] for file in Path(__file__).with_name("versions").glob("[0-9]*.py"))
"""The newest migration. Knowing it here spares an up-to-date store the import of Alembic."""

_alembic = forks.Lock()
"""Alembic keeps the running migration in module globals."""


def is_current(connection: Connection) -> bool:
    """Whether no migration is missing. A store from a newer version is refused."""
    found = None
    if inspect(connection).has_table("alembic_version"):
        found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if found is not None and found > REVISION:
        raise StoreError(
            Phrase(
                "The store was written by a newer jiyi (format {found}; this one reads up to {revision})."
                " Upgrade jiyi; nothing was changed.",
                found=found,
                revision=REVISION,
            )
        )
    return found == REVISION


def upgrade(connection: Connection) -> None:
    """Run the missing migrations, in a transaction that the caller has begun and that keeps other processes out."""
    with _alembic:
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
        command.upgrade(config, "head")
