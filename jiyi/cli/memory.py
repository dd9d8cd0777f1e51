"""`jiyi memory` and `jiyi sessions`: seeing and changing what is remembered."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from jiyi.cli import options, terminal
from jiyi.cli.opening import open_existing, open_memory, owner_in
from jiyi.errors import InputError
from jiyi.printing import localized
from jiyi.records import Fact, Forgotten, Hit, Message
from jiyi.text.catalogue import Phrase

if TYPE_CHECKING:
    from jiyi.memory import UserMemory
    from jiyi.memory.recall import Explanation


group = typer.Typer(help="See and change what is remembered.", no_args_is_help=True)

T = TypeVar("T")
FactId = Annotated[str, typer.Argument(metavar="ID", help="A fact's id, such as f3.")]
FactText = Annotated[str, typer.Argument(metavar="TEXT", help="The fact, in a few words.")]
DEFAULT = options.DEFAULT

_REASONS = 6
_KEPT = 20
_NEEDS_YES = Phrase("Add --yes to erase everything; nothing was erased.")
SOURCES = {
    "user": Phrase("user"),
    "assistant": Phrase("assistant"),
    "tool": Phrase("tool"),
    "fact": Phrase("fact"),
    "document": Phrase("document"),
}
_KINDS = {
    "identity": Phrase("identity"),
    "person": Phrase("person"),
    "preference": Phrase("preference"),
    "instruction": Phrase("instruction"),
    "safety": Phrase("safety"),
    "project": Phrase("project"),
    "decision": Phrase("decision"),
    "note": Phrase("note"),
    "working": Phrase("working"),
    "lesson": Phrase("lesson"),
}
_HIT_COLUMNS = Phrase("Id"), Phrase("From"), Phrase("Date"), Phrase("Score"), Phrase("Text")


@group.command("list")
def list_(
    since: options.Since = None,
    until: options.Until = None,
    session: options.OnlySession = None,
    where: options.Where = None,
    user: options.User = DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """List the current facts."""
    with _opened(store, user, space) as own:
        facts = own.facts(since=since, until=until, session=session, where=options.where_of(where))
        if facts or as_json or not (since or until or session or where):
            _say(facts, View(own).facts, as_json)
        else:
            terminal.note(Phrase("Nothing was found."))


@group.command()
def messages(
    since: options.Since = None,
    until: options.Until = None,
    session: options.OnlySession = None,
    where: options.Where = None,
    user: options.User = DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """List the messages of every session, or those that meet a filter."""
    from jiyi import browsing
    from jiyi.memory.filters import read_filter

    only = read_filter(since, until, session, options.where_of(where))
    with _opened(store, user, space) as own:
        _say(browsing.matching(own, only, None, 2**31, newest=False).items, View(own).messages, as_json)


@group.command()
def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="What to look for.")],
    limit: Annotated[int, typer.Option("--limit", "-k", min=1, metavar="N", help="The most hits to show.")] = 10,
    explain: Annotated[bool, typer.Option("--explain", help="Show why each hit ranks where it does.")] = False,
    since: options.Since = None,
    until: options.Until = None,
    session: options.OnlySession = None,
    where: options.Where = None,
    user: options.User = DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Search the messages and facts."""
    with _opened(store, user, space) as own:
        only: dict[str, Any] = {"since": since, "until": until, "session": session, "where": options.where_of(where)}
        if explain:
            _say(own.explain(query, limit, **only), View(own).explanations, as_json)
        else:
            _say(own.search(query, limit, **only), View(own).hits, as_json)


