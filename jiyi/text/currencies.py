"""The names of currencies, in Chinese and English."""

import re
from dataclasses import dataclass
from functools import cache

from jiyi.text import HAN, fold
from jiyi.text.places import pairs

# What people say, beside Babel's formal names. A name that several currencies share goes to the most traded.
_NAMES = pairs(
    """USD: 美金, 美刀, 刀, dollar, dollars, buck, bucks, us$, u.s. dollar, u.s. dollars, american dollar,
        american dollars;
    CNY: rmb, renminbi, yuan, kuai, 元, 块, 块钱, ¥; JPY: 日币, 日圆, 円, yen, jp¥;
    GBP: 英磅, 镑, pound, pounds, sterling, pound sterling, pounds sterling, quid; EUR: 欧;
    HKD: 港币, 港纸, hk dollar, hk dollars; TWD: 台币, ntd, taiwan dollar, taiwan dollars; MOP: 澳门元, pataca, patacas;
    KRW: 韩币, 韩圆, won, korean won; AUD: 澳元, 澳币, 澳洲元, au$, aussie dollar, aussie dollars; CAD: 加元, 加币, c$;
    SGD: 新币, 新元, 新加坡币, s$; NZD: 纽币, 纽元, nz dollar, nz dollars; CHF: 瑞郎, 法郎, franc, francs;
    RUB: 卢布, ruble, rubles, rouble, roubles, ₽; INR: 卢比, rupee, rupees; THB: 泰币, baht, ฿; VND: 越盾, dong;
    MYR: 马币, 林吉特, 令吉, ringgit; IDR: 印尼盾, 印尼卢比, rupiah; TRY: 里拉, lira; MXN: 比索, peso, pesos;
    BRL: 雷亚尔, reais; ZAR: 兰特, rand; PLN: 兹罗提, zloty; HUF: 福林, forint; ILS: 谢克尔, shekel, shekels;
    AED: 迪拉姆, dirham, dirhams"""
)
# These are everyday words too, so a sentence must use them as money.
_WORD_CODES = re.compile("all|amd|bam|bob|cop|cup|dop|gel|mad|mop|pen|php|ron|rub|sos|top|try")
_ALSO_WORDS = re.compile(f"[元块刀欧镑]|won|rand|dong|bucks?|pounds?|sterling|lira|{_WORD_CODES.pattern}")
_AFTER_AMOUNT = re.compile(r"(?:[\d一二两三四五六七八九十百千万亿]|多少|\b(?:hundred|thousand|million|billion)) ?$")
_AFTER_LINK = re.compile(r"(?:\b(?:to|in|into|many|for|from|vs)|[换成兑]) ?$")
_BEFORE_LINK = re.compile(r" (?:to|in|into|vs)\b")
_ENDS_PHRASE = re.compile(
    r" ?(?:[^\w ]|$|(?:to|in|into|is|are|for|do|can|would|will|worth|today|now|please|rate|exchange)\b"
    "|[能可换兑是等折合约值吗呢啊]|相当|多少)"
)
_MEASURE = re.compile(f"pounds? of |(?<=[一两])[块刀](?!钱)[{HAN}]|欧[洲美姆]")
_UNIT = "(?:元|块钱|块)"


@dataclass(frozen=True)
class Mention:
    """A currency named at `text[start:end]`."""

    code: str
    start: int
    end: int


def currency_code(name: str) -> str | None:
    """The ISO code of the currency in use today that has this name, symbol or code."""
    text = " ".join(fold(name).split())
    if code := _names().get(text):
        return code
    # "US dollars (USD)" is one currency. "Martian dollars" is none.
    codes = {_names().get(part.strip()) for part in re.split("[()/]", text) if part.strip()}
    return codes.pop() if len(codes) == 1 else None


def find_currencies(text: str) -> list[Mention]:
    """The currencies that a sentence names, in order. A doubtful one counts only beside a sure one."""
    folded = text.translate({ord(c): f for c in set(text) if len(f := fold(c)) == 1})  # keeps every position
    sure, possible = [], []
    for found in _pattern().finditer(folded):
        start, end = found.span()
        name = found["name"]
        mention = Mention(_names()[name], start, end)
        if not _ALSO_WORDS.fullmatch(name):
            sure.append(mention)
            continue
        before = folded[max(start - 12, 0) : start]
        counted = _AFTER_AMOUNT.search(before) and not _MEASURE.match(folded, start)
        ends_phrase = _ENDS_PHRASE.match(folded, end)
        leads = _BEFORE_LINK.match(folded, end) and not _WORD_CODES.fullmatch(name)  # not "try to pay in euros"
        linked = leads or (_AFTER_LINK.search(before) and ends_phrase)
        if counted and ends_phrase:
            sure.append(mention)
        elif counted or linked or text[start:end].isupper():
            possible.append(mention)
    return sorted(sure + possible, key=lambda mention: mention.start) if sure else []


@cache
def _names() -> dict[str, str]:
    from babel import Locale
    from babel.core import get_global
    from babel.numbers import get_currency_name, get_currency_symbol

    english, chinese = Locale("en"), Locale("zh")
    histories = get_global("territory_currencies").values()
    codes = {code for history in histories for code, _, end, tender in history if tender and not end}
    names: dict[str, str] = {}
    for code in sorted(codes):
        forms = [get_currency_name(code, count, locale) for locale in (english, chinese) for count in (None, 1, 2)]
        names |= {fold(name): code for name in (code, get_currency_symbol(code, english), *forms)}
    return names | _NAMES


@cache
def _pattern() -> re.Pattern[str]:
    def whole(name: str) -> str:
        return re.escape(name) + ("(?![a-z])" if "a" <= name[-1] <= "z" else "")

    names = sorted(_names(), key=len, reverse=True)
    latin = "|".join(whole(name) for name in names if "a" <= name[0] <= "z")
    others = "|".join(whole(name) for name in names if not "a" <= name[0] <= "z")
    # 100元港币 names one currency, not two.
    return re.compile(f"(?:{_UNIT}(?=[{HAN}]))?(?P<name>(?<![a-z])(?:{latin})|{others})")
