"""`jiyi import`, `jiyi export` and `jiyi backup`: moving memory in and out."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.memory import View
from jiyi.cli.opening import open_existing, open_memory, owner_in, services_of
from jiyi.errors import InputError, JiyiError
from jiyi.printing import localized
from jiyi.text.catalogue import Phrase, system_reason

if TYPE_CHECKING:
    from jiyi.formats import Report
    from jiyi.formats.importing import Progress


_FORMATS = {
    "chatgpt": "ChatGPT",
    "claude": "Claude",
    "deepseek": "DeepSeek",
    "open_webui": "Open WebUI",
    "langchain": "LangChain",
    "chat_history": "chat_history.json",
    "user_profile": "user_profile.json",
}
_STATUSES = {"running": Phrase("running"), "done": Phrase("done"), "failed": Phrase("failed")}
SKIPPED = {
    "known": Phrase("already imported or already here"),
    "heard": Phrase("said in that session before, and perhaps forgotten since"),
    "forgotten": Phrase("forgotten"),
    "other_branch": Phrase("edited or regenerated, so no longer shown"),
    "hidden": Phrase("system prompts, reasoning and other text that is not part of the conversation"),
    "tool": Phrase("tool calls and their results"),
    "no_text": Phrase("no text, such as a picture alone"),
    "do_not_remember": Phrase('in conversations marked "do not remember"'),
    "other_user": Phrase("another user's"),
    "other_file": Phrase("other files"),
    "name_taken": Phrase("a later document, or a session of another kind, has that name"),
    "metadata": Phrase("metadata that is too large or is no JSON object; its text was kept"),
    "malformed": Phrase("not in the format's shape"),
    "unknown_type": Phrase("of a type that this version of jiyi does not know"),
}


def import_(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A JSON file, a ZIP or a folder, or - for stdin.")],
    user: Annotated[
        str | None,
        typer.Option("--user", "-u", metavar="ID", help="Whose it is; by default, whom the file names, or `default`."),
    ] = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="Also bring back what one user had forgotten. For a jiyi export only.")
    ] = False,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Import from ChatGPT, Claude, DeepSeek, Open WebUI, mem0, LangChain, the tutorial's files or `jiyi export`."""
    from jiyi.formats import ImportStoppedError, import_file

    with open_memory(store) as memory:
        try:
            with _progress_bar() as progress:
                source = sys.stdin.buffer if file == "-" else file
                report = import_file(memory, source, user=user, progress=progress, restore=restore, space=space)
        except ImportStoppedError as error:
            if as_json:
                terminal.say_json(error.report.as_json() | {"error": localized(error)})
            raise
        except KeyboardInterrupt:
            terminal.note(Phrase("Stopped. What was imported is kept; run the same command to go on."))
            raise
        if as_json:
            terminal.say_json(report.as_json())
        else:
            terminal.say("\n".join(map(localized, _lines(report))))
            if report.added["messages"] and not memory.settings.offline:
                terminal.note(Phrase("No model has read these messages for facts. `jiyi memory review` has it do so."))


imports = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List a user's imports, and undo one.")


