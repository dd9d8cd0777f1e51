"""Facts that are given as such, by `remember` or `edit`, and not found in a message."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime

from jiyi.memory import facts
from jiyi.memory.facts import speakers
from jiyi.memory.facts.grounding import share, stance_of
from jiyi.memory.facts.reader import read
from jiyi.memory.facts.statements import as_statement, is_placed, is_single
from jiyi.records import Fact, Statement
from jiyi.store import UserRows
from jiyi.text import dates, fold, mentions
from jiyi.text.own_words import LONGEST_MESSAGE
from jiyi.text.words import terms, units

_COPULA = re.compile(r"(?i) (?:is|are)(?: now)? |[是为] ?")
_SAME_WORDS = 0.75
_SHORT_WORD = 5  # letters
_BARE = 5  # terms


def remember(rows: UserRows, statement: Statement, alike: Iterable[str], at: datetime) -> Fact:
    """Store a statement in the place of what it takes back, and of those of the facts `alike` that it says anew."""
    fact = facts.learn(rows, facts.dated(statement, at), at)
    assert fact is not None
    found = read(statement.text, about_user=True) if len(statement.text) <= LONGEST_MESSAGE else []
    for ending in (one.statement for one in found if one.statement.retracts and one.statement.key != fact.key):
        if ended := facts.learn(rows, ending, at):
            facts.retire(rows, ended, at, fact)
    for other in rows.facts.get(alike).values():
        if other.id != fact.id and not other.until and _is_restated(other, statement):
            facts.retire(rows, other, at, fact)
            if statement.kind == "note" and other.kind not in ("note", "working"):  # An allergy stays in every prompt.
                rows.facts.update(fact := replace(fact, kind=other.kind), kind=other.kind)
    return fact


def _is_restated(old: Fact, new: Statement) -> bool:
    """Facts in the rules' slots are left to those, and other speakers' to them."""
    if is_placed(old) or len(old.text) + len(new.text) > LONGEST_MESSAGE:
        return False
    return _is_reworded(old.text, new.text) or ((frame := _frame(old.text)) is not None and frame == _frame(new.text))


def _is_reworded(old: str, new: str) -> bool:
    """Whether one has the other's words, and few more. Who, which, when and how many must be the same."""
    fewer, more = sorted((units(old), units(new)), key=len)
    # The stemmer leaves "write" and "written" apart. Longer words that start alike may be two drugs.
    forms = {word for word in fewer - more for other in more - fewer if _are_forms(word, other) and len(fewer) > 3}
    is_contained = fewer - forms <= more and len(fewer) >= max(_SAME_WORDS * len(more), 2)
    if not is_contained or _details(old) != _details(new):
        return False
    (is_denied, whose), (was_denied, whose_before) = stance_of(new), stance_of(old)
    # A Chinese character is not a word, so one more can make another thing of it: 牛奶 and 牛奶糖.
    return whose == whose_before and (len(fewer) == len(more) or (is_denied == was_denied and new.isascii()))


def _are_forms(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    return len(short) == _SHORT_WORD and long.startswith(short[:-1]) and long.endswith("en")


def _details(text: str) -> list[str]:
    folded = fold(text)
    days = [folded[slice(*period.span)] for period in dates.periods(folded, date(2000, 1, 1))]
    names = sorted(map(fold, mentions.particulars(text)), key=folded.find)
    return [*days, *names, *re.findall(r"\d+|\b[a-z]\b(?<!\ba)(?<!\bi)(?<!'.)", folded)]


def _frame(text: str) -> tuple[frozenset[str], frozenset[str]] | None:
    """For "X is Y", where Y opens with a number, a name or a day: X, and the rest of Y. "Salary is 85k" has one."""
    subject, *rest = _COPULA.split(text, maxsplit=1)
    if not (rest and terms(subject) and (details := _details(f"it is {rest[0]}"))):
        return None
    value = fold(rest[0])
    if terms(value[: min(map(value.find, details))]):  # "Leo is allergic to Aspirin" may be one of many.
        return None
    for detail in details:
        value = value.replace(detail, " ")
    return frozenset([*terms(subject), *_details(subject)]), frozenset(terms(value))


def correct(rows: UserRows, old: Fact, statement: Statement, at: datetime) -> Fact:
    """Put a statement in a fact's place, as its next version. Another speaker's fact stays theirs."""
    if speaker := speakers.split_key(old)[0]:
        name = old.text.partition(": ")[0]
        own = as_statement(speakers.without_name(statement.text, name))
        statement = speakers.about(speaker, _in_place_of(speakers.unattributed(old), own, at), name)
    else:
        statement = _in_place_of(old, statement, at)
    old = facts.retire(rows, old, at) if not old.until else old
    fact = facts.learn(rows, statement, at)
    assert fact is not None
    if fact.kind != statement.kind and fact.since == at:  # It was taken for a passing note.
        rows.facts.update(fact := replace(fact, kind=statement.kind), kind=statement.kind)
    if not old.replaced_by:
        facts.retire(rows, old, at, fact)
    return fact


def _in_place_of(old: Fact, new: Statement, at: datetime) -> Statement:
    """It keeps the old fact's kind, and its days and its slot unless the words give others.

    A bare value takes the old one's place in its words: "Cork" for "Lives in Leeds" is "Lives in Cork".
    """
    if not is_placed(new) and (value := _value_in(old)) and _is_bare(new.text, old.text.replace(value, " ")):
        worded = as_statement(old.text.replace(value, new.text))
        new = worded if is_placed(worded) else replace(worded, value=new.text)
    if old.kind == "lesson":
        new = replace(new, key=old.key, value=old.value)
    elif not is_placed(new) and (is_single(old.key) or not is_placed(old)):
        new = replace(new, key=old.key)
    new = facts.dated(replace(new, kind=old.kind, retracts=False), at)
    return replace(new, starts=old.starts, ends=old.ends) if _days_named(new.text) == _days_named(old.text) else new


def _value_in(fact: Fact) -> str:
    value = str(fact.value)
    return value if fact.kind in ("identity", "person", "safety") and value in fact.text and value != fact.text else ""


def _is_bare(text: str, frame: str) -> bool:
    is_short = len(terms(text)) <= _BARE and len(text.split()) <= 3
    return is_short and not (share(frame, text, text) or stance_of(text)[0])


def _days_named(text: str) -> object:
    folded, anyday = fold(text[:LONGEST_MESSAGE]), date(2000, 1, 1)
    return [(period.first, period.last) for period in dates.periods(folded, anyday)], dates.last_day(folded, anyday)
