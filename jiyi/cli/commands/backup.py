"""`jiyi backup`."""

from pathlib import Path
from typing import Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.labels import in_locale
from jiyi.cli.opening import open_existing
from jiyi.errors import InputError
from jiyi.text import Language

_DONE: dict[Language, str] = {
    "en": "The copy is in {}. It is a store like any other: name it with --store or JIYI_STORE.",
    "zh": "已备份到 {}。它本身就是一份记忆，用 --store 或 JIYI_STORE 指定即可使用。",
}


def backup(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Where to put the copy. It must hold no store yet.")],
    store: options.Store = None,
) -> None:
    """Copy the whole store as it is at one moment, even while it is in use."""
    if not folder.strip() or "\0" in folder or "://" in folder:
        raise InputError("The backup's place must be the path of a folder.")
    with open_existing(store) as memory:
        memory._services.files.notice()  # An edit of user_profile.json belongs in the copy.
        memory._services.database.back_up(Path(folder).expanduser().absolute())
    terminal.note(in_locale(_DONE).format(folder))


def register(app: typer.Typer) -> None:
    app.command()(backup)
