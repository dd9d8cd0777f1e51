"""The words by which something that was said can be known again, when it is echoed or named in part."""

import re
from collections.abc import Callable
from itertools import pairwise

from jiyi.language import cues, stop_words
from jiyi.language.redaction import without_marks
from jiyi.language.text import HAN, fold
from jiyi.language.words import terms

_TOKEN = re.compile(rf"[{HAN}]|[^\W_{HAN}]+|[^\w\s]|\0")
_HAN = re.compile(f"[{HAN}]")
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
_PREDICATE = re.compile(
    rf"(?:[是叫]|[放藏停]在)了?([{HAN}]{{2,}}?)[了的呢]?$|\b(?:is|are) (?:\w+ the )?(\w+(?: \w+)+)$"
)
_CALENDAR = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|January|February|March|April|May|June|July|August"
    r"|(?:Septem|Octo|Novem|Decem)ber|(?:19|20)\d\d"
)
_OF_SELF = re.compile(r"\b(?:my|our|i|we)\b|^我|^咱|^自己")
_DEFINITE = re.compile(r"(?:[Tt]he|[Tt]hat|[Tt]hose) [a-z]|[那这][个件次些]")
_BEFORE_PLACE = re.compile(r"^.*?(?:住在|住|搬到了?|搬去了?|来自|老家[在是]|现居|定居在?|家在)")
_AGES = (
    "{} years old",
    "{} year",
    "{} yrs",
    "am {}",
    "are {}",
    "i'm {}",
    "you're {}",
    "aged {}",
    "{}岁",
    "{} 岁",
    "今年{}",
)
_ASKS_TO_ERASE = re.compile(
    r"(?<!n't )(?<!not )(?<!never )(?<!i )\b(?:forget|erase|delete|remove|wipe|unlearn|purge|scrub|drop|get rid of)\b"
    r"|(?:n't|not|stop|never|no longer) (?:\w+ ){0,3}(?:remember|keep|stor|sav)"
    r"|\b(?:from|out of) your (?:memory|records)"
    r"|\b(?:take back|withdraw|retract|disregard) (?:what|my|that)\b|\btake (?:it|that) back\b"
    r"|(?<![别要能])(?<!不会)忘[掉却]|请忘|^忘[了记]我|忘[了记].*吧|[删抹]|[清移擦][除空掉]|[收撤]回|当我没|作废"
    r"|(?:别|不要|不用|不想让你|不希望你|不想被)再?(?:记|保存|保留)"
)


def clauses(text: str) -> list[str]:
    parts = (part for match in _CLAUSE.findall(text) for part in _JOINT.split(match))
    return [clause for part in parts if (clause := part.strip())]


def is_question(text: str) -> bool:
    return bool(cues.QUESTION.search(fold(text)))


def wording(text: str) -> set[str]:
    """Each word that carries meaning and each pair of them. In Chinese, each pair of characters."""
    tokens = _TOKEN.findall(fold(without_marks(text)))
    found = {token for token in tokens if _means(token) and len(token) > 2}
    for first, second in pairwise(tokens):
        if _means(first) and _means(second):
            found.add(("" if _HAN.search(first + second) else " ").join((first, second)))
    return found


def characters(text: str) -> set[str]:
    """The Chinese characters that carry meaning."""
    return set(_HAN.findall(fold(without_marks(text)))) - stop_words.CHINESE


def particulars(text: str) -> set[str]:
    """Numbers, codes, addresses and proper names: what gives a thing away by itself."""
    text = without_marks(text)
    found = (match.removesuffix("'s") for pattern in (_CODE, _AMOUNT, _PROPER) for match in pattern.findall(text))
    return {
        match
        for match in found
        if not _CALENDAR.fullmatch(match) and match.split()[0].lower() not in stop_words.ENGLISH
    }


def telling(words: str) -> set[str]:
    """Some words out of a sentence, and the particulars among them. A short phrase may open with a name."""
    return {words, *particulars(words if len(words.split()) > 3 else f"of {words}")}


def said_of(is_named: Callable[[str], object], text: str) -> list[str]:
    """The clauses that tell of something, with those that go on about it: "I have a key, it's under the mat"."""
    told, follows = [], False
    for clause in clauses(text):
        follows = bool(is_named(clause) or (follows and _GOES_ON.match(clause))) and not is_question(clause)
        if follows:
            told.append(clause)
    return told


def predicate(clause: str) -> set[str]:
    """What a clause says that something is, or where, if that is enough to know it by."""
    found = _PREDICATE.search(clause[-200:])
    return {found[1] or found[2]} if found and len(wording(found[1] or found[2])) > (1 if found[2] else 0) else set()


def tail(value: str, text: str) -> str:
    """The state after a city, or the year after a day."""
    at = text.find(value)
    found = _TAIL.match(text, at + len(value)) if at >= 0 else None
    return found[0] if found else ""


def name_parts(name: str) -> set[str]:
    """People are greeted by a part of their name."""
    if _HAN.match(name):
        return {name[-2:], name[1:]} if len(name) > 2 else set()
    return {part for part in name.split() if len(part) > 1 and part.lower() not in stop_words.ENGLISH}


def place_parts(statement: str) -> set[str]:
    """The province, district and street that a Chinese statement names along with a city."""
    if not (lead := _BEFORE_PLACE.match(statement)):
        return set()
    place = statement[lead.end() :]
    return {part for part in (place, *re.split("(?<=..)[省市区县]", place)) if len(part) > 1}


def as_age(number: str) -> set[str]:
    return {form.format(number) for form in _AGES}


def is_of_self(subject: str) -> bool:
    return bool(_OF_SELF.search(fold(subject).strip()))


def is_name(word: str) -> bool:
    """Whether its spelling shows a word to be a name or a number."""
    return word[:1].isupper() or word[:1].isdigit()


def opens_with(words: str, clause: str) -> bool:
    """Whether they are what a clause is about. One word may come first: "the", "my", "Project"."""
    return bool(re.match(rf"(?:[a-z]+ |我的)?{re.escape(fold(words).strip())}(?![a-z0-9])", fold(clause)))


def tells_of_own(word: str, clause: str) -> bool:
    """Whether the user tells of their own `word`, perhaps with another ending."""
    if _HAN.search(word):
        return len(word) > 2 and bool(re.search(f"我[^，你他她]{{0,3}}{re.escape(fold(word)[:-1])}", fold(clause)))
    stems = set(terms(word))
    return bool(stems) and word[:3].lower() in clause.lower() and stems <= set(terms(clause)) and is_of_self(clause)


def is_label(subject: str) -> bool:
    """Whether a subject only points at what is to be erased, as "my salary" and "the spare key" do."""
    return is_of_self(subject) or bool(_DEFINITE.match(subject))


def may_ask_to_erase(text: str) -> bool:
    return bool(_ASKS_TO_ERASE.search(fold(text)))


def may_point_back(text: str) -> bool:
    """Whether the message before could make this a request to erase, as 我住在珠海 does for 忘记珠海."""
    return may_ask_to_erase(text) or "忘" in text


def _means(token: str) -> bool:
    return token.isalnum() and token not in stop_words.ENGLISH and token not in stop_words.CHINESE
