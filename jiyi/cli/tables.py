"""Rows as a table. A cell is only ever text: no markup, and no control code."""

import io
import shutil
import sys
from collections.abc import Iterable, Sequence

from jiyi.cli import terminal
from jiyi.printing import localized

_UNWRAPPED = 10_000


def say_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """On a terminal the last column wraps. In a pipe, each row is one line."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for position, heading in enumerate(headings, 1):
        table.add_column(Text(localized(heading)), no_wrap=position < len(headings), overflow="fold")
    for row in rows:
        table.add_row(*(Text(terminal.plain(terminal.one_line(localized(cell)))) for cell in row))
    width = shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else _UNWRAPPED
    page = io.StringIO()
    Console(file=page, width=width, color_system=None).print(table)
    terminal.say("\n".join(line.rstrip() for line in page.getvalue().splitlines()))
