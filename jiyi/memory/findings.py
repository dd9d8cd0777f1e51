"""Facts that a model proposes. Each is kept only if the user's own words bear it out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast, get_args

from jiyi.language.reasoning import without_reasoning
from jiyi.language.statements import as_statement, read_statements
from jiyi.language.support import overlap, supports
from jiyi.language.text import fold
from jiyi.memory import facts
from jiyi.records import Fact, FactKind, Message, Statement
from jiyi.store import UserRows
from jiyi.store.messages import message_number

_MOST = 12
_LONGEST_REPLY = 20_000
_SAME = 0.7


@dataclass(frozen=True, slots=True)
class Proposal:
    fact: str
    quote: str
    kind: str = ""
    value: str = ""
    replaces: str = ""


@dataclass(frozen=True, slots=True)
class Reply:
    summary: str
    facts: list[Proposal]


def read_reply(text: str, *, wants_summary: bool) -> Reply | None:
    """None if it is of no use. A reply in plain words is taken for the summary."""
    import json_repair

    text = without_reasoning(text[:_LONGEST_REPLY])
    if not (text.startswith(("{", "[{", "```")) or '"facts"' in text or '"summary"' in text):
        return Reply(text, []) if text and wants_summary else None
    try:
        parsed = json_repair.loads(text)
    except (ValueError, RecursionError):
        return None
    objects = (one for one in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(one, dict))
    if not (data := next((one for one in objects if one.keys() & {"summary", "facts"}), None)) or "new_rounds" in data:
        return None
    lines, listed = data.get("summary"), data.get("facts")
    summary = "\n".join(line for line in (lines if isinstance(lines, list) else [lines]) if isinstance(line, str))
    if not (isinstance(listed, list) or (summary.strip() and wants_summary)):
        return None
    entries = listed if isinstance(listed, list) else []
    return Reply(summary.strip(" .…\n") and summary.strip(), [_proposal(e) for e in entries if isinstance(e, dict)])


def apply(rows: UserRows, proposals: Iterable[Proposal], said: Sequence[Message], known: Sequence[Fact]) -> None:
    for proposal in list(proposals)[:_MOST]:
        if source := source_of(proposal, said):
            replaced = next((fact for fact in known if fact.id == proposal.replaces), None)
            statement, held = statement_of(proposal, replaced), rows.facts.all(history=True)
            if not any(_settles(fact, statement, source) for fact in held):
                facts.learn(rows, statement, source.at, source=source.id, backdated=True)


def source_of(proposal: Proposal, said: Iterable[Message]) -> Message | None:
    """The user's latest message that bears the proposal out."""
    own = [message for message in said if message.role == "user"]
    return next((message for message in own[::-1] if _bears_out(message.text, proposal)), None)


def statement_of(proposal: Proposal, replaced: Fact | None = None) -> Statement:
    """In the slot that the rules give its words, if they know one, so that it meets the facts that they make."""
    statement = replace(as_statement(proposal.fact), retracts=False)
    if not statement.key.startswith("note:"):
        return statement
    kind = cast(FactKind, proposal.kind) if proposal.kind in get_args(FactKind) else statement.kind
    value = proposal.value if proposal.value and fold(proposal.value) in fold(proposal.quote) else statement.value
    # Name, city and likes have values of a fixed form, and an allergy is not for a model to retire.
    if replaced and replaced.key.startswith(("note:", "decision:", "project:")) and replaced.kind != "safety":
        return Statement(kind, replaced.key, value, statement.text)
    return Statement(kind, statement.key, value, statement.text)


def _bears_out(text: str, proposal: Proposal) -> bool:
    """Where the rules read a message so, the words may differ: "Name is Dana" for "I'm Dana"."""
    if supports(text, proposal.quote, proposal.fact):
        return True
    read = (statement for statement in read_statements(text) if not statement.retracts)
    return any(fold(statement.text) == fold(proposal.fact).rstrip(".。") for statement in read)


def _settles(fact: Fact, statement: Statement, source: Message) -> bool:
    """Whether the rules have read this already, or something since."""
    if fact.key == statement.key and message_number(fact.source or "") >= message_number(source.id):
        return True
    if fact.source == source.id:
        return max(overlap(fact.text, statement.text), overlap(statement.text, fact.text)) >= _SAME
    repeats = min(overlap(fact.text, statement.text), overlap(statement.text, fact.text)) >= 0.9
    return repeats and fact.until is None and fact.key != statement.key


def _proposal(entry: dict[str, Any]) -> Proposal:
    fields = {"fact": entry.get("fact") or entry.get("text")} | {
        name: entry.get(name) for name in ("quote", "kind", "value", "replaces")
    }
    return Proposal(**{name: value.strip() if isinstance(value, str) else "" for name, value in fields.items()})
