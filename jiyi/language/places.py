"""Reading the name of a place: which part is the town, and which parts say where it lies."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from jiyi.language.text import fold, language_of, simplified


def pairs(table: str) -> dict[str, str]:
    """Read a table written as `value: name, name; value: name` into a mapping from each name to its value."""
    rows = (row.split(":") for row in table.split(";"))
    return {name.strip(): value.strip() for value, names in rows for name in names.split(",")}


MUNICIPALITIES = ("北京", "上海", "天津", "重庆", "香港", "澳门")
PROVINCE_CAPITALS = pairs(
    """石家庄: 河北; 太原: 山西; 沈阳: 辽宁; 长春: 吉林; 哈尔滨: 黑龙江; 南京: 江苏; 杭州: 浙江; 合肥: 安徽;
    福州: 福建; 南昌: 江西; 济南: 山东; 郑州: 河南; 武汉: 湖北; 长沙: 湖南; 广州: 广东; 海口: 海南; 成都: 四川;
    贵阳: 贵州; 昆明: 云南; 西安: 陕西; 兰州: 甘肃; 西宁: 青海; 台北: 台湾; 呼和浩特: 内蒙古; 南宁: 广西;
    拉萨: 西藏; 银川: 宁夏; 乌鲁木齐: 新疆"""
)
_PROVINCE_ENDING = "省|(?:壮族|回族|维吾尔)?自治区|特别行政区"
_CITY_ENDING = "市|自治州|地区"
_ENDING = f"{_PROVINCE_ENDING}|{_CITY_ENDING}|新区|区|县|镇|都|府|州"

_COUNTRY_NAMES = pairs(
    """US: usa, america, united states of america; GB: uk, britain, great britain; CN: prc, mainland china, 中国大陆;
    KR: korea, 南韩; AE: uae, 阿联酋; AU: 澳洲; NL: holland; CZ: czech republic; TR: turkey; ID: 印尼; SA: 沙特;
    HK: hong kong, 香港; MO: macau, macao, 澳门; NZ: 纽西兰; MM: myanmar, burma"""
)
_REGION_NAMES = pairs(
    """alabama: al; alaska: ak; arizona: az; arkansas: ar; california: ca; colorado: co; connecticut: ct;
    delaware: de; district of columbia: dc; florida: fl; georgia: ga; hawaii: hi; idaho: id; illinois: il;
    indiana: in; iowa: ia; kansas: ks; kentucky: ky; louisiana: la; maine: me; maryland: md; massachusetts: ma;
    michigan: mi; minnesota: mn; mississippi: ms; missouri: mo; montana: mt; nebraska: ne; nevada: nv;
    new hampshire: nh; new jersey: nj; new mexico: nm; new york: ny; north carolina: nc; north dakota: nd; ohio: oh;
    oklahoma: ok; oregon: or; pennsylvania: pa; rhode island: ri; south carolina: sc; south dakota: sd;
    tennessee: tn; texas: tx; utah: ut; vermont: vt; virginia: va; washington: wa; west virginia: wv; wisconsin: wi;
    wyoming: wy; ontario: on; british columbia: bc; quebec: qc; alberta: ab; new south wales: nsw; 加利福尼亚: 加州"""
)
_ALSO_CITIES = ("new york", "washington", "la", "dc", "hong kong", "macau", "singapore", "monaco", "luxembourg")
_SHORT_NAMES = pairs("New York: nyc, new york city; Los Angeles: la; San Francisco: sf; Washington: dc, washington dc")

# Villages bear these names too, but someone who gives no region does not mean the village.
_OFF_EARTH = re.compile(
    "(?:the )?(?:sun|moon|mercury|venus|earth|mars|jupiter|saturn|uranus|neptune|pluto|space)"
    "|太阳|月球|月亮|地球|太空|[水金火木土]星|[天海冥]王星"
)


@dataclass(frozen=True)
class Reading:
    """One way to take a name: a town, the regions that it must lie in, and the least population it must have."""

    town: str
    regions: tuple[str, ...] = ()
    min_population: int = 0


def name_key(name: str) -> str:
    """The form in which names are compared: folded, without accents or punctuation."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", fold(name)) if not unicodedata.combining(c))
    words = re.findall(r"[^\W_]+", re.sub(r"['.]", "", letters))
    return " ".join("st" if word == "saint" else word for word in words)


def place_key(name: str) -> str:
    """`name_key` without the word for the kind of place: 郑州市 and 郑州 are one."""
    return re.sub(f"(?<=..)(?:{_ENDING}| province| state| county| district| shi)$", "", name_key(name))


@cache
def _countries() -> dict[str, str]:
    from babel import Locale

    named = (entry for language in ("en", "zh") for entry in Locale(language).territories.items())
    return {name_key(name): code for code, name in named if code.isalpha()} | _COUNTRY_NAMES


