"""Choosing the lines of evidence that answer a question."""

from dataclasses import replace
from itertools import pairwise, takewhile

from jiyi.offline.evidence import Line
from jiyi.offline.languages import has
from jiyi.offline.question import Question
from jiyi.offline.reading import CLOSED_KINDS, KINDS, MANY_VALUED, ME, SOMETHING, Word

# How well a line answers a question.

_ENOUGH = 0.6
_ENOUGH_OF_A_CHOICE = 0.4
"""A line names only one of the alternatives."""
_SHOWN = 0.9
"""The credit for a concept that is shown but not named."""
_KIND_UNCONFIRMED = 0.8


def fit(question: Question, line: Line, *, with_topic: bool = False) -> float:
    """From 0, for a line that is no answer, to 1. `with_topic` lets it borrow the words of the clause it leans on."""
    parts = [line.topic, line] if with_topic and line.topic else [line]
    credits = {word: _credit(word, question, parts) for word in question.words + question.kind}
    if not any(credits.values()) or not _gives(question, line) or not _same_subject(question, parts, credits):
        return 0
    if question.wanted != "either" and _contradicts(question, parts, credits):
        return 0
    covered = _coverage(question, credits)
    if covered < (_ENOUGH_OF_A_CHOICE if question.wanted == "either" else _ENOUGH):
        return 0
    return covered * _kind_fit(question, line, credits)


def news(question: Question, line: Line) -> list[Word]:
    """What the line says that the question does not."""
    return [w for w in line.words if w.role != "light" and w.key != "like" and not _asked(w, question)]


def _asked(word: Word, question: Question) -> bool:
    if word.key in question.keys:
        return "breed" not in word.implies or word.text in question.plain
    return word.character and word.text in question.plain


def _matches(word: Word, words: tuple[Word, ...]) -> list[Word]:
    return [each for each in words if word.key == each.key or word.key in each.implies]


def _credit(word: Word, question: Question, parts: list[Line]) -> float:
    named = any(_matches(word, part.words) for part in parts)
    text = " ".join(part.plain for part in parts)
    if word.character:
        pairs = _pairs(word, question)
        if any(pair in text for pair in pairs):
            return 1
        whole = named or any(each.text.endswith(word.text) for part in parts for each in part.words)
        return 0 if word.text not in text else 1 if whole and not pairs else 0.5
    if named or (not word.text.isascii() and len(word.text) > 1 and word.role == "content" and word.text in text):
        return 1
    return _SHOWN if any(_matches(word, part.shown) for part in parts) else 0


def _pairs(word: Word, question: Question) -> list[str]:
    """A character with each unknown neighbour. Alone, it would match half of some other word."""
    beside = {each.start: each.text for each in question.words + question.kind if each.character}
    before, after = beside.get(word.start - 1), beside.get(word.start + 1)
    return [pair for pair in (before and before + word.text, after and word.text + after) if pair]


def _coverage(question: Question, credits: dict[Word, float]) -> float:
    words = question.words
    if not any(word.strong for word in words):
        words = tuple(word for word in words if word.key != "need") or words  # "what are my plans for Friday?"
        words += question.kind if any(credits[word] for word in question.kind) else ()
    total = covered = 0.0
    for word, following in zip(words, (*words[1:], None), strict=False):
        weight = 0.2 if not word.strong else 0.5 if word.character and _pairs(word, question) else 1.0
        if not credits[word] and following and following.joined and credits[following]:
            weight /= 2  # a modifier that the line leaves out
        total += weight
        covered += weight * credits[word]
    return covered / total if total else 0


def _gives(question: Question, line: Line) -> bool:
    """Whether the line holds the sort of thing that is wanted."""
    match question.wanted:
        case "whether" | "either":
            return True
        case "number":
            return has("number", line.plain)
        case "when":
            return has("gives when", line.plain)
        case "what" if "name" in question.keys:
            return any(word.key.startswith("=") or word.proper for word in news(question, line))
        case "what":
            return bool(news(question, line)) or any(word.key in ("diet", "end") for word in line.words)
        case "where":
            return has("gives where", line.plain) and any(word.strong for word in news(question, line))
        case _:
            return has(f"gives {question.wanted}", line.plain) and any(word.strong for word in news(question, line))


