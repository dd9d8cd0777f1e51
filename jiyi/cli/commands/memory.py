"""`jiyi memory` and `jiyi sessions`: seeing and changing what is remembered."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from jiyi.cli import options, terminal
from jiyi.cli.memory_views import View
from jiyi.cli.opening import open_existing, open_memory
from jiyi.cli.tables import say_table
from jiyi.errors import InputError
from jiyi.printing import localized
from jiyi.text.catalogue import Phrase

if TYPE_CHECKING:
    from jiyi.memory import UserMemory

T = TypeVar("T")
FactId = Annotated[str, typer.Argument(metavar="ID", help="A fact's id, such as f3.")]
FactText = Annotated[str, typer.Argument(metavar="TEXT", help="The fact, in a few words.")]
DEFAULT = options.DEFAULT


def list_(user: options.User = DEFAULT, store: options.Store = None, as_json: options.Json = False) -> None:
    """List the current facts."""
    with _opened(store, user) as own:
        _say(own.facts(), View(own).facts, as_json)


def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="What to look for.")],
    limit: Annotated[int, typer.Option("--limit", "-k", min=1, metavar="N", help="The most hits to show.")] = 10,
    explain: Annotated[bool, typer.Option("--explain", help="Show why each hit ranks where it does.")] = False,
    user: options.User = DEFAULT,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Search the messages and facts."""
    with _opened(store, user) as own:
        if explain:
            _say(own.explain(query, limit), View(own).explanations, as_json)
        else:
            _say(own.search(query, limit), View(own).hits, as_json)


def show(
    id: Annotated[str, typer.Argument(metavar="ID", help="A fact's or message's id, such as f3 or m12.")],
    user: options.User = DEFAULT,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Show a fact with the message that it came from, or a message."""
    from jiyi.browsing import message

    with _opened(store, user) as own:
        if found := message(own, id):
            return _say(found, View(own).message, as_json)
        source = own.source(id)
        fact = next(fact for fact in own.facts(history=True) if fact.id == id)
        return terminal.say_json({"fact": fact, "source": source}) if as_json else View(own).fact(fact, source)


def add(
    text: FactText, user: options.User = DEFAULT, store: options.Store = None, as_json: options.Json = False
) -> None:
    """Store a fact."""
    with open_memory(store) as memory:
        own = memory.user(user)
        _say(own.remember(text), View(own).stored, as_json)


def edit(
    id: FactId, text: FactText, user: options.User = DEFAULT, store: options.Store = None, as_json: options.Json = False
) -> None:
    """Put new words in a fact's place. The old ones go into its history."""
    with _opened(store, user) as own:
        _say(own.edit(id, text), View(own).stored, as_json)


def forget(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="A fact's or message's id.")] = None,
    about: Annotated[str | None, typer.Option("--about", metavar="WORDS", help="Every mention of this.")] = None,
    session: Annotated[str | None, typer.Option("--session", "-s", metavar="ID", help="A whole session.")] = None,
    everything: Annotated[bool, typer.Option("--everything", help="All that is stored about the user.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before erasing everything.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Erase nothing, and list what would go.")] = False,
    user: options.User = DEFAULT,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Erase a fact, a message, a subject, a session or a user, for good."""
    if sum(given is not None for given in (id, about, session)) + everything != 1:
        raise InputError(Phrase("Give exactly one of: an id, --about WORDS, --session ID, --everything."))
    with _opened(store, user) as own:
        question = Phrase("Erase everything about {user}, for good? [y/N] ", user=user)
        if everything and not (yes or dry_run or _agrees(question)):
            return terminal.note(Phrase("Nothing was erased."))
        gone = own.forget(id, session=session, about=about, everything=everything, dry_run=dry_run)
        return _say(gone, View(own).would_go if dry_run else View(own).forgotten, as_json)


def history(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Only the versions of this fact.")] = None,
    user: options.User = DEFAULT,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """List the facts that hold and those that have held."""
    with _opened(store, user) as own:
        facts = sorted(own.facts(history=True), key=lambda fact: fact.since)
        if id is not None:
            own.source(id)  # It refuses an unknown id.
            facts = [fact for fact in facts if any((id, fact.key) == (one.id, one.key) for one in facts)]
        _say(facts, lambda found: View(own).facts(found, history=True), as_json)


def clean(store: options.Store = None, as_json: options.Json = False) -> None:
    """Retire every user's lapsed facts, and erase messages past JIYI_RETENTION_DAYS."""
    with open_existing(store) as memory:
        cleaned = memory.clean()
        text = Phrase(
            "Facts lapsed: {facts}. Messages erased for their age: {messages}.",
            facts=cleaned.facts,
            messages=cleaned.messages,
        )
        _say(cleaned, lambda _: terminal.say(text), as_json)


def sessions(user: options.User = DEFAULT, store: options.Store = None, as_json: options.Json = False) -> None:
    """List a user's sessions, the most recently active first."""
    from jiyi import browsing

    with _opened(store, user) as own:
        found = browsing.sessions(own, None, 2**31).items
        if as_json:
            terminal.say_json(found)
        elif found:
            rows = ((str(one.rounds), View(own).time(one.at), one.id) for one in found)
            say_table((Phrase("Rounds"), Phrase("Last active"), Phrase("Session")), rows)
        else:
            terminal.note(Phrase("{user} has no sessions.", user=user))


@contextmanager
def _opened(store: str | None, user: str) -> Iterator["UserMemory"]:
    with open_existing(store) as memory:
        yield memory.user(user)


def _say(result: T, view: Callable[[T], None], as_json: bool) -> None:
    (terminal.say_json if as_json else view)(result)


def _agrees(question: str) -> bool:
    from jiyi.text.consent import read_yes_no

    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(Phrase("Add --yes to erase everything; nothing was erased."))
    try:
        return read_yes_no(input(terminal.plain(localized(question)))) is True
    except EOFError:
        return False


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="See and change what is remembered.", no_args_is_help=True)
    for command in (list_, search, show, add, edit, forget, history, clean):
        group.command(command.__name__.rstrip("_"))(command)
    app.add_typer(group, name="memory")
    app.command()(sessions)
