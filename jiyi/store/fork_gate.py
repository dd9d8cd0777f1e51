"""Making a fork wait for work that a child could neither finish nor undo.

A thread that is inside SQLite, onnxruntime or an import holds locks that Python cannot renew. So such work goes through
a gate, and a fork shuts the gate and waits until nobody is inside.
"""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

# Its hook stops every thread that takes or frees a file lock, so ours must run first. The last one registered does.
import filelock  # noqa: F401

T = TypeVar("T")

LONGEST_WAIT = 30.0
"""Seconds, after which the fork goes ahead."""
_SHUT_SECONDS, _OPEN_SECONDS = 0.25, 0.05


class _Gate:
    def __init__(self) -> None:
        self.cut_short: set[Hashable] = set()
        self.preparations: WeakKeyDictionary[Any, Callable[[Any], object]] = WeakKeyDictionary()
        self._renew()

    def _renew(self) -> None:
        self.changed = threading.Condition()
        self.inside: dict[object, tuple[int, Hashable]] = {}
        """The thread and the subject of each piece of work. A generator may end in another thread than it began in."""
        self.is_shut = False
        self._forking = threading.RLock()

    def threads(self) -> set[int]:
        return {thread for thread, _ in list(self.inside.values())}

    def before_fork(self) -> None:
        self._forking.acquire()
        self.changed.acquire()
        me, deadline = threading.get_ident(), time.monotonic() + LONGEST_WAIT
        while time.monotonic() < deadline:
            self.is_shut = True
            if self.changed.wait_for(lambda: self.threads() <= {me}, _SHUT_SECONDS):
                break
            # Long work must not hold up all others meanwhile, and it may be waiting for one of them.
            self.is_shut = False
            self.changed.notify_all()
            self.changed.wait_for(lambda: False, _OPEN_SECONDS)
        for holder, prepare in list(self.preparations.items()):
            prepare(holder)

    def in_parent(self) -> None:
        self.is_shut = False
        self.changed.notify_all()
        self.changed.release()
        self._forking.release()

    def in_child(self) -> None:
        self.cut_short |= {subject for _, subject in self.inside.values()}
        self._renew()


_gate = _Gate()


@contextmanager
def no_fork(subject: Hashable = None) -> Iterator[None]:
    """Any number of threads may be inside, and each any number of times."""
    me, token = threading.get_ident(), object()
    with _gate.changed:
        while _gate.is_shut and me not in _gate.threads():
            _gate.changed.wait()
        _gate.inside[token] = me, subject
    try:
        yield
    finally:
        with _gate.changed:
            _gate.inside.pop(token, None)
            if _gate.is_shut:
                _gate.changed.notify_all()


def was_cut_short(subject: Hashable) -> bool:
    """Whether this process was forked in the middle of work on it: by the working thread, or after the longest wait."""
    return subject in _gate.cut_short


def before_fork(holder: T, prepare: Callable[[T], object]) -> None:
    """Have `prepare(holder)` called before each fork, once the gate is shut, for as long as the holder lives."""
    with _gate.changed:
        _gate.preparations[holder] = prepare


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_gate.before_fork, after_in_parent=_gate.in_parent, after_in_child=_gate.in_child)
