"""The parts of a text that must be matched exactly: codes, file names, numbers, names and quotations."""

import re
import unicodedata

from jiyi.language import stop_words
from jiyi.language.text import HAN, fold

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


def codes(folded: str) -> list[str]:
    """File names, addresses, codes and long numbers. Words with only a hyphen or slash between them are none."""
    return [
        token
        for token in _TOKEN.findall(folded)
        if len(token) > 2 and not re.sub("[-/]", "", token).isalpha() and not _COUNT_OR_YEAR.fullmatch(token)
        if not re.fullmatch(r"[a-z](?:\.[a-z])++", token)
    ]


def names(text: str) -> list[str]:
    """What may be a name, folded: quotations, capitals within a sentence, a surname and what follows, small numbers."""
    text = unicodedata.normalize("NFKC", text)
    folded = fold(text)
    found = [fold(name) for name in _QUOTED.findall(text) + _CAPITALISED.findall(text)]
    for name in _CHINESE_NAME.findall(folded):
        found += (part for part in dict.fromkeys((name[:2], name)) if stop_words.CHINESE.isdisjoint(part))
    return found + [token for token in _TOKEN.findall(folded) if token.isdecimal()]
