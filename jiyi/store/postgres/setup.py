"""Making the store's schema, or bringing it up to date. Of all the processes that start at once, one does it."""

from sqlalchemy import Connection, inspect

from jiyi.errors import StoreError
from jiyi.store import migrations
from jiyi.store.postgres.connection import COMMITS, OLD_COMMITS, lock_sql

_TEXT_COLUMNS = """
SELECT attrelid::regclass::text, quote_ident(attname) FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
WHERE relnamespace = quote_ident(current_schema())::regnamespace AND relkind = 'r' AND attstattarget IS DISTINCT FROM 0
AND atttypid IN ('text'::regtype, 'bytea'::regtype)
"""


def is_empty(connection: Connection, schema: str) -> bool:
    return not inspect(connection).get_table_names(schema)


def prepare(connection: Connection, schema: str) -> None:
    run = connection.exec_driver_sql
    run("BEGIN ISOLATION LEVEL READ COMMITTED")
    run(f'SET LOCAL search_path = "{schema}"; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0')
    run(lock_sql(f"migrating {schema}"))
    if not inspect(connection).has_table("commits"):
        _create(connection, schema)
    if not migrations.is_current(connection):
        migrations.upgrade(connection)
        # ANALYZE would copy samples of users' text into pg_statistic, where forgetting does not reach.
        for table, column in run(_TEXT_COLUMNS).all():
            run(f"ALTER TABLE {table} ALTER COLUMN {column} SET STATISTICS 0")
    if run("SHOW transaction_read_only").scalar() == "off":
        run(OLD_COMMITS)
    connection.commit()


def _create(connection: Connection, schema: str) -> None:
    run = connection.exec_driver_sql
    if (encoding := run("SHOW server_encoding").scalar()) != "UTF8":
        raise StoreError(f"The store's database is in {encoding}, which cannot hold all text. Make one in UTF8.")
    if not is_empty(connection, schema):
        raise StoreError(f"The schema {schema} holds tables that are not jiyi's. Name another, with ?schema=NAME.")
    if not inspect(connection).has_schema(schema):  # IF NOT EXISTS needs the right to make one even if it is there.
        run(f'CREATE SCHEMA "{schema}"')
    run(COMMITS)
