"""Finding a time zone by its name, its offset, or a city or country in it."""

import re
from collections.abc import Iterator
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from jiyi.language.places import MUNICIPALITIES, PROVINCE_CAPITALS, country_code, name_key, pairs, place_key, readings
from jiyi.language.text import fold

# Babel names one city in each zone. These are other cities and names that people often ask about.
_NAMES = pairs(
    """Asia/Shanghai: beijing, peking, shenzhen, guangzhou, chengdu, hangzhou, wuhan, nanjing, tianjin, xian,
        zhengzhou, 深圳, 苏州, 青岛, 厦门, 大连, 宁波, 国内, urumqi, 乌鲁木齐;
    Asia/Tokyo: osaka, kyoto, 大阪, 京都, jst; Asia/Seoul: busan, 釜山, kst; Asia/Bangkok: hanoi, 河内;
    Asia/Kolkata: delhi, new delhi, mumbai, bangalore, bengaluru, 新德里, 孟买; Asia/Dubai: abu dhabi, 阿布扎比;
    Europe/London: england, scotland, wales, manchester, edinburgh, 英格兰, 苏格兰, 曼彻斯特, 爱丁堡, bst;
    Europe/Berlin: munich, frankfurt, 慕尼黑, 法兰克福; Europe/Rome: milan, 米兰; Europe/Zurich: geneva, 日内瓦;
    Europe/Madrid: barcelona, 巴塞罗那; Europe/Paris: cet, cest;
    America/New_York: nyc, washington, washington dc, boston, miami, atlanta, 华盛顿, 波士顿, 美东, 美国东部,
        et, est, edt;
    America/Chicago: houston, dallas, austin, 休斯顿, ct, cdt; America/Denver: mt, mst, mdt;
    America/Los_Angeles: la, san francisco, seattle, las vegas, california, 旧金山, 西雅图, 加州, 硅谷, 美西, 美国西部,
        pt, pst, pdt;
    America/Toronto: ottawa, 渥太华; Pacific/Honolulu: hawaii, 夏威夷; Pacific/Auckland: wellington, 惠灵顿;
    UTC: gmt, z, greenwich mean, coordinated universal, 协调世界时, 世界, 格林尼治, 格林威治"""
)
# For a country with several zones, the one that its capital keeps.
_CAPITAL_ZONES = pairs(
    """America/New_York: US; America/Toronto: CA; America/Mexico_City: MX; America/Sao_Paulo: BR; Europe/Moscow: RU;
    Australia/Sydney: AU; Asia/Jakarta: ID; Asia/Shanghai: CN; Europe/Berlin: DE; Europe/Madrid: ES; Europe/Kyiv: UA;
    Europe/Lisbon: PT; Pacific/Auckland: NZ; America/Santiago: CL; America/Argentina/Buenos_Aires: AR;
    America/Guayaquil: EC; Asia/Kuala_Lumpur: MY; Asia/Almaty: KZ; Asia/Tashkent: UZ; Asia/Ulaanbaatar: MN;
    Africa/Kinshasa: CD; Asia/Nicosia: CY; Pacific/Port_Moresby: PG; Asia/Hebron: PS; America/Nuuk: GL"""
)
_LOCAL = re.compile("|local|here|now|default|本地|当地|这里|现在")
_TIME_WORDS = re.compile(r"(?: (?:standard |daylight |summer |local )?time(?: ?zone)?|的?(?:标准|当地|夏令)?时[间区])$")
_OFFSET = re.compile(r"(?:utc|gmt)?([+-])(\d{1,2}(?:\.\d\d?(?!.))?)(?::?([0-5]\d))?")
_CHINESE_OFFSET = re.compile(r"([东西])(.{1,2})区")
_CHINESE_HOURS = ("零", "一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")


def without_time_words(name: str) -> str:
    """北京时间 is 北京, and "London time" is "london"."""
    return _TIME_WORDS.sub("", fold(name).strip())


def means_local(name: str) -> bool:
    return bool(_LOCAL.fullmatch(without_time_words(name)))


def find_zone(name: str) -> tzinfo | None:
    text = without_time_words(name)
    compact = text.replace(" ", "").replace("−", "-")
    if found := _CHINESE_OFFSET.fullmatch(compact):
        hours = _CHINESE_HOURS.index(found[2]) if found[2] in _CHINESE_HOURS else found[2]
        compact = f"{'+' if found[1] == '东' else '-'}{hours}"
    if found := _OFFSET.fullmatch(compact):
        offset = timedelta(hours=float(found[2]), minutes=int(found[3] or 0)) * (-1 if found[1] == "-" else 1)
        return timezone(offset) if abs(offset) <= timedelta(hours=14) else None
    if compact == "utc":
        return UTC
    key = _NAMES.get(name_key(text)) or _iana().get(text.replace(" ", "_")) or _of_country(text) or _of_city(text)
    return ZoneInfo(key) if key else None


def spans_zones(name: str) -> bool:
    """Whether this names a country whose clocks differ from place to place."""
    from babel.core import get_global

    country = country_code(without_time_words(name))
    clocks = {get_global("meta_zones").get(zone) for zone in _zones_of(country)} - {None}
    return len(clocks) > 1 and country != "CN"  # All of China keeps Beijing time officially.


@cache
def _iana() -> dict[str, str]:
    return {key.casefold(): key for key in sorted(available_timezones() - {"Factory", "localtime"})}


def _zones_of(country: str | None) -> list[str]:
    from babel.core import get_global

    return [zone for zone in get_global("territory_zones").get(country or "", ()) if zone.casefold() in _iana()]


def _of_country(name: str) -> str | None:
    country = country_code(name) or name.upper()
    zones = _zones_of(country)
    return _CAPITAL_ZONES.get(country) or (zones[0] if len(zones) == 1 else None)


def _of_city(name: str) -> str | None:
    if zone := _cities().get(place_key(name)):
        return zone
    for reading in readings(name):  # 河南郑州 and "Paris, France", but not "Paris, Texas"
        zones = [_cities().get(place_key(part)) for part in (reading.town, *reading.regions)]
        if "Asia/Shanghai" in zones[1:]:  # Any town in a Chinese province or city, listed or not.
            return "Asia/Shanghai"
        in_regions = all(zones[0] in _zones_of(country_code(region)) for region in reading.regions)
        if zones[0] and in_regions and not reading.min_population:
            return zones[0]
    return None


@cache
def _cities() -> dict[str, str]:
    mainland = dict.fromkeys([*MUNICIPALITIES, *PROVINCE_CAPITALS, *PROVINCE_CAPITALS.values()], "Asia/Shanghai")
    named = [*mainland.items(), *_babel_names(), *_NAMES.items()]
    return {place_key(name): zone for name, zone in named if zone.casefold() in _iana()}


def _babel_names() -> Iterator[tuple[str, str]]:
    from babel import Locale
    from babel.core import get_global

    for zone in _iana().values():
        if "/" in zone and not zone.startswith("Etc/"):
            yield zone.rpartition("/")[2], zone
    # A name such as "Pacific Time" covers many zones, which differ in summer time: take the best-known one.
    shared = {get_global("meta_zones").get(zone): zone for zone in (*_CAPITAL_ZONES.values(), *_NAMES.values())}
    for locale in (Locale("en"), Locale("zh")):
        for group, zone in shared.items():
            if name := locale.meta_zones.get(group, {}).get("long", {}).get("generic"):
                yield without_time_words(name).removeprefix("北美"), zone
                yield without_time_words(name), zone
        for zone, names in locale.time_zones.items():
            if "city" in names:
                yield names["city"], zone
