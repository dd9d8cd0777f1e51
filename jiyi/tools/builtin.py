"""The four built-in tools, as the model sees them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, tzinfo
from functools import partial
from typing import Annotated, Any

import httpx
from langchain_core.tools import BaseTool, StructuredTool
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from jiyi.settings import Settings
from jiyi.text import clean
from jiyi.text.places import find_zone, means_local, spans_zones, without_time_words
from jiyi.tools import calculator
from jiyi.tools.currency import convert
from jiyi.tools.results import Data, ToolError, failure, result_of
from jiyi.tools.weather import CREDIT, OpenMeteo, weather
from jiyi.tools.web import Web

# The time in a zone.

Clock = Callable[[], datetime]

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_local_zone: ContextVar[tzinfo | None] = ContextVar("local_zone", default=None)


@contextmanager
def local_time_in(zone: tzinfo) -> Iterator[None]:
    """For the tools that are called within the block, the local time is that of this zone."""
    token = _local_zone.set(zone)
    try:
        yield
    finally:
        _local_zone.reset(token)


def current_time(gazetteer: OpenMeteo, clock: Clock, name: str) -> Data:
    extra: Data = {}
    if means_local(name):
        zone = _local_zone.get() or gazetteer.settings.zone
    elif known := find_zone(name):
        zone = known
        if spans_zones(name):
            extra = {"note": "This country has several time zones; this is its capital's."}
    else:
        zone, extra = _look_up(gazetteer, name)
    now = clock().astimezone(zone)
    offset = f"{now:%z}"
    return {
        "date": now.date().isoformat(),
        "time": f"{now:%H:%M:%S}",
        "weekday": _WEEKDAYS[now.weekday()],
        "timezone": str(zone),
        "utc_offset": f"{offset[:3]}:{offset[3:5]}",
        **extra,
    }


def _look_up(gazetteer: OpenMeteo, name: str) -> tuple[tzinfo, Data]:
    """The zone of a town too small for the local tables."""
    unknown = ToolError("not_found", f'No time zone is known for "{name}". Give an IANA name, such as Asia/Tokyo.')
    if any(character in "/+" or character.isdigit() for character in name):
        raise unknown
    try:
        place = gazetteer.locate(without_time_words(name), gazetteer.web.deadline())
    except ToolError:
        raise unknown from None
    if not (zone := find_zone(place.timezone or "")):
        raise unknown
    return zone, {"place": place.name, "region": place.admin1, "country": place.country, "source": CREDIT}


# The tools.

MAX_NAME = 100
MAX_AMOUNT = 1e15


class _Arguments(BaseModel):
    # An unknown argument is refused: ignoring city="Tokyo" would give the local time as Tokyo's.
    model_config = ConfigDict(
        extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Models send null for an argument that they mean to leave out."""
        return {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else given


def _ungrouped(amount: object) -> object:
    if isinstance(amount, bool):
        raise ValueError("it must be a number")
    return calculator.plain_digits(amount) if isinstance(amount, str) else amount


class _WeatherArguments(_Arguments):
    city: str = Field(min_length=1, max_length=MAX_NAME)
    days: int = 3


class _TimeArguments(_Arguments):
    # Code written for the tutorial passes this. It is first, so that it takes a bare string, and hidden from the model.
    dummy: SkipJsonSchema[Any] = ""
    timezone: str = Field(default="", max_length=MAX_NAME)


class _CurrencyArguments(_Arguments):
    amount: Annotated[float, Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT), BeforeValidator(_ungrouped)]
    from_currency: str = Field(min_length=1, max_length=MAX_NAME)
    to_currency: str = Field(min_length=1, max_length=MAX_NAME)


class _CalculatorArguments(_Arguments):
    expression: str = Field(min_length=1, max_length=calculator.MAX_LENGTH)


def builtin_tools(
    settings: Settings, *, client: httpx.Client | None = None, clock: Clock | None = None
) -> list[BaseTool]:
    """Weather, time, currency and a calculator. Building them loads no data and opens no connection."""
    web = Web(client)
    open_meteo = OpenMeteo(settings, web)
    now = clock or partial(datetime.now, UTC)

    def get_weather(city: str, days: int = 3) -> str:
        """Use for the weather now or a forecast, and for what to wear or carry. If the user names no city, use their
        remembered one; if there is none, ask. city: in the user's language, with its region if ambiguous ("Paris,
        Texas"). days: 1-16, counting today. Returns the place used, current and daily weather, and a source to credit.
        Fails if the place is unknown or the service is down: say so, never guess."""
        return result_of(lambda: weather(open_meteo, clean(city), days))

    def get_current_time(dummy: str = "", timezone: str = "") -> str:
        """Use for the current date, time or weekday anywhere. timezone: an IANA name, an offset (UTC+8), a city or a
        country; omit it for the user's own. Returns those with the zone used. Fails if the zone is unknown."""
        return result_of(lambda: current_time(open_meteo, now, timezone))

    def convert_currency(amount: float, from_currency: str, to_currency: str) -> str:
        """Use to convert money, or with amount 1 for an exchange rate. Currencies are ISO codes or names (USD, 美元).
        Returns the result, the rate, its source and its date: always tell the user the date. Fails if a currency is
        unknown or has no current rate."""
        return result_of(lambda: convert(web, settings.rates_url, now().date(), amount, from_currency, to_currency))

    def calculate(expression: str) -> str:
        """Use for arithmetic. expression: numbers, + - * / // ^ ! ( ), % (15% or 10 % 3), pi, e, sqrt, abs, round,
        floor, ceil, min, max, sum, mean, exp, ln, log10, log(x, base), sin, cos, tan (radians, or 30°). Returns the
        result. Fails on bad syntax, an undefined value or more than 100 digits."""
        return result_of(lambda: calculator.calculate(expression))

    return [
        _tool(get_weather, _WeatherArguments),
        _tool(get_current_time, _TimeArguments),
        _tool(convert_currency, _CurrencyArguments),
        _tool(calculate, _CalculatorArguments),
    ]


def _tool(function: Callable[..., str], arguments: type[_Arguments]) -> BaseTool:
    return StructuredTool(
        name=function.__name__,
        description=" ".join((function.__doc__ or "").split()),
        func=function,
        args_schema=arguments,
        handle_validation_error=_refusal,
    )


def _refusal(error: Any) -> str:
    faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
    return failure("invalid_input", "; ".join(faults) + ".")
