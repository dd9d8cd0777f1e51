"""`jiyi trace`: what happened in a turn."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from jiyi.cli import options, terminal
from jiyi.cli.labels import LABELS, labels
from jiyi.cli.opening import is_new, open_memory
from jiyi.cli.terminal import as_call, one_line
from jiyi.records import Trace
from jiyi.text import Language, language_of
from jiyi.text.plan_notices import MARKS, NOTICES

if TYPE_CHECKING:
    from jiyi.memory import Memory, UserMemory

_SPARE_USERS = 20
"""Sessions come in the order of their last message, which an import or a retried turn sets apart from their turns'."""

Words = dict[str, str]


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
        terminal.note(labels()["no_store" if new else "no_turn"].format(store=memory._services.database.name))
    if as_json:
        terminal.say_json([_record(turn) for turn in turns])
    elif turns:
        terminal.say("\n\n".join("\n".join(_lines(turn)) for turn in turns))


def _latest(memory: "Memory", user: str | None, session: str | None, count: int) -> list[Turn]:
    """The last `count` turns, oldest first, in the users' time zone."""
    if user is None:
        recent = (owner for owner, name in memory.recent(sys.maxsize) if session in (None, name))
        users = list({(owner.id, owner.is_guest): owner for owner in recent}.values())
    else:
        users = [memory.user(user)]
    traced = ((owner, traces) for owner in users if (traces := owner.traces(session, count)))
    zone = memory.settings.zone
    turns = [
        Turn(owner, replace(found, at=found.at.astimezone(zone)))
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
    words, details = labels(language_of(found.question[:500])), found.details
    language: Language = "zh" if words is LABELS["zh"] else "en"
    steps, error = details["steps"], details.get("error")
    yield words["guest_turn" if user.is_guest else "user_turn"].format(
        at=f"{found.at:%Y-%m-%d %H:%M:%S}", user=one_line(user.id), session=one_line(found.session)
    )
    sections = {
        "question": [one_line(found.question)],
        "recalled": _recalled(details, words),
        "planned": [*_plan(details, language), *_planned(steps, words, language)],
        "executed": _executed(steps, words),
        "error" if error else "answer": [one_line(error or found.answer, 1000)],
        "total": [_cost(details["ms"], steps, words)],
    }
    for name, lines in sections.items():
        yield words[name]
        yield from (f"  {line}" for line in list(lines) or [words["nothing"]])


def _recalled(details: dict[str, Any], words: Words) -> Iterator[str]:
    for hit in details["recalled"]:
        yield words["hit"].format(source=words[f"from_{hit['from']}"], score=hit["score"], text=one_line(hit["text"]))
    if context := details.get("context"):
        shown = {"summary": words["yes" if context["summary"] else "no"], "time": _duration(context["ms"])}
        yield words["context"].format_map(context | shown)


def _plan(details: dict[str, Any], language: Language) -> Iterator[str]:
    if plan := details.get("plan"):
        words = NOTICES[language]
        maker = words["by_template"].format(name=plan["template"]) if plan["template"] else words["by_model"]
        told = {"id": plan["id"], "task": plan["task"], "maker": maker, "status": words.get(plan["status"], "")}
        yield one_line(words["traced"].format_map(told))
        for step in plan["steps"]:
            about = "".join(f" ({step[name]})" for name in ("tool", "error") if step[name])
            yield f"{'  ' * min(step['depth'] + 1, 9)}{MARKS.get(step['state'], '')} {one_line(step['title'] + about)}"


def _planned(steps: list[dict[str, Any]], words: Words, language: Language) -> Iterator[str]:
    for number, step in enumerate(steps, 1):
        calls = ", ".join(one_line(call["name"]) for call in step["calls"])
        choice = words["chose_tools" if calls else "chose_answer"].format(calls=calls)
        choice = NOTICES[language]["for_plan"] if step.get("for_plan") else choice
        yield f"{number}. {one_line(step['model'])}: {choice} ({_cost(step['ms'], [step], words)})"


def _executed(steps: list[dict[str, Any]], words: Words) -> Iterator[str]:
    for number, step in enumerate(steps, 1):
        for call in step["calls"]:
            took = "" if call.get("ms") is None else f" ({_duration(call['ms'])})"
            yield f"{number}. {as_call(call['name'], call['args'])}{took}"
            yield f"   -> {one_line(call.get('result') or words['no_result'], 1000)}"


def _cost(ms: float, steps: list[dict[str, Any]], words: Words) -> str:
    counts = {side: sum(step[side] for step in steps) for side in ("tokens_in", "tokens_out")}
    tokens = words["estimated_tokens" if any(step["estimated"] for step in steps) else "tokens"].format_map(counts)
    return f"{_duration(ms)}; {tokens}" if steps else _duration(ms)


def _duration(ms: float) -> str:
    return f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"


def register(app: typer.Typer) -> None:
    app.command()(trace)
