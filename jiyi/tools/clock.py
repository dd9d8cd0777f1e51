"""The time in a zone."""

from collections.abc import Callable
from datetime import datetime, tzinfo

from jiyi.text.places import find_zone, means_local, spans_zones, without_time_words
from jiyi.tools.results import Data, ToolError
from jiyi.tools.weather import CREDIT, OpenMeteo

Clock = Callable[[], datetime]

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def current_time(gazetteer: OpenMeteo, clock: Clock, name: str) -> Data:
    extra: Data = {}
    if means_local(name):
        zone = gazetteer.settings.zone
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
