"""The terms by which a text is indexed and searched."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

import Stemmer

from jiyi import forks
from jiyi.text import HAN, fold

_UNSPACED = HAN + "\u3040-\u30ff\uac00-\ud7af"  # Japanese and Korean are indexed like Chinese
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = forks.Lock()


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def terms(text: str) -> list[str]:
    """English stems, and Chinese characters and their pairs, less stop words. Punctuation only separates."""
    found: list[str] = []
    for run, word in _RUN.findall(fold(text)):
        if word and word not in ENGLISH_STOP_WORDS:
            found.append(_stem(word))
        found += (character for character in run if character not in CHINESE_STOP_WORDS)
        found += (a + b for a, b in pairwise(run) if a not in CHINESE_STOP_WORDS or b not in CHINESE_STOP_WORDS)
    return found


def units(text: str) -> set[str]:
    """Its stems and single Chinese characters: the terms less the pairs, which would count a character thrice."""
    return {term for term in terms(text) if term.isascii() or len(term) != 2}


def overlap(text: str, other: str) -> float:
    """The share of a text's words, or Chinese characters, that the other has too."""
    own = units(text)
    return len(own.intersection(terms(other))) / len(own) if own else 0.0


def clear_cache() -> None:
    """Let go of the words that have been seen."""
    _stem.cache_clear()


# Words that say nothing about a text's subject, per language.


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH_STOP_WORDS = _words(
    """
    a about after again all also am an and any are as at be because been before being both but by can could d did do
    does doing don for from had has have having he her here hers him his how i if in into is it its just ll m me might
    mine more most must my no nor not now of off on once only or other our ours out over please re s shall she should
    so some such t than that the their theirs them then there these they this those to too up us ve very was we were
    what when where which while who whom whose why will with would you your yours
    """
)

CHINESE_STOP_WORDS = frozenset("的了是在我你您他她它们这那哪什么怎吗呢吧啊呀嘛哦和与及就都也还又很把被个有儿请")


# Words that show what a sentence is for, per language. The patterns apply to folded text.

_QUESTION = {
    "zh": r"[吗呢么]\W*$|什么|哪[里儿个些天年]?(?!怕)|怎么|如何|多少|是不是|有没有|是谁",
    "en": r"^(?:what|who|where|when|why|how|which|is|are|do|does|did|can|could|would|will|should)\b",
}
_OPEN_ITEM = {
    "zh": r"待办|还没|还要|还需|需要|打算|计划|准备|提醒|记得|别忘|截止|下周|下个月|明天|后天|回头|稍后|等我",
    "en": r"\b(?:to-?do|still|need to|have to|must|plan(?:ning)? to|going to|remind|deadline|due|tomorrow|later"
    r"|next (?:week|month)|waiting|pending|not yet)\b",
}
_FOR_TODAY = {
    "zh": r"今天|今晚|今早|暂时|临时|待会|等会|一会儿|这会儿",
    "en": r"\b(?:today|tonight|this (?:morning|afternoon|evening)|for now|for the moment|temporar(?:y|ily))\b",
}
_FOR_GOOD = r"今天起|今天开始|生日|纪念|from today|as of today|starting today|birthday|anniversary"

FOR_TODAY = re.compile(rf"(?s)\A(?!.*(?:{_FOR_GOOD})).*?(?:{'|'.join(_FOR_TODAY.values())})")
QUESTION = re.compile("|".join([r"\?\W*$", *_QUESTION.values()]))
OPEN_ITEM = re.compile("|".join(_OPEN_ITEM.values()))
_ABSTAINS = re.compile(r"\b(?:not|cannot|never|no longer) (?:eat|drink)|^[不别][能再]?[吃喝]")


def is_diet(key: str, text: str) -> bool:
    """Whether a preference is a rule about food, as "Vegetarian" and "Does not eat pork" are, and not just a taste."""
    return "diet" in key.split(":") or bool(_ABSTAINS.search(text.lower()))


# The parts of a text that must be matched exactly: codes, file names, numbers, names and quotations.

_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏"
    "付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严欧莫孔向常汤康易乔赖文"
)
_TOKEN = re.compile(r"[a-z0-9]++(?:[-_./@:+][a-z0-9]++)*+")
_COUNT_OR_YEAR = re.compile(r"\d{1,2}(?:[a-z]{2}|s)?|(?:19|20)\d\ds?")
_CAPITALISED = re.compile(r"(?<![A-Za-z])(?<![.!?] )(?<!^)[A-Z][A-Za-zÀ-ÿ]++(?: [A-Z][A-Za-zÀ-ÿ]++){0,3}")
_QUOTED = re.compile(r"[\"“《「『`]([^\"“”《》「」『』`]{2,60})[\"”》」』`]")
_CHINESE_NAME = re.compile(rf"(?=((?:[{_SURNAMES}][{HAN}]{{1,2}})|[老小][{_SURNAMES}]))")


def compounds(folded: str) -> list[str]:
    """Words joined by punctuation, such as `report_v2.xlsx`, which `terms` would take apart."""
    return [token for token in _TOKEN.findall(folded) if not token.isalnum()]


def codes_in(folded: str) -> list[str]:
    """File names, addresses, codes and long numbers. Words with only a hyphen or slash between them are none."""
    return [
        token
        for token in _TOKEN.findall(folded)
        if len(token) > 2 and not re.sub("[-/]", "", token).isalpha() and not _COUNT_OR_YEAR.fullmatch(token)
        if not re.fullmatch(r"[a-z](?:\.[a-z])++", token)
    ]


def names_in(text: str) -> list[str]:
    """What may be a name, folded: quotations, capitals within a sentence, a surname and what follows, small numbers."""
    text = unicodedata.normalize("NFKC", text)
    folded = fold(text)
    found = [fold(name) for name in _QUOTED.findall(text) + _CAPITALISED.findall(text)]
    for name in _CHINESE_NAME.findall(folded):
        found += (part for part in dict.fromkeys((name[:2], name)) if CHINESE_STOP_WORDS.isdisjoint(part))
    return found + [token for token in _TOKEN.findall(folded) if token.isdecimal()]
