"""Connections that can also reach the database's file directly.

Closing any descriptor of a file drops every POSIX lock that the process holds on it, and other processes would then
take the database for unused. So the file is opened once, and stays open for as long as any connection may need a lock.
"""

import os
import sqlite3
import threading
from io import FileIO
from pathlib import Path
from typing import Any
from weakref import WeakSet

from jiyi.forks import renewed_in_child


class _Opened:
    def __init__(self) -> None:
        self.files: dict[tuple[int, int], FileIO] = {}
        self._renew()
        renewed_in_child(self, _Opened._renew)

    def _renew(self) -> None:
        """A child holds no lock yet, and must not move its parent's position in a file."""
        for file in self.files.values():
            file.close()
        self.files = {}
        self.lock = threading.RLock()
        self.connections: WeakSet[Connection] = WeakSet()

    def close_unused(self) -> None:
        in_use = {connection.identity for connection in self.connections}
        for identity in self.files.keys() - in_use:
            # SQLite removes the log with the last connection, which may be one that the program has made itself.
            if not os.path.exists(f"{self.files[identity].name}-wal"):  # noqa: PTH110  (Path.exists may raise)
                self.files.pop(identity).close()


_opened = _Opened()


class Connection(sqlite3.Connection):
    def __init__(self, path: str | Path, *args: Any, **kwargs: Any) -> None:
        super().__init__(path, *args, **kwargs)
        self.path = Path(path).resolve()  # The log lies beside the file itself, not beside a link to it.
        status = self.path.stat()
        self.identity = status.st_dev, status.st_ino
        with _opened.lock:
            _opened.connections.add(self)
        self.execute("PRAGMA secure_delete = ON")

    def file(self) -> FileIO:
        """It is shared, so do not close it."""
        with _opened.lock:
            if self.identity not in _opened.files:
                _opened.files[self.identity] = FileIO(self.path, "r+")
            return _opened.files[self.identity]

    def close(self) -> None:
        super().close()
        with _opened.lock:
            _opened.connections.discard(self)
            _opened.close_unused()
