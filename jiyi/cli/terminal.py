"""Printing. Results go to stdout and all else to stderr, and no text that passes here can steer the terminal."""

import io
import json
import logging
import shutil
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from typing import Any

from jiyi.errors import JiyiError
from jiyi.printing import CONTROL, encoding, localized, one_line, plain, say, write
from jiyi.text.catalogue import Phrase

__all__ = [
    "as_call",
    "complain",
    "note",
    "one_line",
    "plain",
    "prepared",
    "say",
    "say_json",
    "say_table",
    "warnings_held",
]

_UNWRAPPED = 10_000


def as_call(name: str, arguments: dict[str, Any]) -> str:
    listed = ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in arguments.items())
    return one_line(f"{name}({listed})")


def say_json(data: object) -> None:
    """The data exactly, with JSON's own escapes for what `say` would change. It takes dataclasses and times."""
    text = json.dumps(data, ensure_ascii=not encoding().startswith("utf"), indent=2, default=_as_json)
    say(CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def note(text: str) -> None:
    """A dim line on stderr."""
    _aside(localized(text), "dim")


def complain(error: JiyiError) -> None:
    _aside(f"jiyi: {localized(error)}", "red")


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
        self._lines.append(record.msg if isinstance(record.msg, Phrase) else record.getMessage())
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
        write(sys.stderr, line + "\n")


def _as_json(value: Any) -> object:
    return value.isoformat() if isinstance(value, datetime) else asdict(value)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """On a terminal the last column wraps. In a pipe, each row is one line."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for position, heading in enumerate(headings, 1):
        table.add_column(Text(localized(heading)), no_wrap=position < len(headings), overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(one_line(localized(cell)))) for cell in row))
    width = shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else _UNWRAPPED
    page = io.StringIO()
    Console(file=page, width=width, color_system=None).print(table)
    say("\n".join(line.rstrip() for line in page.getvalue().splitlines()))
