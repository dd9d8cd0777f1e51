"""The days on which a fact holds, as far as its words say so plainly. What is in doubt is left to the model."""

import re
from datetime import date

from jiyi.text import fold
from jiyi.text.dates import last_day, periods
from jiyi.text.mentions import clauses

Days = tuple[date | None, date | None]

_LONGEST = 300  # characters
_UNBOUNDED = re.compile(
    # The day comes round again, or the fact begins on it, or has held for that long already.
    r"\b(?:every|each|annual\w*|yearly|birthday|bday|born|anniversary|from|since|after|as of|start\w*|begin\w*"
    r"|onwards?|effective|mov(?:e|es|ing)|new|had|been|was|were|now|already|ha(?:s|ve)(?= \w+ed\b))\b"
    r"|'ve\b(?! got)|每|生日|纪念|周年|起(?![飞床])|开始|以后|之后|搬|新的?|已经"
)
_JOINT = re.compile(
    r"\b(?:and|but|then|so|plus|when|if|except|unless)\b|[(（:：—–]\D| - |然后|并且|还要|再|长期|一直|但"
)
_UP_TO = re.compile(r"(?:\b(?:until|till|til|through|by|before)\W*(?:the )?|直?到|截至|截止)$")


def days_of(kind: str, key: str, text: str, said_on: date) -> Days:
    """The first and the last day, or None for either.

    Only a note, a deadline or a course of medicine gets any. A job or a home outlasts the day that is named with it.
    """
    if not (kind == "note" or key.endswith(":deadline") or "medicine:" in key) or len(text) > _LONGEST:
        return None, None
    folded = fold(text)
    # Of two clauses the day may belong to one: "Is on lithium, blood test next Tuesday".
    if _UNBOUNDED.search(folded) or len(clauses(text)) > 1 or _JOINT.search(folded):
        return None, None
    named = periods(folded, said_on)
    # A day that is over belongs to a story, and "today" to a working note.
    if any(period.last <= said_on for period in named) or len(named) > 1:
        return None, None
    if not named:
        return None, last_day(folded, said_on)
    first, last, (start, _) = named[0].first, named[0].last, named[0].span
    if folded.startswith("until", start) or _UP_TO.search(folded[:start]):
        return None, last
    return first, last_day(folded, last) or last
