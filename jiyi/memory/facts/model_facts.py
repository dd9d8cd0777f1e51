"""Facts that a model proposes. Each is kept only if the user's own words bear it out."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast, get_args

from jiyi.memory import facts
from jiyi.memory.facts import speakers
from jiyi.memory.facts.reader import grammar_of, meant_sentences
from jiyi.memory.facts.statements import as_statement, read_statements
from jiyi.records import Fact, FactKind, Message, Statement
from jiyi.store import UserRows
from jiyi.store.messages import message_number
from jiyi.text import fold, mentions, without_reasoning
from jiyi.text.grammar import holds
from jiyi.text.own_words import SET_ASIDE, split_words
from jiyi.text.redaction import without_marks
from jiyi.text.words import terms

# Whether a user's message bears out a fact that a model has put into words of its own.

LONGEST_FACT = 200
_ENOUGH = 0.6
_SUBJECT = re.compile(r"\b(?:the )?user(?:'s)?\b|用户的?|^(?:is|has|likes|prefers|wants)\b")
_NEGATION = re.compile(r"n't\b|\b(?:not|cannot|no|never|dislikes?|hates?|stopped|quit|avoids?)\b|[不没别]|讨厌|戒")
_SOMEONE = re.compile(
    r"\bmy (?:\w+ )?(friend|colleague|coworker|boss|neighbou?r|wife|husband|partner|son|daughter|mother|mum|mom|father"
    r"|dad|sister|brother|roommate|client)\b|(同事|朋友|老板|邻居|室友|老婆|老公|儿子|女儿|妈|爸|姐|妹|哥|弟|客户)"
)
_SLOT_WORDS = {
    "name": re.compile(r"\b(?:name|call|go(?:es)? by|known as)|[名叫称]"),
    "city": re.compile(r"\b(?:liv(?:e|ing)|resid|mov(?:e|ing)|relocat|settl|based|home)|[住搬居家]|生活"),
}


def supports(message: str, quote: str, fact: str) -> bool:
    """The quote is the user's own assertion, and the fact says nothing that its sentences do not."""
    quoted = _bare(quote)
    if len(quoted) < 2 or not 0 < len(fact) <= LONGEST_FACT or without_marks(fact) != fact:
        return False
    if quoted not in _bare(message):
        return False
    passage = " ".join(
        one for one in _asserted(message) if overlap(quote, one) >= 0.5 or overlap(one, quote) >= _ENOUGH
    )
    seen, claim = fold(passage), _SUBJECT.sub("", fold(fact))
    clause = max(mentions.clauses(seen), key=lambda one: overlap(claim, one), default="")
    whose = _SOMEONE.search(clause)
    return (
        overlap(claim, passage) >= _ENOUGH
        and all(fold(word) in seen for word in mentions.particulars(fact) | set(re.findall(r"\d+", fact)))
        and bool(_NEGATION.search(claim)) == bool(_NEGATION.search(clause))
        and not (whose and whose.start() <= 2 and (whose[1] or whose[2]) not in claim)
    )


def names_slot(quote: str, key: str) -> bool:
    """Whether a quote says that it gives a `name` or a `city`. "I'm in Paris" does not."""
    return bool(_SLOT_WORDS[key].search(fold(quote)))


def is_lasting(message: str) -> bool:
    """Whether the sender's words ask for something beyond the next answer."""
    return any(holds(grammar_of(sentence).lasting, sentence) for sentence in _asserted(message))


def overlap(text: str, other: str) -> float:
    """The share of a text's words, or Chinese characters, that the other has too."""
    own = {term for term in terms(text) if term.isascii() or len(term) != 2}
    return len(own.intersection(terms(other))) / len(own) if own else 0.0


def _asserted(message: str) -> list[str]:
    """The clauses of the sender's own words, less questions and what is only supposed."""
    found = []
    for sentence in meant_sentences(split_words(message).own):
        grammar, kept = grammar_of(sentence), []
        for clause in mentions.clauses(sentence):
            if holds(grammar.doubt, clause):
                break
            if SET_ASIDE not in clause and not clause.endswith(("?", "？")) and not holds(grammar.question, clause):
                kept.append(clause)
        found.append(grammar.comma.join(kept))
    return found


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))


# Reading the model's reply, and keeping what passes.

