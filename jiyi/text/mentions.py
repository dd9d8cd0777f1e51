"""The words by which something that was said can be known again, when it is echoed or named in part."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from jiyi.text import HAN, fold
from jiyi.text.redaction import Span, without_marks
from jiyi.text.words import CHINESE_STOP_WORDS, ENGLISH_STOP_WORDS, QUESTION, terms

_TOKEN = re.compile(rf"[{HAN}]|[^\W_{HAN}]+|[^\w\s]|\0")
_HAN = re.compile(f"[{HAN}]")
_HAN_RUN = re.compile(f"[{HAN}]+")
_PARTICLES = re.compile("我们?|[的了]|[这那][个件些]")
_LONGEST_RUN = 8
_TITLE = r"(?:(?<=\b[DMS][rst])|(?<=\bMrs)|(?<=\bProf))\."
_CLAUSE = re.compile(rf"(?:[^，。！？；!?;,.\n]+|(?<=\w)[.,](?=[0-9A-Za-z])|{_TITLE})++[?？]?")
_JOINT = re.compile(r"(?i) (?:and|but|so|because) (?=(?:i|my|we|our)\b)|(?:而且|另外|还有|但是|然后)(?=我)")
_CODE = re.compile(r"(?a)\+?\d[\d -]{5,30}\d|[\w.+-]{1,64}@[\w.-]{1,64}\w|\b(?=[\w-]{0,40}\d)\w[\w,.-]{1,40}\w")
_AMOUNT = re.compile(r"[\d.一二两三四五六七八九十]{1,6}[百千万亿][\d零一二两三四五六七八九十百千万]{0,12}")
_PROPER = re.compile(
    r"(?:(?<=[^.!?\n] )|(?<=\b[DM][rs]\. )|(?<=\bMrs\. ))(?!(?:Dr|Mrs?|Ms|Prof)\b)[A-Z][a-z][\w'-]*(?: [A-Z][\w'-]+)*"
)
_TAIL = re.compile(r"(?:,? (?:19|20)\d\d\b|,(?: [A-Z\d][\w-]+){1,3}(?= *(?:[.,;!)\n]|$)| (?:and|but|with|now)\b))+")
_GOES_ON = re.compile(
    r"(?i)(?:and )?(?:it|its|he|she|his|her|they|their|which|who|that'?s|due|about|around)\b|[\d$£€¥]"
    r"|[他她它]|[就一大现平]?[直概约在时]?(?:[放藏停]在|[在是叫]|花了|每个?[月年天])|一共|总共|大[概约]"
    r"|[^我，]{1,2}了[\d一两二三四五六七八九十]"
)
_CALENDAR = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|January|February|March|April|May|June|July|August"
    r"|(?:Septem|Octo|Novem|Decem)ber|(?:19|20)\d\d"
)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MONTH = re.compile(rf"(?i)\b(?:{'|'.join(month[:3] for month in _MONTHS)})")
_AND = re.compile(" (?:and|but|so|because) ")
_OF_SELF = re.compile(r"\b(?:my|our|i|we|me)\b|我|咱")
_BEFORE_PLACE = re.compile(r"^.*?(?:住在|住|搬到了?|搬去了?|来自|老家[在是]|现居|定居在?|家在)")


def clauses(text: str) -> list[str]:
    parts = (part for match in _CLAUSE.findall(text) for part in _JOINT.split(match))
    return [clause for part in parts if (clause := part.strip())]


def clause_spans(text: str) -> list[Span]:
    spans, end = [], 0
    for clause in clauses(text):
        end = (start := text.index(clause, end)) + len(clause)
        spans.append((start, end))
    return spans


def part_holding(text: str, clause: Span, values: Sequence[Span]) -> Span:
    """A clause less what "and" joins to the part with the values: "I live in Leeds and need a script"."""
    start, end = clause
    for joint in _AND.finditer(text, start, end) if values else ():
        if joint.end() <= min(values)[0]:
            start = joint.end()
        elif joint.start() >= max(stop for _, stop in values):
            return start, joint.start()
    return start, end


def date_forms(text: str) -> set[str]:
    """The usual ways to write the day of the year that a text names."""
    if chinese := re.search(r"(\d\d?)月(\d\d?)", text):
        month, day = int(chinese[1]), int(chinese[2])
    elif (name := _MONTH.search(text)) and (number := re.search(r"\b(\d\d?)(?:st|nd|rd|th)?\b", text)):
        month, day = [one[:3] for one in _MONTHS].index(name[0].title()) + 1, int(number[1])
    else:
        return set()
    days = [f"{day}{ending}" for ending in ("", "st", "nd", "rd", "th")]
    forms = {form.format(one, _MONTHS[(month - 1) % 12]) for form in ("{1} {0}", "{} {}", "{} of {}") for one in days}
    return forms | {f"{month}月{day}日", f"{month}月{day}号"}


def is_question(text: str) -> bool:
    return bool(QUESTION.search(fold(text)))


def wording(text: str) -> set[str]:
    """Each word that carries meaning and each pair of them. In Chinese, each pair of characters."""
    tokens = _TOKEN.findall(fold(without_marks(text)))
    found = {token for token in tokens if _means(token) and len(token) > 2}
    for first, second in pairwise(tokens):
        if _means(first) and _means(second):
            found.add(("" if _HAN.search(first + second) else " ").join((first, second)))
    return found


def runs(text: str) -> set[str]:
    """Each stretch of a few words or characters, as it is written."""
    spans = [match.span() for match in _TOKEN.finditer(text)]
    return {text[start:end] for at, (start, _) in enumerate(spans) for _, end in spans[at : at + _LONGEST_RUN]}


def names(subject: str, text: str) -> bool:
    """Whether a text holds every word of a subject, in any form. Chinese words must stand whole."""
    seen = fold(text)
    chinese = [part for run in _HAN_RUN.findall(fold(subject)) for part in _PARTICLES.split(run) if part]
    stems = set(terms(_HAN_RUN.sub(" ", fold(subject))))
    return (
        bool(chinese or stems)
        and all(part in seen for part in [*chinese, *(stem[:3] for stem in stems if stem.isascii())])
        and (not stems or stems <= set(terms(seen)))
    )


def defines(subject: str, text: str) -> bool:
    """Whether a text says what the speaker's `subject` is: "My rent is 1200", but not "My rent strike is over"."""
    return bool(re.search(rf"(?:^|\bmy |我的?){re.escape(fold(subject))}(?: (?:is|are) |[是:])", fold(text)))