@imports.command("list")
def list_(
    user: options.User = options.DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """List the imports, the newest first, with what each added."""
    from jiyi import browsing

    with open_existing(store) as memory:
        own = owner_in(memory, user, space)
        found, view = browsing.imports(own, None, 2**31, "en").items, View(own)
    if as_json:
        terminal.say_json(found)
    elif found:
        rows = []
        for one in found:
            messages, facts = (f"{one.report['added'][kind]:,}" for kind in ("messages", "facts"))
            rows.append((one.id, view.time(one.at), _STATUSES[one.status], messages, facts, one.name))
        terminal.say_table(
            (Phrase("Id"), Phrase("Started"), Phrase("Status"), Phrase("Messages"), Phrase("Facts"), Phrase("File")),
            rows,
        )
    else:
        terminal.note(Phrase("{user} has no imports.", user=own.id))


@imports.command()
def undo(
    id: Annotated[str, typer.Argument(metavar="ID", help="The import's id, such as i3.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Erase nothing, and list what would go.")] = False,
    user: options.User = options.DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Erase what an import brought, and nothing else."""
    from jiyi.formats import history

    with open_existing(store) as memory:
        own = owner_in(memory, user, space)
        gone, view = history.undo(own, id, dry_run=dry_run), View(own)
    if as_json:
        terminal.say_json(gone)
        return
    (view.would_go if dry_run else view.forgotten)(replace(gone, kept=()))
    if gone.kept:
        terminal.say(Phrase("Facts that stay, or hold again: {ids}.", ids=", ".join(one.id for one in gone.kept)))


def export(
    user: Annotated[
        str | None, typer.Option("--user", "-u", metavar="ID", help="Whose memory to write; by default, `default`'s.")
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Write everyone's, guests' and spaces' too.")] = False,
    space: options.Space = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Where to write it, in place of stdout.")
    ] = None,
    store: options.Store = None,
) -> None:
    """Write a user's whole memory, or everyone's, as JSON that `jiyi import` restores."""
    from jiyi import formats

    if everyone and user is not None:
        raise InputError(Phrase("Give --user or --all, not both."))
    if everyone and space is not None:
        raise InputError(Phrase("Give --space or --all, not both."))
    with open_existing(store) as memory:
        own = owner_in(memory, user, space)
        name = None if everyone or own.is_space else own.id
        # A mistyped name must not replace a good backup with an empty one.
        if not (everyone or own.sessions() or own.facts(history=True) or own.time_zone()):
            if own.is_space:
                raise InputError(Phrase("Nothing is stored in the space {space}.", space=space))
            raise InputError(
                Phrase("Nothing is stored for the user {user}. Name another with --user, or give --all.", user=name)
            )
        if output not in (None, "-"):
            counts = formats.export(memory, str(output), user=name, everyone=everyone, space=space)
            terminal.note(_exported(str(output), Counter(counts)))
            return
        try:
            formats.export(memory, sys.stdout.buffer, user=name, everyone=everyone, space=space)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise JiyiError(Phrase("The output cannot be written: {reason}.", reason=system_reason(error))) from None


def _exported(file: str, counts: Counter[str]) -> Phrase:
    return Phrase(
        "Wrote {file}: users {users:,}, sessions {sessions:,}, messages {messages:,}, facts {facts:,}, traces"
        " {traces:,}.",
        file=file,
        users=counts["user"],
        sessions=counts["session"],
        messages=counts["message"],
        facts=counts["fact"],
        traces=counts["trace"],
    )


def _lines(report: "Report") -> Iterator[str]:
    yield Phrase(
        "Added from {formats}: messages {messages:,}, facts {facts:,}, summaries {summaries:,}, traces {traces:,}.",
        formats=", ".join(_FORMATS.get(name, name) for name in report.formats),
        messages=report.added["messages"],
        facts=report.added["facts"],
        summaries=report.added["summaries"],
        traces=report.added["traces"],
    )
    if report.masked:
        yield Phrase("Secrets masked: {count:,}.", count=report.masked)
    if report.split:
        yield Phrase("Long messages stored in parts: {count:,}.", count=report.split)
    if report.skipped:
        yield Phrase("Skipped:")
        yield from (f"{count:>9,}  {localized(SKIPPED[reason])}" for reason, count in report.skipped.most_common())
    if report.restorable:
        yield Phrase("What was forgotten has been left out. To bring it back, run this again with --restore.")


@contextmanager
def _progress_bar() -> Iterator["Progress | None"]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    def label(count: int) -> str:
        return localized(Phrase("Messages: {count:,}", count=count))

    columns = (*Progress.get_default_columns(), DownloadColumn())
    with terminal.warnings_held(), Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label(0), total=None)
        yield lambda done, total, report: bar.update(
            task, completed=done, total=total, description=label(report.added["messages"])
        )


def backup(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Where to put the copy. It must hold no store yet.")],
    store: options.Store = None,
) -> None:
    """Copy the whole store as it is at one moment, even while it is in use."""
    if not folder.strip() or "\0" in folder or "://" in folder:
        raise InputError(Phrase("The backup's place must be the path of a folder."))
    with open_existing(store) as memory:
        services_of(memory).files.import_edits()  # An edit of user_profile.json belongs in the copy.
        services_of(memory).database.back_up(Path(folder).expanduser().absolute())
    terminal.note(
        Phrase(
            "The copy is in {folder}. It is a store like any other: name it with --store or JIYI_STORE.", folder=folder
        )
    )
