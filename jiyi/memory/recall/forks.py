"""A fork copies locks, but not the threads that hold them."""

import os
import weakref
from typing import Protocol


class Renewable(Protocol):
    def renew(self) -> None:
        """Make new locks, and drop whatever another thread may have left half done."""


_holders: weakref.WeakSet[Renewable] = weakref.WeakSet()


def renewed_in_child(holder: Renewable) -> None:
    _holders.add(holder)


def _in_child() -> None:
    for holder in _holders:
        holder.renew()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