_MOST = 12
_LONGEST_REPLY = 20_000
_SAME = 0.7
_PROFILE_KEYS = ("name", "city")


@dataclass(frozen=True, slots=True)
class Proposal:
    fact: str
    quote: str
    kind: str = ""
    value: str = ""
    replaces: str = ""


@dataclass(frozen=True, slots=True)
class Findings:
    summary: str
    facts: list[Proposal]


def read_reply(text: str, *, wants_summary: bool) -> Findings | None:
    """None if it is of no use. A reply in plain words is taken for the summary."""
    import json_repair

    text = without_reasoning(text[:_LONGEST_REPLY])
    if not (text.startswith(("{", "[{", "```")) or '"facts"' in text or '"summary"' in text):
        return Findings(text, []) if text and wants_summary else None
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
    return Findings(summary.strip(" .…\n") and summary.strip(), [_proposal(e) for e in entries if isinstance(e, dict)])


def apply(rows: UserRows, proposals: Iterable[Proposal], said: Sequence[Message], known: Sequence[Fact]) -> None:
    for proposal in list(proposals)[:_MOST]:
        if source := source_of(proposal, said):
            replaced = next((fact for fact in known if fact.id == proposal.replaces), None)
            statement, held = statement_of(rows, proposal, source, replaced), rows.facts.all(history=True)
            if not any(_settles(fact, statement, source) for fact in held):
                facts.learn(rows, statement, source.at, source=source.id, backdated=True)


def source_of(proposal: Proposal, said: Iterable[Message]) -> Message | None:
    """The latest message, of the user's or another speaker's, that bears the proposal out."""
    spoken = [message for message in said if message.role == "user"]
    return next((message for message in spoken[::-1] if _bears_out(message.text, _as_said(proposal, message))), None)


def statement_of(rows: UserRows, proposal: Proposal, source: Message, replaced: Fact | None = None) -> Statement:
    """The proposal as a fact about whoever said `source`. It replaces no one else's."""
    proposal = _as_said(proposal, source)
    statement = _placed(proposal)
    if statement.key in _PROFILE_KEYS:
        is_stated = any(read.key == statement.key and not read.guessed for read in read_statements(source.text))
        statement = replace(statement, guessed=not (is_stated or names_slot(proposal.quote, statement.key)))
    # Name, city and likes have values of a fixed form, and an allergy is not for a model to retire.
    if replaced and replaced.kind != "safety" and statement.key.startswith("note:"):
        speaker, key = speakers.split_key(replaced)
        if speaker == speakers.other_speaker(rows, source.name) and key.startswith(("note:", "decision:", "project:")):
            statement = replace(statement, key=key)
    return speakers.attributed(rows, statement, source.name)


def _as_said(proposal: Proposal, source: Message) -> Proposal:
    """A model names the speaker, whose own words do not."""
    fact = speakers.without_name(proposal.fact, source.name)
    quote = proposal.quote if proposal.quote in source.text else speakers.without_name(proposal.quote, source.name)
    return replace(proposal, fact=fact, quote=quote)


def _placed(proposal: Proposal) -> Statement:
    """In the slot that the rules give its words, if they know one, so that it meets the facts that they make."""
    statement = replace(as_statement(proposal.fact), retracts=False)
    if not statement.key.startswith("note:"):
        return statement
    kind = cast(FactKind, proposal.kind) if proposal.kind in get_args(FactKind) else statement.kind
    value = proposal.value if proposal.value and fold(proposal.value) in fold(proposal.quote) else statement.value
    return Statement(kind, statement.key, value, statement.text)


def _bears_out(text: str, proposal: Proposal) -> bool:
    """Where the rules read a message so, the words may differ: "Name is Dana" for "I'm Dana"."""
    if supports(text, proposal.quote, proposal.fact) and (_placed(proposal).kind != "instruction" or is_lasting(text)):
        return True
    read = (statement for statement in read_statements(text) if not statement.retracts)
    return any(fold(statement.text) == fold(proposal.fact).rstrip(".。") for statement in read)


def _settles(fact: Fact, statement: Statement, source: Message) -> bool:
    """Whether the rules have read this already, or something since."""
    if speakers.split_key(fact)[0] != speakers.split_key(statement)[0]:
        return False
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
