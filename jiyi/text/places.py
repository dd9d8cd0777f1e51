"""Places by name: their parts, their names in the other language, and their time zones."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from jiyi.text import fold, language_of, simplified, traditional

# Reading the name of a place: which part is the town, and which parts say where it lies.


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

# Former names, and the Chinese for much-visited cities that `other_names` lacks.
_LISTED_AS = pairs(
    """Mumbai: bombay; Chennai: madras, 金奈; Kolkata: calcutta; Bengaluru: bangalore, 班加罗尔; Beijing: peking;
    Nanjing: nanking; Ho Chi Minh City: saigon, 胡志明; Yangon: rangoon; Kathmandu: katmandu; Kyiv: kiev; Busan: pusan;
    Seoul: 汉城; Saint Petersburg: leningrad, 圣彼得堡; Sydney: 雪梨; San Francisco: 三藩; Las Vegas: 拉斯维加斯;
    Orlando: 奥兰多; Pittsburgh: 匹兹堡; Calgary: 卡尔加里; Florence: 佛罗伦萨; Venice: 威尼斯; Naples: 那不勒斯;
    Hamburg: 汉堡; Lyon: 里昂; Nice: 尼斯; Rotterdam: 鹿特丹; Seville: 塞维利亚; Liverpool: 利物浦; Glasgow: 格拉斯哥;
    Oxford: 牛津; Cambridge: 剑桥; Nagoya: 名古屋; Sapporo: 札幌; Fukuoka: 福冈; Kobe: 神户; Naha: 那霸, 冲绳;
    Jeju City: 济州, 济州岛; Phuket: 普吉, 普吉岛; Pattaya: 芭提雅; Denpasar: 巴厘岛; Da Nang: 岘港; Siem Reap: 暹粒;
    Abu Dhabi: 阿布扎比; Doha: 多哈; Tel Aviv: 特拉维夫; Ankara: 安卡拉; Rio de Janeiro: 里约, 里约热内卢"""
)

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
    """What to ask a gazetteer for, the likeliest first.

    It has one Chinese name for a place, if any: with 市 or without, and in either script. It has no former names.
    """
    if language_of(town) == "en":
        return list(dict.fromkeys([_LISTED_AS.get(name_key(town), town), town, town.replace("'", "’")]))
    bare = re.sub("(?<=..)(?:市|新区|区|县|都|府)$", "", town)
    city = town if town.endswith("区") else f"{bare}市"  # 朝阳区 is not 朝阳市.
    english = [_LISTED_AS[bare]] if bare in _LISTED_AS else sorted(other_names(bare))
    listed = [_LISTED_AS.get(name_key(name), name) for name in english if not town.endswith(("区", "县"))]
    return list(dict.fromkeys([bare, city, town, *map(traditional, (bare, city, town)), *listed]))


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


# A city's name in the other language, so that forgetting 郑州 reaches "Zhengzhou".

_CITIES = """
北京 Beijing; 上海 Shanghai; 天津 Tianjin; 重庆 Chongqing; 广州 Guangzhou; 深圳 Shenzhen; 杭州 Hangzhou; 南京 Nanjing;
苏州 Suzhou; 成都 Chengdu; 武汉 Wuhan; 西安 Xi'an; 西安 Xian; 郑州 Zhengzhou; 长沙 Changsha; 沈阳 Shenyang;
青岛 Qingdao; 济南 Jinan; 大连 Dalian; 厦门 Xiamen; 福州 Fuzhou; 宁波 Ningbo; 无锡 Wuxi; 合肥 Hefei; 昆明 Kunming;
哈尔滨 Harbin; 长春 Changchun; 石家庄 Shijiazhuang; 太原 Taiyuan; 南昌 Nanchang; 贵阳 Guiyang; 南宁 Nanning;
海口 Haikou; 三亚 Sanya; 兰州 Lanzhou; 西宁 Xining; 银川 Yinchuan; 拉萨 Lhasa; 呼和浩特 Hohhot; 佛山 Foshan;
东莞 Dongguan; 珠海 Zhuhai; 惠州 Huizhou; 汕头 Shantou; 温州 Wenzhou; 绍兴 Shaoxing; 嘉兴 Jiaxing; 金华 Jinhua;
常州 Changzhou; 南通 Nantong; 徐州 Xuzhou; 扬州 Yangzhou; 泉州 Quanzhou; 烟台 Yantai; 潍坊 Weifang; 威海 Weihai;
洛阳 Luoyang; 开封 Kaifeng; 唐山 Tangshan; 保定 Baoding; 桂林 Guilin; 柳州 Liuzhou; 绵阳 Mianyang; 宜昌 Yichang;
丽江 Lijiang; 包头 Baotou; 高雄 Kaohsiung; 台中 Taichung; 台南 Tainan; 澳门 Macau; 大阪 Osaka; 京都 Kyoto;
横滨 Yokohama; 釜山 Busan; 河内 Hanoi; 清迈 Chiang Mai; 孟买 Mumbai; 新德里 New Delhi; 旧金山 San Francisco;
西雅图 Seattle; 波士顿 Boston; 华盛顿 Washington; 休斯顿 Houston; 迈阿密 Miami; 亚特兰大 Atlanta; 费城 Philadelphia;
达拉斯 Dallas; 奥斯汀 Austin; 波特兰 Portland; 蒙特利尔 Montreal; 渥太华 Ottawa; 曼彻斯特 Manchester;
爱丁堡 Edinburgh; 伯明翰 Birmingham; 利兹 Leeds; 慕尼黑 Munich; 法兰克福 Frankfurt; 米兰 Milan; 日内瓦 Geneva;
巴塞罗那 Barcelona; 堪培拉 Canberra; 惠灵顿 Wellington; 开普敦 Cape Town
"""
CHINESE_NAMES = tuple(row.split()[0] for row in _CITIES.split(";"))


def other_names(city: str) -> set[str]:
    return set(_names().get(place_key(city), ()))


@cache
def _names() -> dict[str, set[str]]:
    from babel import Locale

    pairs = [row.split(maxsplit=1) for row in _CITIES.split(";")]
    for zone, named in Locale("zh").time_zones.items():  # Babel names one city in each zone.
        if "city" in named and not zone.startswith(("Etc", "Antarctica")):
            pairs.append([named["city"], zone.rpartition("/")[2].replace("_", " ")])
    names = defaultdict(set)
    for chinese, english in pairs:
        names[place_key(chinese)].add(english.strip())
        names[place_key(english)].add(chinese)
    return dict(names)


# Finding a time zone by its name, its offset, or a city or country in it.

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
