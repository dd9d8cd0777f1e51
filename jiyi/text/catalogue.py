"""What jiyi says to people: English where it is written, and Chinese from the gettext catalogue `zh.po`.

After you add or reword a `Phrase`, run `make catalogue`, and translate the entries that it names.
"""

from collections.abc import Iterable, Mapping
from functools import cache, reduce
from pathlib import Path
from typing import Any, Self

from jiyi.text import Language

CATALOGUE = Path(__file__).with_name("zh.po")


class Phrase(str):
    """English text that can also be said in Chinese: `Phrase("{path} is empty.", path=path).into("zh")`.

    The template is a literal for `str.format`. The values are only filled in, so they may hold anything, and one that
    is a phrase, or an error made of one, is translated too. `context` tells apart two meanings of the same English.
    """

    _key: tuple[str | None, str]
    _values: dict[str, object]

    def __new__(cls, template: str, context: str | None = None, /, **values: object) -> Self:
        phrase = super().__new__(cls, template.format_map(values))
        phrase._key = context, template
        # An error's traceback would keep all its frames alive.
        phrase._values = {name: message_of(v) if isinstance(v, BaseException) else v for name, v in values.items()}
        return phrase

    def into(self, language: Language) -> str:
        if language == "en":
            return str(self)
        values = {name: v.into(language) if isinstance(v, Phrase) else v for name, v in self._values.items()}
        return _chinese().get(self._key, self._key[1]).format_map(values)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy is the plain English, since the values may be things that cannot be pickled."""
        return str, (str(self),)


def message_of(error: BaseException) -> str:
    """`str(error)`, and still a phrase if the error was made of one."""
    return error.args[0] if len(error.args) == 1 and isinstance(error.args[0], Phrase) else str(error)


def translated(said: str | BaseException, language: Language) -> str:
    """A phrase or an error in that language. Any other text stays as it is."""
    text = message_of(said) if isinstance(said, BaseException) else said
    return text.into(language) if isinstance(text, Phrase) else text


def joined(first: str | BaseException, second: str | BaseException, *others: str | BaseException) -> Phrase:
    """Sentences one after another. Chinese puts no space between them."""
    both = Phrase("{first} {second}", first=first, second=second)
    return joined(both, *others) if others else both


def listed(items: Iterable[str]) -> str:
    """One or more items, with commas between them."""
    return reduce(lambda first, second: Phrase("{first}, {second}", first=first, second=second), items)


@cache
def _chinese() -> dict[tuple[str | None, str], str]:
    """Read from the source, so that no compiled copy has to be built or kept in step."""
    from babel.messages.pofile import read_po

    with CATALOGUE.open("rb") as file:
        return {(entry.context, str(entry.id)): str(entry.string) for entry in read_po(file) if entry.string}


# The reasons that the system and pydantic give for a refusal, as phrases. One that is not listed stays English.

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
