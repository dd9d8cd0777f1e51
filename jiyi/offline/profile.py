"""The user's name and city."""

from jiyi.memory.facts.statements import read_statements
from jiyi.offline.lexicon import first_person
from jiyi.offline.prompt import Prompt
from jiyi.text import fold

SLOTS = ("name", "city")


def read_profile(prompt: Prompt) -> dict[str, str]:
    """The memory block's values. A slot that it leaves empty is filled from the conversation."""
    # Beside a managed memory, a summary may hold a value that has since been withdrawn.
    texts = [first_person(note.text) for note in prompt.memory if note.label == "summary" and not prompt.now]
    texts += (each.gist for each in (*prompt.window, prompt.current))
    profile: dict[str, str] = {}
    for previous, text in zip(["", *texts], texts, strict=False):
        for found in read_statements(text, previous):
            if found.key in SLOTS and not found.retracts:
                profile[found.key] = (found.guessed and profile.get(found.key)) or str(found.value)
            elif found.key in profile and (not found.value or fold(str(found.value)) == fold(profile[found.key])):
                del profile[found.key]
    return profile | {note.label: note.text for note in prompt.memory if note.label in SLOTS and note.text}
