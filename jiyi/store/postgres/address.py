"""Reading a `postgresql://` URL. No refusal quotes it, since a password may be anywhere in one that is mistyped."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from jiyi.errors import InputError
from jiyi.text.catalogue import Phrase

_FORM = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
_SCHEME = re.compile(r"\s*postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)  # SQLAlchemy's URLs name a driver.
_SCHEMA = re.compile("(?!pg_)[a-z_][a-z0-9_]{0,62}")
_OURS = {"schema": "jiyi", "pool_size": "10"}
_DEFAULTS = {
    "connect_timeout": "5",
    "fallback_application_name": "jiyi",
    "keepalives_idle": "30",  # so that a firewall does not drop a connection that waits in the pool
}


@dataclass(frozen=True, slots=True)
class Address:
    name: str
    schema: str
    """The tables have a schema to themselves, since an app's database is likely to have its own `users`."""
    pool_size: int
    parameters: dict[str, str] = field(repr=False)


def check_scheme(url: str) -> None:
    if not _SCHEME.match(url):
        raise InputError(
            Phrase("The store must be the path of a folder, or a URL of the form {form}, given as text.", form=_FORM)
        )


def read_address(url: str) -> Address:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    rest = _SCHEME.sub("", url, 1).strip()
    if re.search("[@/?]", rest.rpartition("@")[0]):  # libpq would take part of the password for the host, and show it.
        raise _refusal(Phrase("in a name or a password, write @ as %40, / as %2F and ? as %3F"))
    place, _, query = rest.partition("?")
    if "=" in place.rpartition("@")[2]:  # `&password=` would be shown as part of the database's name.
        raise _refusal(Phrase("its parameters must follow a ?"))
    ours, theirs = dict(_OURS), []
    for pair in filter(None, query.split("&")):
        key, _, value = pair.partition("=")
        if key in ours:
            ours[key] = unquote(value)
        else:
            theirs.append(pair)
    try:
        given = {key: str(value) for key, value in conninfo_to_dict(f"postgresql://{place}?{'&'.join(theirs)}").items()}
    except (ProgrammingError, UnicodeError):
        given = None
    if given is None:  # Raised out here, so that it is not chained to an error that quotes the URL.
        raise _refusal(Phrase("check the names of its parameters, and write % as %25, & as %26 and a space as %20"))
    if not re.fullmatch("[0-9,]*", given.get("port", "")):
        raise _refusal(Phrase("its port must be a number"))
    if not _SCHEMA.fullmatch(ours["schema"]):
        raise _refusal(Phrase("schema must be a name of small letters, digits and _"))
    if not re.fullmatch("[1-9][0-9]{0,3}", ours["pool_size"]):
        raise _refusal(Phrase("pool_size must be a whole number from 1 to 9999"))
    user, port = (form.format(given[key]) if key in given else "" for key, form in (("user", "{}@"), ("port", ":{}")))
    name = f"postgresql://{user}{given.get('host', '')}{port}/{given.get('dbname', '')}"
    name += "" if ours["schema"] == _OURS["schema"] else f"?schema={ours['schema']}"
    return Address(name, ours["schema"], int(ours["pool_size"]), _DEFAULTS | given | {"client_encoding": "UTF8"})


def _refusal(advice: str) -> InputError:
    return InputError(
        Phrase("The store's URL cannot be read: {advice}. Its form is {form}.", advice=advice, form=_FORM)
    )
