"""The later word: what the user said of a hit's subject afterwards, which may have changed it.

"Lumen cancelled, so it's Casa Azul" shares no word with "Where is the offsite?". It does with the hit, "We booked Hotel
Lumen for the offsite". Where a fact has been replaced its `updates` say so; this is for what never became a fact.
"""

from collections.abc import Collection, Sequence

from jiyi.memory.facts.known import Known
from jiyi.memory.recall import Recall, cues, hit_of
from jiyi.memory.recall.excerpts import matching_part
from jiyi.records import Hit, Message
from jiyi.store import UserRows
from jiyi.text import fold, sentences
from jiyi.text.mentions import is_question
from jiyi.text.words import codes_in, names_in, terms

_SUBJECT_TOKENS = 50
_NAME = 3.0  # times the weight of another word
_LOOKED_AT = 4  # messages for each hit
_READ_CHARACTERS = 2000
_OF_ANY = [cues.SAYS[name] for name in ("taste", "event", "plan", "time")]


def later_words(
    recall: Recall, rows: UserRows, hits: Sequence[Hit], query: str, *, facts: Known, shown: Collection[str]
) -> dict[str, tuple[Hit, str]]:
    """By a hit's id: the last statement on its subject, and the hit's own words on that."""
    hits = [hit for hit in hits if hit.role != "document" and not hit.updates]
    subjects = {hit.id: matching_part(hit.text, query, _SUBJECT_TOKENS) for hit in hits}
    later = {hit.id: recall.later(rows, hit.id, _weighted(subjects[hit.id]), shown)[:_LOOKED_AT] for hit in hits}
    stored = rows.messages.get({id for ids in later.values() for id in ids})
    found = {}
    for hit in hits:
        if last := next((stored[id] for id in later[hit.id] if id in stored and _adds(stored[id], hit)), None):
            found[hit.id] = hit_of(last, hit.score, facts), subjects[hit.id]
    return found


def _weighted(subject: str) -> dict[str, float]:
    """Its words, less those that any subject may have, such as "I like", and single Chinese characters."""
    named = {
        term for name in (*names_in(subject), *codes_in(fold(subject))) if not name.isdecimal() for term in terms(name)
    }
    return {
        term: _NAME if term in named else 1.0 for term in terms(cues.without(_OF_ANY, fold(subject))) if len(term) > 1
    }


def _adds(later: Message, hit: Hit) -> bool:
    """Whether it tells something, and does not only ask about the thing or say it again."""
    told = (one for one in sentences(later.text[:_READ_CHARACTERS]) if "," in fold(one) or not is_question(one))
    return later.role == "user" and not set(terms(hit.text[:_READ_CHARACTERS])).issuperset(terms(" ".join(told)))
