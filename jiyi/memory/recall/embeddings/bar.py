"""A download's progress, on the terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from jiyi.memory.recall.embeddings.embedding import Progress


def is_watched() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """It is drawn on stderr, if that is a terminal."""
    if not is_watched():
        yield lambda *_: None
        return
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.DownloadColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda file, done, size: bar.update(task, description=file, completed=done, total=size or None)
