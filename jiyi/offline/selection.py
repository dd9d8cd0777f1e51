"""Choosing the lines that answer a question."""

from dataclasses import replace
from itertools import pairwise

from jiyi.offline.concepts import KINDS, MANY_VALUED
from jiyi.offline.evidence import Line
from jiyi.offline.fit import fit, news
from jiyi.offline.lexicon import has
from jiyi.offline.question import Question
from jiyi.offline.reading import SOMETHING

_CANDIDATES = 20
_MOST_VALUES = 4
_CLOSE = 0.05


def select(question: Question, lines: list[Line]) -> list[Line]:
    """The best line, or a few where each gives another value, as for likes. None if nothing fits."""
    fitting = [pair for line in lines if _agrees(question, line) and (pair := _scored(question, line))[0]]
    fitting.sort(key=lambda pair: (pair[0], pair[1].recency), reverse=True)
    denials = [line for line in lines if line.negative]
    past = has("past", question.plain)
    current = [(score, line) for score, line in fitting[:_CANDIDATES] if past or not _withdrawn(line, lines, denials)]
    if not current:
        return []
    best = [line for score, line in current if score >= current[0][0] - _CLOSE]
    if past:
        return [min(best, key=lambda line: (not has("past", line.plain), line.recency))]
    if has("favourite", question.plain) and (favourites := [line for line in best if has("favourite", line.plain)]):
        return favourites[:1]
    if question.wanted == "what" and question.keys & MANY_VALUED and "name" not in question.keys:
        return _distinct(question, best)
    first = max(best, key=lambda line: (_exact(question, line), _named(question, line), line.recency))
    changes = (line for _, line in current if line.changed and line.recency > first.recency)
    return [max(changes, key=lambda line: line.recency, default=first)]


def _scored(question: Question, line: Line) -> tuple[float, Line]:
    alone = fit(question, line)
    # Where the topic itself answers, a clause about something else adds nothing to it.
    digresses = any(word.role == "predicate" and word.key not in question.keys for word in line.words)
    if (
        line.topic
        and not (digresses and fit(question, line.topic))
        and (borrowing := fit(question, line, with_topic=True)) > alone
    ):
        comma = ", " if line.text.isascii() else "，"
        return borrowing, replace(line, text=line.topic.text + comma + line.text)
    return alone, line


def _agrees(question: Question, line: Line) -> bool:
    """Whether the line is in the question's tense, and as negative as it is."""
    if has("past", line.plain) and not line.changed and not has("past", question.plain):
        return False
    if question.wanted in ("whether", "why") or "diet" in question.keys or has("cancelled", line.plain):
        return True
    return line.negative == question.negative


def _withdrawn(line: Line, lines: list[Line], denials: list[Line]) -> bool:
    """Whether a line that is no older says the opposite."""
    keys = _substance(line)
    opposites = (other for other in (lines if line.negative else denials) if other.negative != line.negative)
    for other in opposites:
        later = other.recency > line.recency or (other.recency == line.recency and other.negative)
        said = _substance(other) if later and _owners(other) <= _owners(line) else None
        if said and (said == keys or (other.negative and said <= keys)):
            return True
    return False


def _substance(line: Line) -> set[str]:
    verbs = set() if not has("ended", line.plain) else {"sell", "like"}
    return {word.key for word in line.words if word.strong} - {"food", "drink"} - verbs


def _owners(line: Line) -> set[tuple[str, ...]]:
    return {() if word.owner == SOMETHING else word.owner for word in line.words}


def _exact(question: Question, line: Line) -> bool:
    """Whether it is about the very thing asked for, and not about a copy of it or its case."""
    new = news(question, line)
    pairs = pairwise(line.words)
    return not any(b.joined and a.role == b.role == "content" and (a in new) != (b in new) for a, b in pairs)


def _named(question: Question, line: Line) -> bool:
    """Whether it has a word of the question's, and does not only imply one: an employer answers before a job does."""
    return any(word.key in question.keys for word in line.words if word.strong)


def _distinct(question: Question, lines: list[Line]) -> list[Line]:
    """A fact and the message that it came from say the same."""
    chosen: list[Line] = []
    told: set[str] = set()
    for line in lines:
        values = {word.key for word in news(question, line)} - KINDS
        if not chosen or (values - told and not (told and told <= values and line.source != chosen[0].source)):
            chosen.append(line)
            told |= values
    return chosen[:_MOST_VALUES]
