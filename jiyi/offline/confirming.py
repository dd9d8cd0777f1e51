"""Telling the user which facts of their message were noted."""

import re

from jiyi.memory.facts.statements import read_statements
from jiyi.memory.facts.values import values_of
from jiyi.memory.secrets import mask
from jiyi.offline.evidence import SLOTS
from jiyi.offline.languages import Phrasebook, second_person
from jiyi.offline.prompt import Prompt
from jiyi.offline.remembering import recorded
from jiyi.records import Statement
from jiyi.text import fold
from jiyi.text.redaction import Redactor, without_marks

_LONGEST_FRAME = 3  # words, as in "does not eat"
_ABOUT_USER = ("identity", "preference", "safety")


def noted(prompt: Prompt, profile: dict[str, str]) -> list[Statement]:
    """The facts that the user has just stated. Where memory made the prompt, only those that it shows to be stored."""
    # Without memory nothing has masked the messages yet, and a secret is never to be repeated.
    previous = mask(prompt.window[-1].said).text if prompt.window else ""
    stated = read_statements(mask(prompt.current.said).text, previous)
    latest = {statement.key: statement for statement in stated}
    facts = [fact for fact in latest.values() if not fact.retracts and without_marks(fact.text) == fact.text]
    if prompt.now:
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
