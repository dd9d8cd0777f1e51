"""Telling whether the run that holds a plan is still alive.

A run keeps a file locked, and the system lets go of it the moment the process dies. Where that file cannot be seen, as
from another machine, a lease in the store decides.
"""

import uuid
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from jiyi.store import Database
from jiyi.store.plans import PlanRow

LEASE = timedelta(seconds=30)

_PROBE_SECONDS = 0.05
"""Someone else who is only looking holds the lock for less than this."""


class Runner:
    def __init__(self, database: Database) -> None:
        self.name = uuid.uuid4().hex
        self._database = database
        self._lock = _lock(database, self.name)
        self.is_seen_by_all = False
        """Whether everyone who can reach the store can see the lock."""
        with suppress(OSError):  # The lease is left.
            _folder(database).mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire()
            # A lock's own file may be removed by whoever held it last, so another one says that the run was here.
            (_folder(database) / self.name).touch(0o600)
            self.is_seen_by_all = database.folder is not None

    def close(self) -> None:
        with suppress(OSError):
            (_folder(self._database) / self.name).unlink()
        self._lock.release()
        clear(self._database, self.name)


def is_held(database: Database, row: PlanRow, now: datetime) -> bool:
    if row.runner is None or row.lease is None:
        return False
    mark = _folder(database) / row.runner
    try:
        if mark.exists():
            with _lock(database, row.runner):
                pass
            if not mark.exists():  # The run has just ended, and the look has made its lock's file anew.
                clear(database, row.runner)
            return False
    except Timeout:
        return True
    except OSError:
        pass
    return now < row.lease


def clear(database: Database, runner: str) -> None:
    for name in (runner, f"{runner}.lock"):
        with suppress(OSError):
            (_folder(database) / name).unlink()


def _lock(database: Database, runner: str) -> FileLock:
    path = _folder(database) / f"{runner}.lock"
    return FileLock(path, timeout=_PROBE_SECONDS, poll_interval=0.005, mode=0o600, thread_local=False)


def _folder(database: Database) -> Path:
    return (database.folder or user_cache_path("jiyi")) / "running"