@group.command()
def show(
    id: Annotated[str, typer.Argument(metavar="ID", help="A fact's or message's id, such as f3 or m12.")],
    user: options.User = DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Show a fact with the message that it came from, or a message."""
    from jiyi.browsing import message

    with _opened(store, user, space) as own:
        if found := message(own, id):
            return _say(found, View(own).message, as_json)
        source = own.source(id)
        fact = next(fact for fact in own.facts(history=True) if fact.id == id)
        return terminal.say_json({"fact": fact, "source": source}) if as_json else View(own).fact(fact, source)


@group.command()
def add(
    text: FactText,
    user: options.User = DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Store a fact."""
    with open_memory(store) as memory:
        own = owner_in(memory, user, space)
        _say(own.remember(text), View(own).stored, as_json)


@group.command()
def edit(
    id: FactId,
    text: FactText,
    user: options.User = DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Put new words in a fact's place. The old ones go into its history."""
    with _opened(store, user, space) as own:
        _say(own.edit(id, text), View(own).stored, as_json)


@group.command()
def forget(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="A fact's or message's id.")] = None,
    about: Annotated[str | None, typer.Option("--about", metavar="WORDS", help="Every mention of this.")] = None,
    session: Annotated[str | None, typer.Option("--session", "-s", metavar="ID", help="A session.")] = None,
    since: options.Since = None,
    until: options.Until = None,
    where: options.Where = None,
    everything: Annotated[bool, typer.Option("--everything", help="All that is stored about the user.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before erasing everything.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Erase nothing, and list what would go.")] = False,
    user: options.User = DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Erase a fact, a message, a subject, a user, or what meets a filter, for good."""
    only: dict[str, Any] = {"since": since, "until": until, "session": session, "where": options.where_of(where)}
    is_filtered = any(given is not None for given in only.values())
    if (id is not None) + (about is not None) + is_filtered + everything != 1:
        raise InputError(
            Phrase(
                "Give exactly one of: an id, --about WORDS, --everything, or a filter of --session, --since, --until"
                " and --where."
            )
        )
    with _opened(store, user, space) as own:
        question = Phrase("Erase everything about {user}, for good? [y/N] ", user=own.id)
        if everything and not (yes or dry_run or _agrees(question, _NEEDS_YES)):
            return terminal.note(Phrase("Nothing was erased."))
        gone = own.forget(id, about=about, everything=everything, dry_run=dry_run, **only)
        return _say(gone, View(own).would_go if dry_run else View(own).forgotten, as_json)


@group.command()
def history(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Only the versions of this fact.")] = None,
    user: options.User = DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """List the facts that hold and those that have held."""
    with _opened(store, user, space) as own:
        facts = sorted(own.facts(history=True), key=lambda fact: fact.since)
        if id is not None:
            own.source(id)  # It refuses an unknown id.
            from jiyi.memory.facts import with_versions

            facts = with_versions(facts, [id])
        _say(facts, lambda found: View(own).facts(found, history=True), as_json)


@group.command("time-zone")
def time_zone(
    name: Annotated[str | None, typer.Argument(metavar="[ZONE]", help="Such as Asia/Shanghai.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to JIYI_TIME_ZONE.")] = False,
    user: options.User = DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Show or set where a user's days begin and end."""
    if reset and name is not None:
        raise InputError(Phrase("Give a zone or --reset, not both."))
    with (open_existing if name is None else open_memory)(store) as memory:
        own = owner_in(memory, user, space)
        if reset or name is not None:
            own.set_time_zone(name)
        found = own.time_zone()
        shown = found or Phrase("None is set, so {zone} is used.", zone=str(memory.settings.zone))
        _say({"time_zone": found}, lambda _: terminal.say(shown), as_json)


@group.command()
def review(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before calling the model.")] = False,
    user: options.User = DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
) -> None:
    """Have the model read for facts all that it has not, imports too. It says first how many calls that takes."""
    from jiyi.agent.models import background_writer
    from jiyi.memory.review import Reviewer, review_all
    from jiyi.memory.user import handle_of

    with _opened(store, user, space) as own:
        handle, calls = handle_of(own), own.review(dry_run=True)
        if not calls:
            return terminal.note(Phrase("Nothing of {user}'s is left to review.", user=own.id))
        writer = handle.services.writer or background_writer(handle.settings.model_name, handle.settings)
        terminal.note(Phrase("Calls to the model that this takes: {calls:,}.", calls=calls))
        if not (yes or _agrees(Phrase("Go ahead? [y/N] "), Phrase("Add --yes to make them; none was made."))):
            return terminal.note(Phrase("No call was made."))
        review_all(Reviewer(handle, writer))
        return View(own).facts(own.facts())


@group.command()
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


def sessions(
    since: options.Since = None,
    until: options.Until = None,
    where: options.Where = None,
    user: options.User = DEFAULT,
    space: options.Space = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """List a user's sessions, the most recently active first."""
    from jiyi import browsing
    from jiyi.memory.filters import read_filter

    only = read_filter(since, until, None, options.where_of(where))
    with _opened(store, user, space) as own:
        found = browsing.sessions(own, None, 2**31, only).items
        if as_json:
            terminal.say_json(found)
        elif found:
            rows = ((str(one.rounds), View(own).time(one.at), one.id, one.title) for one in found)
            terminal.say_table((Phrase("Rounds"), Phrase("Last active"), Phrase("Session"), Phrase("Title")), rows)
        else:
            terminal.note(Phrase("Nothing was found.") if only else Phrase("{user} has no sessions.", user=own.id))


@contextmanager
def _opened(store: str | None, user: str, space: str | None) -> Iterator["UserMemory"]:
    with open_existing(store) as memory:
        yield owner_in(memory, user, space)


def _say(result: T, view: Callable[[T], None], as_json: bool) -> None:
    (terminal.say_json if as_json else view)(result)


def _agrees(question: str, with_no_terminal: Phrase) -> bool:
    from jiyi.text.consent import read_yes_no

    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(with_no_terminal)
    try:
        return read_yes_no(input(terminal.plain(localized(question)))) is True
    except EOFError:
        return False


# Facts, hits and messages as the terminal shows them.


class View:
    def __init__(self, user: "UserMemory") -> None:
        from jiyi.memory.user import handle_of

        self._user, self._zone = user, handle_of(user).zone()

    def facts(self, facts: Sequence[Fact], *, history: bool = False) -> None:
        if not facts:
            return terminal.note(Phrase("No facts are stored for {user}.", user=self._user.id))
        rows = (
            (fact.id, self._kind(fact), self.day(fact.since), *[self.day(fact.until)] * history, _told(fact))
            for fact in facts
        )
        columns = Phrase("Id"), Phrase("Kind"), Phrase("Since"), *[Phrase("Until")] * history, Phrase("Fact")
        return terminal.say_table(columns, rows)

    def hits(self, hits: Sequence[Hit]) -> None:
        if not hits:
            return terminal.note(Phrase("Nothing was found."))
        return terminal.say_table(_HIT_COLUMNS, map(self._row, hits))

    def messages(self, messages: Sequence[Message]) -> None:
        if not messages:
            return terminal.note(Phrase("Nothing was found."))
        rows = ((one.id, SOURCES[one.role], self.time(one.at), one.session, one.text) for one in messages)
        return terminal.say_table(
            (Phrase("Id"), Phrase("From"), Phrase("Date"), Phrase("Session"), Phrase("Text")), rows
        )

    def explanations(self, explanations: Sequence["Explanation"]) -> None:
        if not explanations:
            return terminal.note(Phrase("Nothing was found."))
        rows: list[Sequence[str]] = []
        for one in explanations:
            reasons = ", ".join(f"{name} {points:+.1f}" for name, points in list(one.reasons.items())[:_REASONS])
            rows += [self._row(one.hit), ("", "", "", "", f"= {one.points:+.1f}: {reasons}")]
        return terminal.say_table(_HIT_COLUMNS, rows)

    def fact(self, fact: Fact, source: Message | None) -> None:
        terminal.say(f"{fact.id}  {_told(fact)}")
        terminal.say(Phrase("Kind: {kind}", kind=self._kind(fact)))
        terminal.say(Phrase("Held: from {since} to {until}", since=self.time(fact.since), until=self.time(fact.until)))
        if source is None:
            terminal.say(Phrase("Source: none. It was stored directly, or its message has been erased."))
            return
        at = self.time(source.at)
        terminal.say(Phrase("Source: {id}, session {session}, {at}", id=source.id, session=source.session, at=at))
        terminal.say(f"  {source.text}")

    def message(self, message: Message) -> None:
        role, session, at = SOURCES[message.role], message.session, self.time(message.at)
        terminal.say(Phrase("{id}  {role}, session {session}, {at}", id=message.id, role=role, session=session, at=at))
        terminal.say(message.text)
        if message.metadata:
            terminal.say(Phrase("Metadata: {metadata}", metadata=json.dumps(message.metadata, ensure_ascii=False)))

    def stored(self, fact: Fact) -> None:
        terminal.say(Phrase("Stored {id}: {text}", id=fact.id, text=fact.text))

    def forgotten(self, gone: Forgotten) -> None:
        terminal.say(
            Phrase(
                "Facts erased: {facts}. Messages erased or blanked: {messages}.",
                facts=gone.facts,
                messages=gone.messages,
            )
        )
        self._kept(gone)

    def would_go(self, gone: Forgotten) -> None:
        if gone.items:
            rows = ((one.id, one.text, Phrase("(erased)") if one.left is None else one.left) for one in gone.items)
            terminal.say_table((Phrase("Id"), Phrase("Now"), Phrase("Afterwards")), rows)
        terminal.say(
            Phrase(
                "Nothing was erased. Facts that would go: {facts}. Messages to erase or blank: {messages}.",
                facts=gone.facts,
                messages=gone.messages,
            )
        )
        self._kept(gone)

    def _kept(self, gone: Forgotten) -> None:
        if gone.kept:
            ids = ", ".join(one.id for one in gone.kept[:_KEPT]) + ", …" * (len(gone.kept) > _KEPT)
            terminal.say(Phrase("The same words stay in {ids}. To erase them in every sense, use --about.", ids=ids))

    def day(self, at: datetime | None) -> str:
        return localized(self.time(at)).partition(" ")[0]

    def time(self, at: datetime | None) -> str:
        return f"{at.astimezone(self._zone):%Y-%m-%d %H:%M}" if at else Phrase("now")

    def _kind(self, fact: Fact) -> str:
        return _KINDS.get(fact.kind, fact.kind)

    def _row(self, hit: Hit) -> Sequence[str]:
        source = hit.session if hit.role == "document" and hit.session else SOURCES[hit.role or "fact"]
        return hit.id, source, self.day(hit.at), f"{hit.score:.2f}", _told(hit)


def _told(found: Fact | Hit) -> str:
    """Its words with its days, and for a hit what has become of the facts that it states."""
    remarks = ["–".join(dict.fromkeys(str(day or "") for day in (found.starts, found.ends)))]
    for fact in found.updates if isinstance(found, Hit) else ():
        remark = Phrase("over: {fact}", fact=fact.text) if fact.until else Phrase("now: {fact}", fact=fact.text)
        remarks.append(localized(remark))
    return found.text + "".join(f" ({remark})" for remark in remarks if remark)