def country_code(name: str) -> str | None:
    return _countries().get(name_key(name).removeprefix("the "))


def is_region(name: str) -> bool:
    """Whether it is a country or a state, and no city as well."""
    key = name_key(name)
    is_known = country_code(name) or key in _REGION_NAMES or key in _REGION_NAMES.values()
    return bool(is_known) and key not in _ALSO_CITIES


def is_within(region: str, country: str | None, divisions: list[str]) -> bool:
    """Whether `region` names the country with this code, or one of these divisions of it."""
    if country and country in (country_code(region), region.upper()):
        return True
    if country in ("HK", "MO", "TW") and country_code(region) == "CN":  # Addresses are written both ways.
        return True
    wanted = place_key(_REGION_NAMES.get(name_key(region), region))
    return any(wanted == place_key(name).removeprefix("greater ") for name in divisions)


def spellings(town: str) -> list[str]:
    """What to ask a gazetteer for. It may list a Chinese city with 市 or without."""
    if language_of(town) == "en":
        return list(dict.fromkeys([town, town.replace("'", "’")]))
    bare = re.sub("(?<=..)(?:市|新区|区|县|都|府)$", "", town)
    city = town if town.endswith("区") else f"{bare}市"  # 朝阳区 is not 朝阳市.
    return list(dict.fromkeys([bare, city, town]))


def readings(name: str) -> list[Reading]:
    """The ways to take a name, the likeliest first."""
    text = simplified(unicodedata.normalize("NFKC", name))
    if glossed := re.fullmatch(r"([^(]+)\(([^)]+)\)", text):  # 郑州 (Zhengzhou)
        translated = language_of(glossed[1]) != language_of(glossed[2]) and not country_code(glossed[2])
        text = glossed[1] if translated else text
    text = _SHORT_NAMES.get(name_key(text), text)
    parts = [part for piece in re.split("[,、()]", text) if (part := " ".join(piece.split()).strip(" .。?!\"'“”"))]
    if not parts or (len(parts) == 1 and _OFF_EARTH.fullmatch(name_key(parts[0]))):
        return []
    town, *regions = parts
    if language_of(town) == "en":
        return list(_english(town, tuple(regions)))
    written_large_to_small = not regions or country_code(town) or place_key(town) in PROVINCE_CAPITALS
    if written_large_to_small or (town.removesuffix("市") in MUNICIPALITIES and not country_code(regions[0])):
        town, regions = "".join(parts), []
    return list(dict.fromkeys(_chinese(town.replace(" ", ""), tuple(regions))))


def _english(town: str, regions: tuple[str, ...]) -> Iterator[Reading]:
    yield Reading(_SHORT_NAMES.get(name_key(town), town), regions)
    words = town.split()
    for cut in range(len(words) - 1, max(len(words) - 3, 0), -1):  # Paris Texas, Albany New York
        yield Reading(" ".join(words[:cut]), (" ".join(words[cut:]), *regions))


def _chinese(text: str, regions: tuple[str, ...]) -> Iterator[Reading]:
    """An address runs from large to small. A district that is not listed falls back to its city."""
    provinces = "|".join(PROVINCE_CAPITALS)
    if found := re.fullmatch(f"(?:中国)?({'|'.join(MUNICIPALITIES)})(?:市|特别行政区)?(.*)", text):
        if len(found[2]) > 1:
            yield Reading(found[2], (found[1],))
        yield Reading(found[1])
    elif found := re.fullmatch(f"(?:中国)?({provinces})(?:{_PROVINCE_ENDING})?", text):
        if text == "吉林":  # a city as well as a province
            yield Reading(text)
        yield Reading(PROVINCE_CAPITALS[found[1]])
    elif found := re.fullmatch(f"(?:中国)?({provinces})(?:{_PROVINCE_ENDING})?+(?!市)(..+)", text):
        yield from _town_or_its_city(found[2], (found[1], *regions))
    else:
        cut = next((cut for cut in range(len(text) - 2, 1, -1) if country_code(text[:cut])), 0)
        if cut:
            yield from _town_or_its_city(text[cut:], (text[:cut], *regions))
        yield from _town_or_its_city(text, regions)


def _town_or_its_city(text: str, regions: tuple[str, ...]) -> Iterator[Reading]:
    if found := re.fullmatch(f"(..+?(?:{_CITY_ENDING}))(..+)", text):
        yield Reading(found[2], (found[1], *regions))
        yield Reading(found[1], regions)
        return
    yield Reading(text, regions)
    if found := re.fullmatch("(.+?州)(..+)", text):  # 加州洛杉矶, 苏州昆山
        yield Reading(found[2], (found[1], *regions))
    for cut in (2, 3, 4):  # 深圳南山 has no mark where the city's name ends, so only a large city is believed.
        if len(text) - cut > 1:
            yield Reading(text[:cut], regions, min_population=1_000_000)
