"""What a store's URL may say, and that its password is shown nowhere."""

import sys
import traceback
from pathlib import Path

import pytest

from jiyi import JiyiError, Memory
from jiyi.store.postgres.address import read_address

pytest.importorskip("psycopg")


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", " PostgreSQL", "postgresql+asyncpg"])
def test_each_usual_spelling_is_read_and_its_name_has_no_password(scheme):
    address = read_address(f"{scheme}://ada:s3c%40ret@127.0.0.1:1/app?sslmode=require&schema=mine&pool_size=3\n")
    assert (address.name, address.pool_size) == ("postgresql://ada@127.0.0.1:1/app?schema=mine", 3)
    assert (address.parameters["password"], address.parameters["sslmode"]) == ("s3c@ret", "require")
    assert "s3c" not in repr(address)


MISTYPED = [
    "postgresql://ada:x@s3cret@127.0.0.1/app",
    "postgresql://ada:x/s3cret@127.0.0.1/app",
    "postgresql://ada:x?s3cret@127.0.0.1/app",
    "postgresql://ada:s3cret%zz@127.0.0.1/app",
    "postgresql://ada:s3cret%ff@127.0.0.1/app",
    "postgresql://ada:s3cret/app",
    "postgresql://ada:s3cret@[::1/app",
    "postgresql://127.0.0.1/app?password=x&s3cret",
    "postgresql://127.0.0.1/app&password=s3cret",
    "postgresql://ada:s3cret@127.0.0.1/app?schema=a;b",
    "postgresql://ada:s3cret@127.0.0.1/app?pool_size=0",
    "postgresql://ada:s3cret@127.0.0.1/app\0",
    "mysql://ada:s3cret@127.0.0.1/app",
    "host=127.0.0.1 password=s3cret",
    Path("postgresql://ada:s3cret@127.0.0.1/app"),
]


@pytest.mark.parametrize("url", MISTYPED, ids=repr)
def test_a_mistyped_url_is_refused_without_being_quoted_or_made_a_folder(url, tmp_path):
    with pytest.raises(JiyiError, match="postgresql://") as caught:
        Memory(url)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))
    assert list(tmp_path.iterdir()) == []


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(JiyiError, match=r'pip install "jiyi\[postgres\]"'):
        Memory("postgresql://127.0.0.1/app")
