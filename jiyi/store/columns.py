"""Column types and ids that mean the same on every database."""

import hashlib
import json
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import BigInteger, Dialect, Integer, Text, TypeDecorator

from jiyi.text import clean

Id = BigInteger().with_variant(Integer, "sqlite")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_NEEDS_ESCAPE = re.compile("[\0\x1b\ud800-\udfff]")
_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
_PUBLIC_ID = re.compile("([a-z])([1-9][0-9]{0,17})")
_ESCAPED = re.compile("\x1b(....)")


class Instant(TypeDecorator[datetime]):
    """An aware time, as microseconds since 1970."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _MICROSECOND

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _EPOCH + value * _MICROSECOND


class Exact(TypeDecorator[str]):
    """Any Python string. NULs and lone surrogates are escaped, not cleaned, because ids are compared exactly."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _NEEDS_ESCAPE.sub(lambda match: f"\x1b{ord(match[0]):04x}", value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value)


class Json(TypeDecorator[Any]):
    """JSON as readable text."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else clean(_to_json(value))

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


def digest(text: str) -> str:
    """A key of fixed length for a name of any length."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]


def digest_number(text: str) -> int:
    """The same as a number that fits a BIGINT column. Stores hold these, so it can never change."""
    return int(digest(text)[:15], 16)


def row_number(public_id: str, prefix: str) -> int:
    """The row behind an id such as `m12`, or 0, which no row has, if it is not an id of that kind."""
    match = _PUBLIC_ID.fullmatch(public_id)
    return int(match[2]) if match and match[1] == prefix else 0
