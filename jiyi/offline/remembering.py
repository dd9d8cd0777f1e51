"""The offline model's part in memory: calling its tools, and confirming what was noted."""

import re
from collections.abc import Sequence
from dataclasses import replace

from jiyi.memory.facts.statements import read_statements
from jiyi.memory.facts.values import values_of
from jiyi.memory.forgetting.requests import proposed_subject, read_subject
from jiyi.memory.secrets import mask
from jiyi.offline.evidence import SLOTS
from jiyi.offline.languages import Phrasebook, second_person
from jiyi.offline.prompt import Prompt, outcomes
from jiyi.records import Statement
from jiyi.store.pending import ERASURE
from jiyi.text import fold, mentions
from jiyi.text.own_words import split_words
from jiyi.text.redaction import Redactor, without_marks
from jiyi.tools.results import error_code
from jiyi.tools.wording import Request

# The calls to memory's own tools: keeping facts where nothing else keeps them, and proposing to forget.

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


# Telling the user which facts of their message were noted.

_LONGEST_FRAME = 3  # words, as in "does not eat"
_ABOUT_USER = ("identity", "preference", "safety")


def noted(prompt: Prompt, profile: dict[str, str]) -> list[Statement]:
    """The facts that the user has just stated. Where memory made the prompt, only those that it shows to be stored."""
    # Without memory nothing has masked the messages yet, and a secret is never to be repeated.
    previous = mask(prompt.window[-1].said).text if prompt.window else ""
    stated = read_statements(mask(prompt.current.said).text, previous)
    latest = {statement.key: statement for statement in stated}
    facts = [fact for fact in latest.values() if not fact.retracts and without_marks(fact.text) == fact.text]
    if prompt.today:
        return [fact for fact in facts if _is_stored(fact, prompt)]
    return [fact for fact in facts if fact.key not in SLOTS or fact.value == profile.get(fact.key)]


def confirmation(facts: list[Statement], say: Phrasebook) -> list[str]:
    """The sentences that repeat the facts to the user."""
    sentences = [say("introduced", name=fact.value) for fact in facts if fact.key == "name"]
    worded = [(fact, _to_user(fact, say)) for fact in facts if fact.key != "name"]
    if told := [text for _, text in worded if text]:
        listed = say("and").join(filter(None, [say("comma").join(told[:-1]), told[-1]]))
        sentences.append(say("confirmed", facts=listed))
    if quotes := [say("quoted", text=fact.text) for fact, text in worded if not text]:
        sentences.append(say("noted", facts=say.listed(quotes)))
    return sentences


def _is_stored(fact: Statement, prompt: Prompt) -> bool:
    notes = [*prompt.memory, *(note for note in prompt.recalled if note.label == "fact")]
    texts = [note.text for note in notes if note.label != "summary"] + recorded(prompt)
    # In a group chat, the text of another speaker's fact follows their name.
    return any(f": {fold(text)}".endswith(f": {fold(fact.text)}") for text in texts) or any(
        note.label == fact.key and fold(note.text) == fold(str(fact.value)) for note in notes
    )


def _to_user(fact: Statement, say: Phrasebook) -> str | None:
    """The fact in the second person, or None if it is to be quoted.

    Forgetting finds a fact in an answer by its whole text or by its value. So the text is changed only where little
    more than a verb leads up to the value, and nothing telling can be left behind.
    """
    if fact.kind not in (*_ABOUT_USER, "person") or re.search(r"\b(?:their|themselves)\b", fact.text):
        return None
    text = second_person(fact.text, "person" if fact.kind == "person" else "user", say.language)
    if text is None or fold(fact.text) in fold(text):
        return text
    starts = [start for start, end in Redactor(values_of(fact)).spans(fact.text) if end == len(fact.text)]
    frame = fact.text[: min(starts, default=0)].split()
    return text if starts and len(frame) <= _LONGEST_FRAME and all(map(str.isalpha, frame)) else None
