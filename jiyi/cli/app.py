"""The list of commands, and what holds for them all."""

import gc
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from jiyi.cli import bench, chat, doctor, memory, plans, serve, spaces, terminal, trace, transfer
from jiyi.errors import JiyiError

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(chat.ask)
app.command()(transfer.backup)
app.command()(chat.chat)
app.command()(doctor.doctor)
app.command()(doctor.fetch)
app.command()(serve.mcp)
app.command()(memory.sessions)
app.command()(serve.serve)
app.command()(trace.trace)
app.command("import")(transfer.import_)
app.command()(transfer.export)
app.add_typer(bench.group, name="bench")
app.add_typer(transfer.imports, name="imports")
app.add_typer(serve.keys, name="keys")
app.add_typer(memory.group, name="memory")
app.add_typer(plans.group, name="plans")
app.add_typer(spaces.group, name="spaces")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import PackageNotFoundError, version

        try:
            terminal.say(f"jiyi {version('jiyi')}")
        except PackageNotFoundError:
            terminal.say("jiyi (not installed; running from source)")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """A chat agent that remembers people, in Chinese and English."""


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:  # The process is ours. Collecting garbage all through the imports takes a tenth of its start.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with terminal.prepared():
        try:
            # Left to read them itself, Typer would expand the *, ~ and %NAME% in a message on Windows.
            app(sys.argv[1:] if arguments is None else arguments, prog_name="jiyi")
        except JiyiError as error:
            terminal.complain(error)
            sys.exit(1)