def is_date_word(word: str) -> bool:
    return bool(_CALENDAR.fullmatch(word))


def characters(text: str) -> set[str]:
    """The Chinese characters that carry meaning."""
    return set(_HAN.findall(fold(without_marks(text)))) - CHINESE_STOP_WORDS


def particulars(text: str) -> set[str]:
    """Numbers, codes, addresses and proper names: what gives a thing away by itself."""
    text = without_marks(text)
    found = (match.removesuffix("'s") for pattern in (_CODE, _AMOUNT, _PROPER) for match in pattern.findall(text))
    return {
        match
        for match in found
        if not _CALENDAR.fullmatch(match) and match.split()[0].lower() not in ENGLISH_STOP_WORDS
    }


def said_of(is_named: Callable[[str], object], text: str) -> list[Span]:
    """The clauses that tell of something, with those that go on about it: "I have a key, it's under the mat"."""
    told, follows = [], False
    for span in clause_spans(text):
        clause = text[slice(*span)]
        follows = bool(is_named(clause) or (follows and _GOES_ON.match(clause) and not is_question(clause)))
        if follows:
            told.append(span)
    return told


def tail(value: str, text: str) -> str:
    """The state after a city, or the year after a day."""
    at = text.find(value)
    found = _TAIL.match(text, at + len(value)) if at >= 0 else None
    return found[0] if found else ""


def name_parts(name: str) -> set[str]:
    """People are greeted by a part of their name."""
    if _HAN.match(name):
        return {name[-2:], name[1:]} if len(name) > 2 else set()
    return {part for part in name.split() if len(part) > 1 and part.lower() not in ENGLISH_STOP_WORDS}


def place_parts(statement: str) -> set[str]:
    """The province, district and street that a Chinese statement names along with a city."""
    if not (lead := _BEFORE_PLACE.match(statement)):
        return set()
    place = statement[lead.end() :]
    return {part for part in (place, *re.split("(?<=..)[省市区县]", place)) if len(part) > 1}


def is_of_self(subject: str) -> bool:
    return bool(_OF_SELF.search(fold(subject).strip()))


def opens_with(words: str, clause: str) -> bool:
    """Whether they are what a clause is about. One word may come first: "the", "my", "Project"."""
    return bool(re.match(rf"(?:[a-z]+ |我的)?{re.escape(fold(words).strip())}(?![a-z0-9])", fold(clause)))


def _means(token: str) -> bool:
    return token.isalnum() and token not in ENGLISH_STOP_WORDS and token not in CHINESE_STOP_WORDS