def _same_subject(question: Question, parts: list[Line], credits: dict[Word, float]) -> bool:
    """Whether the line is about the person or thing that the question is about."""
    words = tuple(word for part in parts for word in part.words + part.shown)
    strong = [word for word in question.words if word.strong]
    last_predicate = max((at for at, word in enumerate(strong) if word.role == "predicate"), default=-1)
    subject = [word for word in strong[: last_predicate + 1] if word.role == "content"]
    if question.wanted != "either":
        needed = [word for word in strong if word.role in ("person", "predicate") or (word.proper and word.start)]
        if not all(credits[word] for word in needed) or (subject and not any(credits[word] for word in subject)):
            return False
    if question.owner is None or question.wanted == "who":
        return True
    if question.owner == ME:
        checked = [word for word in strong if word.role == "predicate" or word is strong[0]]
    else:
        checked = [word for word in strong if word.role == "predicate"]
    for word in checked:
        found = _matches(word, words)
        if found and not any(_owned(each, word, question, parts[0]) for each in found):
            return False
    return True


def _owned(found: Word, word: Word, question: Question, line: Line) -> bool:
    if found.owner == SOMETHING:
        opening = next((each for each in line.words if each.owner == SOMETHING), found)
        return word.role != "predicate" or _asked(opening, question) or bool(opening.implies & question.keys)
    if question.owner and found.owner:
        relation = next((each for each in line.words if each.key == found.owner[-1]), None)
        if relation and question.owner[-1] in relation.implies and question.owner[:-1] == found.owner[:-1]:
            return True
    return found.owner == question.owner


def _contradicts(question: Question, parts: list[Line], credits: dict[Word, float]) -> bool:
    """Whether the line has another word just where the question has one that the line lacks: car key, house key."""
    words = [word for part in parts for word in part.words]
    for calendar in ("weekday", "day"):
        asked, told = ({_day(w) for w in side if has(calendar, w.text)} for side in (question.words, words))
        if asked and told and not asked & told and question.wanted != "whether":
            return True
    if question.wanted in ("where", "who") and _names_a_part(question, words):
        return True
    compounds = [(a, b) for a, b in pairwise(words) if b.joined]
    for first, second in pairwise(question.words):
        if not second.joined or not (first.role == second.role == "content"):
            continue
        for a, b in compounds:
            other_modifier = credits[first] < _SHOWN and b.key == second.key and _rival(a, question)
            other_head = credits[second] < _SHOWN and a.key == first.key and _rival(b, question)
            if other_modifier or other_head:
                return True
    return False


def _names_a_part(question: Question, words: list[Word]) -> bool:
    """Whether the thing asked for only qualifies another: the car keys are not the car."""
    head = next((word for word in reversed(question.words) if word.strong), None)
    if head is None or head.role == "predicate" or not has("asks for a thing", question.plain):
        return False
    for at, (word, following) in enumerate(pairwise(words)):
        if word.key == head.key and following.joined and _rival(following, question) and not following.proper:
            unknown = list(takewhile(lambda each: each.joined and each.character, words[at + 1 :]))
            return len(unknown) > 2 if following.character else not has("verb form", following.text)
    return False


def _day(word: Word) -> str:
    """周三 and 星期三 end alike, and 明天 and 明晚 start alike."""
    return word.key[:4] if word.text.isascii() else word.text[-1 if has("weekday", word.text) else 0]


def _rival(word: Word, question: Question) -> bool:
    return word.role == "content" and not _asked(word, question) and not word.implies & question.keys


def _kind_fit(question: Question, line: Line, credits: dict[Word, float]) -> float:
    if not question.kind or credits[question.kind[-1]]:
        return 1 if all(credits[word] for word in question.kind) else 0.9
    wanted = {word.key for word in question.kind}
    new = news(question, line)
    kinds = {kind for word in new + list(line.shown) for kind in (word.key, *word.implies)} & KINDS
    if wanted & CLOSED_KINDS or (kinds and (wanted & KINDS or "like" in question.keys)):
        return 0
    # With little else to go by, the answer must at least be a name.
    vague = not any(word.strong for word in question.words) or (wanted & KINDS and line.plain.isascii())
    if vague and not any(word.proper for word in new):
        return 0
    return _KIND_UNCONFIRMED


# Choosing the lines that answer a question.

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
