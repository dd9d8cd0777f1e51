"""`jiyi spaces`: shared memories, and the documents in them."""

from pathlib import Path
from typing import Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.memory import View
from jiyi.cli.opening import is_new, open_existing, open_memory
from jiyi.errors import InputError
from jiyi.text.catalogue import Phrase, joined

group = typer.Typer(
    help="List spaces, and put documents in them. `jiyi memory` takes --space for the rest.", no_args_is_help=True
)

SpaceId = Annotated[str, typer.Argument(metavar="SPACE", help="The space's id, such as team.")]


@group.command("list")
def list_(store: options.Store = None, as_json: options.Json = False) -> None:
    """List the spaces, the oldest first."""
    with open_memory(store) as memory:
        ids = [] if is_new(memory) else [space.id for space in memory.spaces()]
    if as_json:
        terminal.say_json(ids)
    elif ids:
        terminal.say("\n".join(terminal.one_line(id) for id in ids))
    else:
        terminal.note(Phrase("There are no spaces. Make one with: jiyi spaces add SPACE FILE"))


@group.command()
def add(
    space: SpaceId,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A text or Markdown file, or - for stdin.")],
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="By default, the file's name.")] = None,
    metadata: options.Metadata = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Store a document as passages. It replaces the one of that name."""
    from jiyi.cli.reading import document_from

    if name is None and file == "-":
        raise InputError(Phrase("Give --name for a document that comes from stdin."))
    name = Path(file).name if name is None else name
    try:
        text = document_from(file)
    except InputError as error:
        raise InputError(joined(Phrase("{name} cannot be imported.", name=file), error)) from None
    with open_memory(store) as memory:
        ids = memory.space(space).add_document(text, name, metadata=options.metadata_of(metadata))
    if as_json:
        terminal.say_json({"name": name, "ids": ids})
    else:
        terminal.say(Phrase("Stored {name}. Passages: {count:,}.", name=name, count=len(ids)))


@group.command()
def documents(space: SpaceId, store: options.Store = None, as_json: options.Json = False) -> None:
    """List a space's documents, the newest first."""
    with open_existing(store) as memory:
        shared = memory.space(space)
        found, view = shared.documents(), View(shared)
    if as_json:
        terminal.say_json(found)
    elif found:
        rows = ((str(one.passages), view.time(one.at), one.name) for one in found)
        terminal.say_table((Phrase("Passages"), Phrase("Date"), Phrase("Document")), rows)
    else:
        terminal.note(Phrase("Nothing was found."))
