"""Async forms of methods that wait for the store."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

S = TypeVar("S")
P = ParamSpec("P")
T = TypeVar("T")


def async_form(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """The method with the same arguments, run in a thread. One that has begun goes on if its task is cancelled."""

    @wraps(method)
    async def awaitable(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        own: Callable[P, T] = getattr(self, method.__name__)  # A subclass may override it.
        return await asyncio.to_thread(own, *args, **kwargs)

    return awaitable
