"""With `--store postgres`, each folder that a test or its child processes open as a store stands for a schema.

So a test names its stores as a user would, and needs no second form. The folder itself is never made.
"""

import hashlib
import os
from pathlib import Path

URL, LIST = "TESTS_POSTGRES_URL", "TESTS_POSTGRES_LIST"
"""Environment variables: the database, and a file that lists the folders that have been opened."""


def install():
    from jiyi import store

    real = store.open_database

    def redirected(location):
        opened = real(location)
        # A path through a file is how tests make a store that cannot be used.
        if opened.folder is None or any(path.is_file() for path in (opened.folder, *opened.folder.parents)):
            return opened
        with Path(os.environ[LIST]).open("ab") as file:
            file.write(os.fsencode(opened.folder) + b"\n")
        return real(f"{os.environ[URL]}?schema={_schema(opened.folder)}")

    store.open_database = redirected
    return redirected


def tables_under(folder):
    """Every table of the stores in or under the folder, as the bytes of its live rows."""
    if URL not in os.environ:
        return {}
    import psycopg

    opened = {Path(os.fsdecode(line)) for line in Path(os.environ[LIST]).read_bytes().splitlines()}
    schemas = [_schema(path) for path in opened if path.is_relative_to(Path(folder).absolute())]
    with psycopg.connect(os.environ[URL]) as connection:
        query = "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname = ANY(%s)"
        tables = [name for (name,) in connection.execute(query, [schemas])]
        return {
            name: b"\n".join(_bytes(value) for row in connection.execute(f"TABLE {name}") for value in row)
            for name in tables
        }


def _schema(folder):
    return "folder_" + hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


def _bytes(value):
    return value if isinstance(value, bytes) else str(value).encode()
