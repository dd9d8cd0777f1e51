"""Dates in Chinese."""

from jiyi.text.dates.table import DateWords, Unit, any_of

_DIGITS = dict(zip("一二三四五六七八九", range(1, 10), strict=True))
_TENS = {"十": 10, **{digit + "十": 10 * value for digit, value in _DIGITS.items() if value > 1}}
_NUMERALS = _DIGITS | _TENS | {a + b: tens + ones for a, tens in _TENS.items() for b, ones in _DIGITS.items()}
_YEARS = {"".join("零一二三四五六七八九"[int(digit)] for digit in str(year)): year for year in range(1950, 2100)}
_YEARS |= {word.replace("零", "〇"): year for word, year in _YEARS.items()}
_SHIFTS = {"上上": -2, "上": -1, "这": 0, "本": 0, "下": 1, "下下": 2}
_YEAR_SHIFTS = {"大前": -3, "前": -2, "去": -1, "今": 0, "明": 1, "后": 2}
_DAYS = {
    "大前天": -3,
    **dict.fromkeys(("前天", "前晚"), -2),
    **dict.fromkeys(("昨天", "昨日", "昨晚", "昨夜"), -1),
    **dict.fromkeys(("今天", "今日", "今晚", "今早", "今晨"), 0),
    **dict.fromkeys(("明天", "明日", "明晚", "明早"), 1),
    "后天": 2,
    "大后天": 3,
}
_UNITS: dict[str, Unit] = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_UNITS |= {"周末": "weekend"}
_PARTS = {"初": 0, "上旬": 0, "中旬": 1, "下旬": 2, "底": 2, "末": 2}
_NAMED = {
    **dict.fromkeys(("春天", "春季"), (3, 1, 92)),
    **dict.fromkeys(("夏天", "夏季"), (6, 1, 92)),
    **dict.fromkeys(("秋天", "秋季"), (9, 1, 91)),
    **dict.fromkeys(("冬天", "冬季"), (12, 1, 90)),
    **dict.fromkeys(("劳动节", "五一"), (5, 1, 5)),
    "上半年": (1, 1, 181),
    "下半年": (7, 1, 184),
    "一季度": (1, 1, 90),
    "二季度": (4, 1, 91),
    "三季度": (7, 1, 92),
    "四季度": (10, 1, 92),
    "元旦": (1, 1, 1),
    "情人节": (2, 14, 1),
    "清明": (4, 4, 3),
    "国庆": (10, 1, 7),
    "圣诞": (12, 24, 2),
    # Feasts of the lunar calendar: every day on which they can fall.
    **dict.fromkeys(("春节", "除夕"), (1, 20, 38)),
    "端午": (5, 27, 30),
    "中秋": (9, 7, 32),
}

_NUMBER = r"(?:\d{1,2}|[二三四五六七八九]?十[一二三四五六七八九]?|[一二三四五六七八九])"
_YEAR = rf"(?:(?P<year>(?:19|20)\d\d|[一二][〇零一二三四五六七八九]{{3}}) ?|(?P<year_shift>{any_of(_YEAR_SHIFTS)}))年"
_MONTH = rf"(?P<month>{_NUMBER}) ?月份?"
_MONTH_SHIFT = rf"(?P<month_shift>{any_of(_SHIFTS)})个?月"
_DAY = rf"(?P<day>{_NUMBER}) ?(?:[日号]?[-~到至和与、](?P<last_day>{_NUMBER}))?[日号]"
_PART = rf"(?P<part>{any_of(_PARTS)})"
_COUNT = rf"(?P<count>\d{{1,3}}|{_NUMBER}|[两几半]) ?个?多?"
_UNIT = r"(?P<unit>天|周|星期|礼拜|(?<=[个多半])月|年)"
_SHIFT = rf"(?P<shift>{any_of(_SHIFTS)})一?个?"
_WEEK = r"(?P<unit>周|星期|礼拜)"
_WEEKDAY = r"(?P<weekday>[一二三四五六日天])(?![次起共直般])"

WORDS = DateWords(
    patterns=(
        ("none", r"(?:[早晚马]上|一下|之[前后]|[以目提然]前|[以然]后|如今)(?=周|星期|礼拜|天)|每个?(?:周|星期|礼拜)."),
        ("ago", rf"{_COUNT}{_UNIT}多?[以之]?前"),
        ("ahead", rf"{_COUNT}{_UNIT}[以之]?后"),
        ("recent", rf"(?:最近|过去的?|近|前(?=[两几])|这(?=[两几半])){_COUNT}{_UNIT}"),
        ("calendar", rf"(?:{_YEAR}的? ?)?{_MONTH} ?(?:{_DAY}|{_PART})?"),
        ("calendar", rf"{_MONTH_SHIFT}的?{_DAY}"),
        ("named", rf"(?:{_YEAR}的?)?第?(?P<name>{any_of(_NAMED)})"),
        ("calendar", rf"{_YEAR}年?{_PART}?"),
        ("shifted", rf"{_SHIFT}(?P<unit>周末|月)月?{_PART}?"),
        ("shifted", rf"{_SHIFT}{_WEEK}(?:{_WEEKDAY})?"),
        ("weekday", rf"(?<![一两几]){_WEEK}{_WEEKDAY}"),
        ("day", rf"(?P<shift>{any_of(_DAYS)})"),
    ),
    lasting=rf"(?:未来|接下来|为期|[要得][吃用待住休停])的?{_COUNT}(?P<unit>天|周|星期|礼拜|(?<=[个多半])月)",
    numbers=_NUMERALS | _YEARS | _SHIFTS | _YEAR_SHIFTS | _DAYS | {"两": 2, "几": 3, "半": 0.5, "日": 7, "天": 7},
    units=_UNITS,
    parts=_PARTS,
    named=_NAMED,
)
