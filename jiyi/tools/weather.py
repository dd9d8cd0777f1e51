"""The weather in a place, now and in the next days."""

from itertools import zip_longest

from jiyi.language.conditions import conditions
from jiyi.language.text import language_of
from jiyi.tools.open_meteo import CREDIT, Current, Daily, OpenMeteo
from jiyi.tools.results import Data, ToolError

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
