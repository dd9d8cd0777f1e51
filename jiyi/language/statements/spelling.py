"""Giving a value back the spelling that the user typed, since that is what forgetting must find in stored text."""

import re
from dataclasses import replace

from jiyi.language.statements.matching import plain
from jiyi.language.statements.wording import Finding
from jiyi.language.text import fold

_PREFERENCE = "preference:"
_CONTRACTED = {"not": "n\\W?t", "is": "s", "am": "m", "have": "ve", "are": "re", "would": "d", "will": "ll"}


def as_typed(finding: Finding, message: str) -> Finding:
    """The rules read "St. Louis" as "St Louis" and "don't" as "do not", and a key drops the hyphen of "sci-fi"."""
    statement = finding.statement
    head, is_preference, thing = statement.key.partition(_PREFERENCE)
    if is_preference and thing not in fold(message):
        typed = _found(thing, message) or _found(finding.thing, message) or thing
        return replace(finding, statement=replace(statement, key=head + _PREFERENCE + fold(typed)))
    if is_preference or statement.kind == "instruction" or statement.value.lower() in message.lower():
        return finding
    typed = _found(statement.value, message)
    if not typed:
        return finding
    text = statement.text.replace(statement.value, typed)
    return replace(finding, statement=replace(statement, value=typed, text=text))


def _found(value: str, message: str) -> str:
    words = re.findall(r"\w[\w+#]*", plain(value).lower())
    match = re.search(r"\W{0,3}".join(map(_either, words)), plain(message), re.IGNORECASE)
    return message[slice(*match.span())] if match else ""


def _either(word: str) -> str:
    return f"(?:{word}|{_CONTRACTED[word]})" if word in _CONTRACTED else re.escape(word)
