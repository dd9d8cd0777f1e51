"""`jiyi backup`."""

from pathlib import Path
from typing import Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.opening import open_existing
from jiyi.errors import InputError
from jiyi.text.catalogue import Phrase


def backup(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Where to put the copy. It must hold no store yet.")],
    store: options.Store = None,
) -> None:
    """Copy the whole store as it is at one moment, even while it is in use."""
    if not folder.strip() or "\0" in folder or "://" in folder:
        raise InputError(Phrase("The backup's place must be the path of a folder."))
    with open_existing(store) as memory:
        memory._services.files.notice()  # An edit of user_profile.json belongs in the copy.
        memory._services.database.back_up(Path(folder).expanduser().absolute())
    terminal.note(
        Phrase(
            "The copy is in {folder}. It is a store like any other: name it with --store or JIYI_STORE.", folder=folder
        )
    )


def register(app: typer.Typer) -> None:
    app.command()(backup)
