"""The calls to memory's own tools: keeping facts where nothing else keeps them, and proposing to forget."""

from collections.abc import Sequence
from dataclasses import replace

from jiyi.memory.facts.statements import read_statements
from jiyi.memory.forgetting.requests import proposed_subject, read_subject
from jiyi.offline.prompt import Prompt, outcomes
from jiyi.store.pending import ERASURE
from jiyi.text import mentions
from jiyi.text.own_words import split_words
from jiyi.tools.results import error_code
from jiyi.tools.wording import Request

RECORD = "record_to_memory"


def memory_calls(prompt: Prompt, tools: Sequence[str]) -> list[Request]:
    """They come first in a round, and once."""
    if prompt.current.calls:
        return []
    if ERASURE in tools and (subject := subject_to_forget(prompt)):
        return [Request(ERASURE, {"subject": subject})]
    stated = read_statements(prompt.current.gist) if RECORD in tools else ()
    return [Request(RECORD, {"content": statement.text}) for statement in stated if not statement.retracts]


def subject_to_forget(prompt: Prompt) -> str | None:
    """In "My code is 4471. Forget that.", it is the clause before."""
    clauses = mentions.clauses(split_words(prompt.current.gist).own)
    for position, clause in enumerate(clauses):
        if subject := proposed_subject(clause):
            return clauses[position - 1] if position and read_subject(subject).scope == "last fact" else subject
    return None


def recorded(prompt: Prompt) -> list[str]:
    """The texts of the facts that this round's calls have stored."""
    return [one.data["stored"] for one in outcomes(prompt.current) if one.tool == RECORD and "stored" in one.data]


def is_proposed(prompt: Prompt) -> bool:
    """Whether this round has proposed an erasure, about which the user will be asked."""
    results = (prompt.current.results.get(call["id"] or "") for call in prompt.current.calls if call["name"] == ERASURE)
    return any(result and not error_code(result) for result in results)


def without_memory_calls(prompt: Prompt) -> Prompt:
    """Their results are nothing to tell the user."""
    calls = [call for call in prompt.current.calls if call["name"] not in (RECORD, ERASURE)]
    return replace(prompt, current=replace(prompt.current, calls=calls))
