"""What a forked child must not share with its parent.

A fork copies locks but not the threads that hold them, and it copies open connections, on which two processes would
then read each other's replies. Work that a fork must wait for is in `store/fork_gate.py`.
"""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_renewals: weakref.WeakKeyDictionary[Any, Callable[[Any], object]] = weakref.WeakKeyDictionary()


def renewed_in_child(holder: T, renew: Callable[[T], object]) -> None:
    """Have each forked child call `renew(holder)` before anything else, for as long as the holder lives."""
    _renewals[holder] = renew


def leave_to_parent(*inherited: object) -> None:
    """Never finalise these, not even at exit: that would close the parent's streams and stop its subprocesses."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))


class Lock:
    """A lock that is free in a forked child, whichever thread of the parent held it."""

    def __init__(self) -> None:
        self._renew()
        renewed_in_child(self, Lock._renew)

    def _renew(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


class cached_property(Generic[T]):
    """As Python 3.12 has it. That of 3.11 holds one lock for all instances, which a forked child may find taken."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


def unshared(client: T) -> T:
    """Have each forked child open connections of its own through an httpx client, or an SDK's client around one.

    httpx has no public way to do that, and a caller's client cannot be built anew with its proxies and certificates.
    So its pools are emptied in place. Any other object is left alone.
    """
    inner: Any = client
    for _ in range(2):  # OpenAI's resources hold the SDK's client, which holds httpx's.
        inner = getattr(inner, "_client", inner)
    for transport in (getattr(inner, "_transport", None), *getattr(inner, "_mounts", {}).values()):
        if (pool := getattr(transport, "_pool", None)) is not None:
            renewed_in_child(pool, _empty)
    return client


def _empty(pool: Any) -> None:
    """httpcore's pool can be emptied only through its private attributes: `close` would end the parent's streams."""
    leave_to_parent(pool._connections, pool._requests)  # noqa: SLF001
    pool._connections, pool._requests = [], []  # noqa: SLF001
    pool._optional_thread_lock = type(pool._optional_thread_lock)()  # noqa: SLF001


def _in_child() -> None:
    for holder, renew in list(_renewals.items()):
        renew(holder)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
