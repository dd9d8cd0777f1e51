"""Reading each text once in a piece of work, however many of its steps ask.

A cache for the whole process would keep words after another process has forgotten them. These results go with the work.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

T = TypeVar("T")

Readings = dict[Hashable, Any]

_readings: ContextVar[Readings | None] = ContextVar("readings", default=None)


def once(read: Callable[[str], T]) -> Callable[[str], T]:
    """For a function of the text alone, whose result is never changed. Outside `reading_once` it keeps nothing."""

    @wraps(read)
    def shared(text: str) -> T:
        if (readings := _readings.get()) is None:
            return read(text)
        if (key := (read, text)) not in readings:
            readings[key] = read(text)
        return cast(T, readings[key])

    return shared


@contextmanager
def reading_once(readings: Readings | None = None) -> Iterator[Readings]:
    """A later step of the same work passes in the `readings` that an earlier one was given."""
    token = _readings.set(readings := {} if readings is None else readings)
    try:
        yield readings
    finally:
        _readings.reset(token)
