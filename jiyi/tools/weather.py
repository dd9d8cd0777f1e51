"""The weather in a place, now and in the next days."""

from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal

from jiyi.settings import Settings
from jiyi.text import Language, language_of
from jiyi.text.places import Reading, country_code, is_within, place_key, readings, spellings
from jiyi.tools.results import Data, ToolError
from jiyi.tools.web import Body, Shape, Web

# The weather that each WMO code stands for.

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


# Open-Meteo's two services: finding a place, and its forecast.

CREDIT = "Open-Meteo.com (CC BY 4.0)"

_BEYOND_DOUBT = 1_000_000
"""A city of this size is the one meant, so no more spellings are tried."""


class Place(Body):
    name: str
    latitude: float
    longitude: float
    population: int | None = None
    timezone: str | None = None
    country: str | None = None
    country_code: str | None = None
    admin1: str | None = None
    admin2: str | None = None
    admin3: str | None = None


class _Reply(Body):
    error: Literal[False] = False


class _Places(_Reply):
    results: list[Place] | None = None


class Current(Body):
    time: str | None = None
    weather_code: int | None = None
    temperature_2m: float | None = None
    wind_speed_10m: float | None = None


class Daily(Body):
    time: tuple[str | None, ...] | None = None
    weather_code: tuple[int | None, ...] | None = None
    temperature_2m_max: tuple[float | None, ...] | None = None
    temperature_2m_min: tuple[float | None, ...] | None = None
    precipitation_probability_max: tuple[int | float | None, ...] | None = None


class Forecast(_Reply):
    current: Current | None = None
    daily: Daily | None = None


@dataclass(frozen=True)
class OpenMeteo:
    settings: Settings
    web: Web

    def locate(self, name: str, deadline: float) -> Place:
        for reading in readings(name):
            best, highest = None, 0.0
            for town in spellings(reading.town):
                for place in self._search(town, reading, deadline):
                    if (fit := _fit(place, replace(reading, town=town))) > highest:
                        best, highest = place, fit
                if highest > _BEYOND_DOUBT:
                    break
            if best:
                return best
        advice = "Check the spelling, add its region, or give its English name."
        raise ToolError("not_found", f'No town on Earth was found for "{name}". {advice}')

    def forecast(self, place: Place, days: int, deadline: float) -> Forecast:
        query = {
            "latitude": str(place.latitude),
            "longitude": str(place.longitude),
            "timezone": "auto",
            "forecast_days": str(days),
            "current": ",".join(field for field in Current.model_fields if field != "time"),
            "daily": ",".join(field for field in Daily.model_fields if field != "time"),
        }
        return self._get("weather_url", "/v1/forecast", query, Forecast, deadline)

    def _search(self, town: str, reading: Reading, deadline: float) -> list[Place]:
        # The town in a named region may come long after its better-known namesakes.
        query = {"name": town, "count": "100" if reading.regions else "10", "language": language_of(town)}
        return self._get("geocoding_url", "/v1/search", query, _Places, deadline).results or []

    def _get(self, setting: str, path: str, query: dict[str, str], shape: type[Shape], deadline: float) -> Shape:
        host: str = getattr(self.settings, setting)
        if key := self.settings.weather_key:
            query = query | {"apikey": key}
            if host == Settings.model_fields[setting].default:
                host = host.replace("://", "://customer-")
        return self.web.get("Open-Meteo", host + path, query, shape, deadline)


def _fit(place: Place, reading: Reading) -> float:
    """How likely it is that this place is meant. Zero rules it out."""
    population = place.population or 0
    country = place.country_code or country_code(place.country or "")
    divisions = [name for name in (place.admin1, place.admin2, place.admin3) if name]
    if population < reading.min_population or not all(is_within(r, country, divisions) for r in reading.regions):
        return 0
    asked, found = place_key(reading.town), place_key(place.name)
    if found == asked:
        return population + 1
    # The search matches any prefix, so Mars brings up Marseille. Only a city is believed to go by its first word
    # (Frankfurt am Main) or by another name, and it must be far larger than an exact match to beat one.
    plausible = found.startswith(f"{asked} ") or not found.startswith(asked)
    return population / 20 if plausible and population >= 100_000 else 0


# The tool's result.

MAX_DAYS = 16


def weather(service: OpenMeteo, city: str, days: int) -> Data:
    days = min(max(days, 1), MAX_DAYS)
    language = language_of(city)
    deadline = service.web.deadline()
    place = service.locate(city, deadline)
    forecast = service.forecast(place, days, deadline)
    now, daily = forecast.current or Current(), forecast.daily or Daily()
    columns = (
        daily.time,
        daily.weather_code,
        daily.temperature_2m_min,
        daily.temperature_2m_max,
        daily.precipitation_probability_max,
    )
    rows = list(zip_longest(*(column or () for column in columns)))[:days]
    values = [now.weather_code, now.temperature_2m, now.wind_speed_10m, *(value for row in rows for value in row[1:])]
    if all(value is None for value in values):
        raise ToolError("no_data", f"Open-Meteo has no weather for {place.name} at present.")

    def sky(code: int | None) -> dict[str, object]:
        return {"conditions": conditions(code, language), "code": code}

    return {
        "place": place.name,
        "region": place.admin1,
        "country": place.country,
        "now": {
            "time": now.time,
            **sky(now.weather_code),
            "temp_c": now.temperature_2m,
            "wind_kmh": now.wind_speed_10m,
        },
        "days": [
            {"date": date, **sky(code), "min_c": low, "max_c": high, "precip_pct": chance}  # type: ignore[arg-type]
            for date, code, low, high, chance in rows
        ],
        "source": CREDIT,
    }
