"""`jiyi import` and `jiyi export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.opening import open_existing, open_memory
from jiyi.cli.transfer_labels import transfer_labels
from jiyi.errors import InputError, JiyiError

if TYPE_CHECKING:
    from jiyi.formats import Report
    from jiyi.formats.importing import Progress


def import_(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A JSON file, a ZIP or a folder, or - for stdin.")],
    user: Annotated[
        str | None,
        typer.Option("--user", "-u", metavar="ID", help="Whose it is; by default, whom the file names, or `default`."),
    ] = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="Also bring back what one user had forgotten. For a jiyi export only.")
    ] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Import from ChatGPT, Claude, mem0, LangChain, the tutorial's files or `jiyi export`."""
    from jiyi.formats import ImportStoppedError, import_file

    with open_memory(store) as memory:
        try:
            with _progress_bar() as progress:
                source = sys.stdin.buffer if file == "-" else file
                report = import_file(memory, source, user=user, progress=progress, restore=restore)
        except ImportStoppedError as error:
            if as_json:
                terminal.say_json(error.report.as_json() | {"error": str(error)})
            raise
        except KeyboardInterrupt:
            terminal.note(transfer_labels()["interrupted"])
            raise
        if as_json:
            terminal.say_json(report.as_json())
        else:
            terminal.say("\n".join(_lines(report)))


def export(
    user: Annotated[
        str | None, typer.Option("--user", "-u", metavar="ID", help="Whose memory to write; by default, `default`'s.")
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Write everyone's, guests' too.")] = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Where to write it, in place of stdout.")
    ] = None,
    store: options.Store = None,
) -> None:
    """Write a user's whole memory, or everyone's, as JSON that `jiyi import` restores."""
    from jiyi import formats

    if everyone and user is not None:
        raise InputError("Give --user or --all, not both.")
    name, words = None if everyone else options.DEFAULT if user is None else user, transfer_labels()
    with open_existing(store) as memory:
        # A mistyped name must not replace a good backup with an empty one.
        if name is not None and not (memory.user(name).sessions() or memory.user(name).facts(history=True)):
            raise InputError(words["no_user"].format(user=name))
        if output not in (None, "-"):
            counts = formats.export(memory, str(output), user=name, everyone=everyone)
            shown = {kind: counts.get(kind, 0) for kind in ("user", "session", "message", "fact", "trace")}
            terminal.note(words["exported"].format(file=output, **shown))
            return
        try:
            formats.export(memory, sys.stdout.buffer, user=name, everyone=everyone)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise JiyiError(f"The output cannot be written: {error.strerror}.") from None


def _lines(report: "Report") -> Iterator[str]:
    words = transfer_labels()
    counts = {kind: report.added[kind] for kind in ("messages", "facts", "summaries", "traces")}
    yield words["imported"].format(formats=", ".join(words.get(name, name) for name in report.formats), **counts)
    if report.masked:
        yield words["masked"].format(count=report.masked)
    if report.split:
        yield words["split"].format(count=report.split)
    if report.skipped:
        yield words["skipped"]
        yield from (f"{count:>9,}  {words[reason]}" for reason, count in report.skipped.most_common())
    if report.restorable:
        yield words["restorable"]


@contextmanager
def _progress_bar() -> Iterator["Progress | None"]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    label = transfer_labels()["progress"]
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with terminal.warnings_held(), Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label.format(count=0), total=None)
        yield lambda done, total, report: bar.update(
            task, completed=done, total=total, description=label.format(count=report.added["messages"])
        )


def register(app: typer.Typer) -> None:
    app.command("import")(import_)
    app.command()(export)
