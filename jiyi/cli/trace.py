"""`jiyi trace`: what happened in a turn."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from jiyi.cli import options, terminal
from jiyi.cli.memory import SOURCES
from jiyi.cli.opening import is_new, open_memory, services_of
from jiyi.cli.terminal import as_call, one_line
from jiyi.printing import spoken
from jiyi.records import Trace
from jiyi.text import Language, language_of
from jiyi.text.catalogue import Phrase, translated

if TYPE_CHECKING:
    from jiyi.memory import Memory, UserMemory

_SPARE_USERS = 20
"""Sessions come in the order of their last message, which an import or a retried turn sets apart from their turns'."""


class Turn(NamedTuple):
    user: "UserMemory"
    trace: Trace


def trace(
    user: options.OnlyUser = None,
    session: options.OnlySession = None,
    last: Annotated[int, typer.Option("--last", "-n", min=1, metavar="N", help="How many turns to show.")] = 1,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Show what the latest turn recalled, planned and executed."""
    with open_memory(store) as memory:
        new = is_new(memory)
        turns = [] if new else _latest(memory, user, session, last)
    if not turns:
        no_store = Phrase("There is no memory at {store} yet.", store=services_of(memory).database.name)
        terminal.note(no_store if new else Phrase("No turn was found."))
    if as_json:
        terminal.say_json([_record(turn) for turn in turns])
    elif turns:
        terminal.say("\n\n".join("\n".join(_lines(turn)) for turn in turns))


def _latest(memory: "Memory", user: str | None, session: str | None, count: int) -> list[Turn]:
    """The last `count` turns, oldest first, each in its user's time zone."""
    from jiyi.memory.user import handle_of

    if user is None:
        recent = (owner for owner, name in memory.recent(sys.maxsize) if session in (None, name))
        users = list({(owner.id, owner.is_guest): owner for owner in recent}.values())
    else:
        users = [memory.user(user)]
    traced = ((owner, traces) for owner in users if (traces := owner.traces(session, count)))
    turns = [
        Turn(owner, replace(found, at=found.at.astimezone(handle_of(owner).now().tzinfo)))
        for owner, traces in islice(traced, min(count + _SPARE_USERS, len(users)))
        for found in traces
    ]
    return sorted(turns, key=lambda turn: -turn.trace.at.timestamp())[:count][::-1]


def _record(turn: Turn) -> dict[str, Any]:
    user, found = turn
    who = {"user": user.id, "guest": user.is_guest, "session": found.session, "at": found.at}
    return who | {"question": found.question, "answer": found.answer} | found.details


def _lines(turn: Turn) -> Iterator[str]:
    user, found = turn
    language, details = spoken(language_of(found.question[:500])), found.details
    steps, error = details["steps"], details.get("error")
    at, session = f"{found.at:%Y-%m-%d %H:%M:%S}", one_line(found.session)
    if user.is_guest:
        title = Phrase("{at}  guest session {session}", at=at, session=session)
    else:
        title = Phrase("{at}  user {user}, session {session}", at=at, user=one_line(user.id), session=session)
    yield title.into(language)
    sections: dict[Phrase, Iterable[str]] = {
        Phrase("Question"): [one_line(found.question)],
        Phrase("Recalled"): _recalled(details),
        Phrase("Planned"): [*_plan(details, language), *_planned(steps, language)],
        Phrase("Executed"): _executed(steps, language),
        Phrase("Error") if error else Phrase("Answer"): [one_line(error or found.answer, 1000)],
        Phrase("Total"): [_cost(details["ms"], steps, language)],
    }
    for heading, lines in sections.items():
        yield heading.into(language)
        yield from (f"  {translated(line, language)}" for line in list(lines) or [Phrase("nothing")])


def _recalled(details: dict[str, Any]) -> Iterator[Phrase]:
    for hit in details["recalled"]:
        source, text = SOURCES[hit["from"]], one_line(hit["text"])
        if "space" in hit:
            text = Phrase("{id} in the space {space}", id=hit["id"], space=one_line(hit["space"]))
        yield Phrase("[{source}, {score}] {text}", source=source, score=hit["score"], text=text)
    if context := details.get("context"):
        yield Phrase(
            "in the prompt: rounds {rounds}, facts {facts}, summary {summary} (~{tokens:,} tokens, {time})",
            rounds=context["rounds"],
            facts=context["facts"],
            summary=Phrase("yes", "there is one") if context["summary"] else Phrase("no", "there is none"),
            tokens=context["tokens"],
            time=_duration(context["ms"]),
        )


def _plan(details: dict[str, Any], language: Language) -> Iterator[str]:
    if plan := details.get("plan"):
        from jiyi.plans.telling import MARKS, STATUSES

        template, status = plan["template"], STATUSES.get(plan["status"], "")
        maker = Phrase("from the template {name}", name=template) if template else Phrase("by the model")
        told = Phrase(
            "Plan {id}: {task} ({maker}, {status})", id=plan["id"], task=plan["task"], maker=maker, status=status
        )
        yield one_line(told.into(language))
        for step in plan["steps"]:
            about = "".join(f" ({step[name]})" for name in ("tool", "error") if step[name])
            yield f"{'  ' * min(step['depth'] + 1, 9)}{MARKS.get(step['state'], '')} {one_line(step['title'] + about)}"


def _planned(steps: list[dict[str, Any]], language: Language) -> Iterator[str]:
    for number, step in enumerate(steps, 1):
        calls = ", ".join(one_line(call["name"]) for call in step["calls"])
        choice = Phrase("call {calls}", calls=calls) if calls else Phrase("answer")
        choice = Phrase("work on the plan") if step.get("for_plan") else choice
        choice = Phrase("review in the background") if step.get("background") else choice
        yield f"{number}. {one_line(step['model'])}: {choice.into(language)} ({_cost(step['ms'], [step], language)})"


def _executed(steps: list[dict[str, Any]], language: Language) -> Iterator[str]:
    for number, step in enumerate(steps, 1):
        for call in step["calls"]:
            took = "" if call.get("ms") is None else f" ({_duration(call['ms'])})"
            yield f"{number}. {as_call(call['name'], call['args'])}{took}"
            yield f"   -> {one_line(call.get('result') or Phrase('no result').into(language), 1000)}"


def _cost(ms: float, steps: list[dict[str, Any]], language: Language) -> str:
    sent, written = (sum(step[side] for step in steps) for side in ("tokens_in", "tokens_out"))
    if any(step["estimated"] for step in steps):
        tokens = Phrase("tokens ~{sent:,} in, ~{written:,} out, estimated", sent=sent, written=written)
    else:
        tokens = Phrase("tokens {sent:,} in, {written:,} out", sent=sent, written=written)
    return f"{_duration(ms)}; {tokens.into(language)}" if steps else _duration(ms)


def _duration(ms: float) -> str:
    return f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"
