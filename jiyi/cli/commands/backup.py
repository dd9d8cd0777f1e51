"""`jiyi backup`."""

from pathlib import Path
from typing import Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.labels import LABELS, labels
from jiyi.cli.opening import is_new, open_memory
from jiyi.errors import InputError

_DONE = {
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
    with open_memory(store) as memory:
        database = memory._services.database
        if is_new(memory):
            raise InputError(labels()["no_store"].format(store=database.name))
        memory._services.files.notice()  # An edit of user_profile.json belongs in the copy.
        database.back_up(Path(folder).expanduser().absolute())
    terminal.note(_DONE["zh" if labels() is LABELS["zh"] else "en"].format(folder))


def register(app: typer.Typer) -> None:
    app.command()(backup)
