"""One of the two files on disk, and its copies. Whoever changes them holds the folder's lock."""

import hashlib
import json
import os
import time
from itertools import count
from pathlib import Path
from typing import Any

from jiyi.text.decoding import MAX_BYTES

Signature = tuple[int, int, int] | None

_CLOCK_TICK = 20_000_000
"""Nanoseconds within which a file system may give two writes the same time."""


class JsonFile:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name

    def signature(self) -> Signature:
        """What changes when the file does. None if there is no file."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def read(self) -> bytes:
        """Empty if there is no file. Of an oversized one, enough to refuse it."""
        try:
            with self.path.open("rb") as file:
                return file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES) + 1)
        except FileNotFoundError:
            return b""

    def back_up(self, data: bytes) -> None:
        """Keep the first original, and no later one."""
        if not (backup := self.path.with_name(f"{self.name}.bak")).exists():
            write_atomically(backup, data)

    def set_aside(self) -> Path:
        names = (f"{self.name}.broken" if number == 1 else f"{self.name}.{number}.broken" for number in count(1))
        broken = self.path.rename(next(path for path in map(self.path.with_name, names) if not path.exists()))
        broken.chmod(0o600)
        return broken

    def copies(self) -> list[Path]:
        return [path for kind in ("bak", "broken") for path in self.path.parent.glob(f"{self.name}*.{kind}")]

    def remove_leftovers(self) -> None:
        """Remove what a process that was killed while writing has left."""
        for path in (_temporary(self.path.resolve()), *self.path.parent.glob(f"{self.name}*.jiyi-tmp")):
            path.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    put_in_place(prepare(path, data), path)


def prepare(path: Path, data: bytes) -> Path:
    """Write the next content of a file beside it."""
    temporary = _temporary(path.resolve())
    try:
        with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        earlier = time.time_ns() - _CLOCK_TICK  # so that an edit of the same length, made at once, still shows
        os.utime(temporary, ns=(earlier, earlier))
    except OSError:
        temporary.unlink(missing_ok=True)
        raise
    return temporary


def put_in_place(temporary: Path, path: Path) -> None:
    for patience in (0.01, 0.05, 0.2, 0):
        try:
            temporary.replace(path.resolve())
            return
        except PermissionError:  # Windows refuses while another program has the file open.
            if not patience:
                temporary.unlink(missing_ok=True)
                raise
            time.sleep(patience)


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def encoded(data: Any) -> bytes:
    return json.dumps(data, ensure_ascii=False, indent=2).encode("utf-8", "backslashreplace")


def _temporary(path: Path) -> Path:
    return path.with_name(f"{path.name}.jiyi-tmp")
