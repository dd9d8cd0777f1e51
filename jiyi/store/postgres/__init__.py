"""The store on PostgreSQL, which many processes and machines share."""

from jiyi.errors import InputError
from jiyi.store.database import Database
from jiyi.store.postgres.address import check_scheme


def open_postgres(url: str) -> Database:
    check_scheme(url)
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise InputError('A PostgreSQL store needs the postgres extra: pip install "jiyi[postgres]"') from None
    from jiyi.store.postgres.database import Postgres

    return Postgres(url)
