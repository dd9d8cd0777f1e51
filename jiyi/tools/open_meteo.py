"""Open-Meteo's two services: finding a place, and its forecast."""

from dataclasses import dataclass
from typing import Literal

from jiyi.language.places import Reading, country_code, is_within, place_key, readings, spellings
from jiyi.language.text import language_of
from jiyi.settings import Settings
from jiyi.tools.results import ToolError
from jiyi.tools.web import Body, Shape, Web

CREDIT = "Open-Meteo.com (CC BY 4.0)"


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
            places = [place for town in spellings(reading.town) for place in self._search(town, reading, deadline)]
            best = max(places, key=lambda place: _fit(place, reading), default=None)
            if best and _fit(best, reading):
                return best
        raise ToolError("not_found", f'No town on Earth was found for "{name}". Check the spelling, or add its region.')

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
    # (Frankfurt am Main) or by another name (Bombay), and it must be far larger than an exact match to beat one.
    plausible = found.startswith(f"{asked} ") or not found.startswith(asked)
    return population / 20 if plausible and population >= 100_000 else 0
