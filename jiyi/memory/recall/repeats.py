"""Leaving out of recall the answers that only repeat the user, as "Got it, you live in Leeds" does.

The user's message and its fact already say all of it, and a third copy would take the place of another hit.
"""

from collections.abc import Mapping, Sequence

from jiyi.memory.facts.known import Known
from jiyi.memory.recall import cues
from jiyi.memory.recall.ranking import Ranked
from jiyi.records import Message
from jiyi.store import UserRows
from jiyi.text import fold
from jiyi.text.words import terms

_LONGEST = 400  # characters of an answer


def repeating(rows: UserRows, ranked: Sequence[Ranked], stored: Mapping[str, Message], facts: Known) -> set[str]:
    """The ids of the answers among the hits that add no word to the message before them and to its facts."""
    suspects = {
        (hit.id, hit.previous): rest
        for hit in ranked
        if hit.previous and not hit.is_reply and hit.id in stored and (rest := _confirmed(stored[hit.id]))
    }
    said = {**stored, **rows.messages.get({previous for _, previous in suspects} - stored.keys())}
    found = set()
    for (answer, previous), rest in suspects.items():
        if previous in said and said[previous].role == "user":
            told = [said[previous].text, *(fact.text for fact in facts.taken_from(previous))]
            if rest <= _words(fold(" ".join(told))):
                found.add(answer)
    return found


def _confirmed(message: Message) -> set[str]:
    """The words of a short answer that opens with an acknowledgement. One with a name is a person's, in a group."""
    if message.role != "assistant" or message.name or len(message.text) > _LONGEST:
        return set()
    return _words(cues.after_acknowledging(fold(message.text)) or "")


def _words(folded: str) -> set[str]:
    """Stems and single characters, with the denials: a "not" is no term, but may be the point."""
    words = set(cues.WORD.findall(folded))
    return set(terms(" ".join(words))) | {"not" for word in words if word in cues.DENIALS}
