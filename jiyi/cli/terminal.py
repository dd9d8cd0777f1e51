"""Printing. Results go to stdout and all else to stderr, and no text that passes here can steer the terminal."""

import errno
import io
import json
import logging
import os
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from typing import Any, TextIO

from jiyi.errors import JiyiError

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control codes but tab and newline, the marks that reorder a line, and lone surrogates."""


def plain(text: str) -> str:
    """Spell out each control code. It goes by single characters, so a sequence may be split across calls."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r", ""))


def one_line(text: str, limit: int = 300) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def as_call(name: str, arguments: dict[str, Any]) -> str:
    listed = ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in arguments.items())
    return one_line(f"{name}({listed})")


def say(text: str = "", end: str = "\n") -> None:
    _write(sys.stdout, plain(text) + end)


def say_json(data: object) -> None:
    """The data exactly, with JSON's own escapes for what `say` would change. It takes dataclasses and times."""
    text = json.dumps(data, ensure_ascii=not _encoding().startswith("utf"), indent=2, default=_as_json)
    say(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def note(text: str) -> None:
    """A dim line on stderr."""
    _aside(text, "dim")


def complain(error: JiyiError) -> None:
    _aside(f"jiyi: {error}", "red")


def can_show(text: str) -> bool:
    return text.encode(_encoding(), "ignore").decode(_encoding()) == text


@contextmanager
def prepared() -> Iterator[None]:
    """Within this, a character that the console lacks is written as its escape, and a logged warning is a note."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    logging.captureWarnings(True)
    logging.root.addHandler(_warnings)
    try:
        yield
    finally:
        logging.root.removeHandler(_warnings)
        logging.captureWarnings(False)


@contextmanager
def warnings_held() -> Iterator[None]:
    """Keep other threads' warnings until the block ends, so that none lands in a line that is being written."""
    _warnings.holding = True
    try:
        yield
    finally:
        _warnings.holding = False
        _warnings.flush()


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.holding = False
        self._lines: deque[str] = deque(maxlen=100)

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.append(record.getMessage())
        if not self.holding:
            self.flush()

    def flush(self) -> None:
        self.acquire()
        try:
            while self._lines:
                note(self._lines.popleft())
        finally:
            self.release()


_warnings = _Warnings()


def _aside(text: str, style: str) -> None:
    line = plain(one_line(text, 1000))
    if sys.stderr and sys.stderr.isatty():
        from rich.console import Console

        Console(stderr=True).out(line, style=style, highlight=False)
    else:
        _write(sys.stderr, line + "\n")


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # Python would try the unwritten text again at exit, and report that.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is sys.stderr:
            return
        if error.errno in (errno.EPIPE, errno.EINVAL):  # The reader has left; Windows calls that EINVAL.
            sys.exit(1)
        raise JiyiError(f"The output cannot be written: {error.strerror}.") from None


def _encoding() -> str:
    return (getattr(sys.stdout, "encoding", None) or "utf-8").lower()


def _as_json(value: Any) -> object:
    return value.isoformat() if isinstance(value, datetime) else asdict(value)
