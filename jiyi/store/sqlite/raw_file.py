"""Reaching the database's file directly, to zero the bytes that belong to no row.

`secure_delete` zeroes a row where it lies. But when SQLite moves rows between pages it leaves copies in the space that
they have left, and those outlive the row. Looking only there, a live row with the same words is never taken for one.

Closing any descriptor of a file drops every POSIX lock that the process holds on it, and other processes would then
take the database for unused. So the file is opened once, and stays open for as long as any connection may need a lock.
"""

import os
import sqlite3
import struct
import threading
from collections.abc import Iterator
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


# The bytes of an SQLite file that belong to no row: https://www.sqlite.org/fileformat.html

Span = tuple[int, int]

_HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By the first byte of a B-tree page: an index's and a table's inner pages, then their leaves."""
_MOST_PAGES = 2 << 24
"""Other pages start with a page's number. From here on, its first byte could be one of those."""
_LOCK_BYTE = 1 << 30
"""The page here is never used, and Windows refuses to read it."""
_CHUNK = 1 << 19
_LOG_HEADER, _FRAME_HEADER = 32, 24
_PAGE_HEADER, _TWO_SHORTS, _TWO_NUMBERS = struct.Struct(">xHHH"), struct.Struct(">HH"), struct.Struct(">II")


class PageFile:
    """Pages count from 1. The first holds only the schema, and is left alone."""

    def __init__(self, file: FileIO) -> None:
        self._file = file
        header = self._read(0, 100)
        size = int.from_bytes(header[16:18])
        self._size = 1 << 16 if size == 1 else size
        self._zeros = memoryview(bytes(self._size))
        has_log, reserves_bytes, auto_vacuums = header[18] == 2, header[20], any(header[52:56])
        self.is_plain = has_log and not (reserves_bytes or auto_vacuums) and self._length() < _MOST_PAGES * self._size
        """Whether it is laid out as jiyi makes it, and under 137 GB. Only then may the methods below be used."""

    def survey(self) -> tuple[set[int], set[int]]:
        """The pages that seem to hold leftovers, and those that are all zeros. Others may be writing meanwhile."""
        suspect, blank = set(), set()
        for chunk in range(0, self._length(), _CHUNK):
            start = chunk + self._size if chunk in (0, _LOCK_BYTE) else chunk
            data = self._read(start, chunk + _CHUNK - start)
            for number, at in enumerate(range(0, len(data) - self._size + 1, self._size), start // self._size + 1):
                if self._has_leftovers(data, at):
                    suspect.add(number)
                elif data.startswith(self._zeros, at):
                    blank.add(number)
        return suspect, blank

    def suspects_in(self, log: Path) -> set[int]:
        """The pages of which the write-ahead log has a version with leftovers."""
        data, step = log.read_bytes(), _FRAME_HEADER + self._size
        frames = range(_LOG_HEADER, len(data) - step + 1, step)
        return {int.from_bytes(data[at : at + 4]) for at in frames if self._has_leftovers(data, at + _FRAME_HEADER)}

    def free_pages(self) -> dict[int, int]:
        """Each page of the free list, with how many of its first bytes are in use: those that list other pages."""
        free: dict[int, int] = {}
        trunk, total = _TWO_NUMBERS.unpack(self._read(32, 8))
        while trunk:
            page = self._page(trunk)
            if trunk in free or len(page) < self._size or 8 + 4 * int.from_bytes(page[4:8]) > self._size:
                raise _damaged()
            following, count = _TWO_NUMBERS.unpack_from(page)
            free |= dict.fromkeys(struct.unpack_from(f">{count}I", page, 8), 0)
            free[trunk], trunk = 8 + 4 * count, following
        if len(free) != total or min(free, default=2) < 2:
            raise _damaged()
        return free

    def wipe(self, number: int, free: dict[int, int]) -> None:
        """Zero a page's unused bytes. The file must be up to date with its log, and nobody else may write."""
        page = self._page(number)
        if len(page) < self._size:  # It was in a transaction that was rolled back.
            return
        if number in free:
            spans = [(free[number], self._size)]
        else:
            spans = self._checked_spans(page) if page[0] in _HEADER_SIZES else []
        for start, end in spans:
            if not page.startswith(self._zeros[: end - start], start):
                self._file.seek((number - 1) * self._size + start)
                if self._file.write(self._zeros[: end - start]) != end - start:
                    raise OSError("the disk cut a write short")

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def _has_leftovers(self, data: bytes, at: int) -> bool:
        if data[at] in _HEADER_SIZES:
            for start, end in self._spans(data, at):
                if not start <= end <= self._size or not data.startswith(self._zeros[: end - start], at + start):
                    return True
        return False

    def _spans(self, data: bytes, at: int) -> Iterator[Span]:
        """The gap between a B-tree page's pointers and its cells, then its free blocks. Damage gives a bad span."""
        block, cells, end = _PAGE_HEADER.unpack_from(data, at)
        end = end or 1 << 16
        yield _HEADER_SIZES[data[at]] + 2 * cells, end
        while block:
            if not end <= block <= self._size - 4:
                yield 1, 0
                return
            following, length = _TWO_SHORTS.unpack_from(data, at + block)
            yield block + 4, block + length
            block, end = following, block + max(length, 4)

    def _checked_spans(self, page: bytes) -> list[Span]:
        """A damaged page must not be made worse, so no cell may start within a span."""
        spans = list(self._spans(page, 0))
        if not all(start <= end <= self._size for start, end in spans):
            raise _damaged()
        cells = struct.unpack(f">{_PAGE_HEADER.unpack_from(page)[1]}H", page[_HEADER_SIZES[page[0]] : spans[0][0]])
        if min(cells, default=self._size) < spans[0][1]:
            raise _damaged()
        if any(start <= cell < end for start, end in spans[1:] for cell in cells):
            raise _damaged()
        return spans

    def _page(self, number: int) -> bytes:
        return self._read((number - 1) * self._size, self._size)

    def _read(self, start: int, length: int) -> bytes:
        self._file.seek(start)
        return self._file.read(length)

    def _length(self) -> int:
        return os.fstat(self._file.fileno()).st_size


def _damaged() -> sqlite3.DatabaseError:
    error = sqlite3.DatabaseError("a page is malformed")
    error.sqlite_errorname = "SQLITE_CORRUPT"
    return error
