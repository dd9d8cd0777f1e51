"""The reasons that the system and pydantic give for a refusal, as phrases. One that is not listed stays English."""

from collections.abc import Iterable, Mapping
from typing import Any

from jiyi.text.catalogue import Phrase, message_of

_SYSTEM = (
    Phrase("Cannot assign requested address"),
    Phrase("Disk quota exceeded"),
    Phrase("File exists"),
    Phrase("File name too long"),
    Phrase("Is a directory"),
    Phrase("No space left on device"),
    Phrase("No such file or directory"),
    Phrase("Not a directory"),
    Phrase("Operation not permitted"),
    Phrase("Permission denied"),
    Phrase("Read-only file system"),
)


def system_reason(error: Exception) -> str:
    """An `OSError`'s own words, without its number and its path."""
    return _among(_SYSTEM, getattr(error, "strerror", None) or message_of(error))


def validation_reason(fault: Mapping[str, Any]) -> str:
    """Why pydantic refused a value. `fault` is one of a `ValidationError`'s `errors()`."""
    given = fault.get("ctx", {})
    if fault["type"] == "value_error" and "error" in given:  # One of our own validators raised it.
        return message_of(given["error"])
    others, _, last = str(given.get("expected")).rpartition(" or ")
    known = (
        Phrase("Extra inputs are not permitted"),
        Phrase("Field required"),
        Phrase("Input should be a valid boolean"),
        Phrase("Input should be a valid boolean, unable to interpret input"),
        Phrase("Input should be a valid dictionary"),
        Phrase("Input should be a valid integer"),
        Phrase("Input should be a valid integer, unable to parse string as an integer"),
        Phrase("Input should be a valid list"),
        Phrase("Input should be a valid number, unable to parse string as a number"),
        Phrase("Input should be a valid string"),
        Phrase("Input should be greater than or equal to {least}", least=given.get("ge")),
        Phrase("Input should be greater than {bound}", bound=given.get("gt")),
        Phrase("Input should be less than or equal to {most}", most=given.get("le")),
        Phrase("Input should be {others} or {last}", others=others, last=last),
        Phrase("Invalid JSON: {error}", error=given.get("error")),
        Phrase("String should have at least 1 character"),
        Phrase("String should have at most {most} characters", most=given.get("max_length")),
    )
    return _among(known, fault["msg"])


def placed_reason(fault: Mapping[str, Any], place: Iterable[object] | None = None) -> str:
    """The same after the field's name, if it has one, as in `steps.0.title: Field required`."""
    field, reason = ".".join(map(str, fault["loc"] if place is None else place))[:100], validation_reason(fault)
    return Phrase("{field}: {reason}", field=field, reason=reason) if field else reason


def _among(phrases: Iterable[Phrase], text: str) -> str:
    return next((phrase for phrase in phrases if phrase == text), text)
