"""The weather that each WMO code stands for."""

from jiyi.language.text import Language

_CONDITIONS = {
    0: ("clear", "晴"),
    1: ("mainly clear", "晴间多云"),
    2: ("partly cloudy", "多云"),
    3: ("overcast", "阴"),
    45: ("fog", "雾"),
    48: ("freezing fog", "冻雾"),
    51: ("light drizzle", "小毛毛雨"),
    53: ("drizzle", "毛毛雨"),
    55: ("dense drizzle", "浓毛毛雨"),
    56: ("light freezing drizzle", "小冻毛毛雨"),
    57: ("freezing drizzle", "冻毛毛雨"),
    61: ("light rain", "小雨"),
    63: ("rain", "中雨"),
    65: ("heavy rain", "大雨"),
    66: ("light freezing rain", "小冻雨"),
    67: ("freezing rain", "冻雨"),
    71: ("light snow", "小雪"),
    73: ("snow", "中雪"),
    75: ("heavy snow", "大雪"),
    77: ("snow grains", "米雪"),
    80: ("light showers", "小阵雨"),
    81: ("showers", "阵雨"),
    82: ("violent showers", "强阵雨"),
    85: ("light snow showers", "小阵雪"),
    86: ("heavy snow showers", "强阵雪"),
    95: ("thunderstorm", "雷雨"),
    96: ("thunderstorm with hail", "雷雨伴有冰雹"),
    99: ("thunderstorm with heavy hail", "雷雨伴有大冰雹"),
}
_FAMILIES = {
    range(51, 58): ("drizzle", "毛毛雨"),
    range(61, 68): ("rain", "雨"),
    range(71, 78): ("snow", "雪"),
    range(95, 100): ("thunderstorm", "雷雨"),
}
_UNKNOWN = ("unknown", "未知")


def conditions(code: int | None, language: Language) -> str:
    family = next((words for codes, words in _FAMILIES.items() if code in codes), _UNKNOWN)
    english, chinese = family if code is None else _CONDITIONS.get(code, family)
    return chinese if language == "zh" else english
