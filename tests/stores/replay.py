"""New stores are made by the SQL that the migrations ran for the first one.

Nearly every test makes a store, and Alembic would spend longer on it than most tests take.
"""

from sqlalchemy import event, inspect

from jiyi.store.migrations import upgrade as migrate

_recorded = {}


def upgrade(connection):
    """Stands in for `migrations.upgrade`. A store of an older version is really migrated."""
    if inspect(connection).has_table("alembic_version"):
        migrate(connection)
    elif statements := _recorded.get(connection.dialect.name):
        for statement, values in statements:
            connection.exec_driver_sql(statement, values)
    else:
        _recorded[connection.dialect.name] = _changes_made(connection)


def _changes_made(connection):
    statements = []

    def record(statement, parameters, **_):
        if not statement.lstrip().startswith(("SELECT", "PRAGMA")):
            statements.append((statement, parameters))

    event.listen(connection, "after_cursor_execute", record, named=True)
    migrate(connection)
    event.remove(connection, "after_cursor_execute", record)
    return statements
