"""Whether a value looks like a secret, and not like the code or the words that may stand in its place."""

import re
from typing import Literal

from jiyi.language.secrets import chinese, english
from jiyi.language.statements.matching import holds, starts, whole

Label = Literal["password", "pin", "key", "cvv"]

_LONGEST_PASSWORD = 128
_PLACEHOLDER = (
    r"\.\.\.|…|\*\*\*|xxxx|\0|^[\W_x]*+$"  # sk-..., ****, or a mark
    r"|^<|^\[[^\]]*+\]$|\$[{(]|\{[\w{}]|%[(s]|^%\w++%$|^[\"']?\+"  # <password>, ${PASSWORD}, {0}, %s, '"+name+"'
    r"|(?-i:^\$(?:[A-Z][A-Z\d_]*+|[a-z][a-zA-Z_]*+\d?|\d)$)"  # $PASSWORD, $password, $1
)
_SOMETHING_ELSE = (
    r"(?:[~.]{0,2}/|[a-z]:\\|[a-z+]+://|www\.|[au]rn:|--?[a-z]|\^|[a-z]+\|).*"  # a path, a URL, an option, a rule
    r"|[\w.+/-]+(?:@[\w.-]+)?\.[a-z]{2,4}"  # a file, a host, an e-mail address
    r"|\d{4}[-/]\d\d?[-/]\d\d?(?:T.*)?|\d\d?/\d\d?/\d+|\d\d?:\d\d\S*|v?\d+(?:\.\d+)+"  # a date, a time, a version
    r"|[$#]?\d{1,3}(?:[-~/]\d{1,3}|(?:,\d{3})*)[+%]?(?:-[a-z-]+|[a-z]{1,2})?"  # 8-16, $120, 12-character, 2nd
    r"|(?:sha|md|aes|rsa|rot|sm|base|utf|latin|wpa|argon|pbkdf|oauth)-?\d{1,4}(?:id|[_-][\w-]+)?|1password"
)
_NAME = r"[*&@$]?[a-z_]\w*+(?:(?:\??\.|->|::)[a-z_]\w*+)*+"  # pw, self.pw, user->pw
_CODE = rf"[!:]?{_NAME}(?:[(\[<](?:\d*+(?:[\]),]|$)|\D)|[=,][^=]|[+*][a-z_]+\d?$)|[(\[]"  # f(x), argv[2], a=1, a+b
_PIN = r"[#*]?\d(?:[ -]?\d){3,11}[#*]?"
_UNLIKE_A_WORD = r"\d|[a-zA-Z][!@#$%^&]+[a-zA-Z]|(?:[a-z]{1,2}[A-Z]{1,3}){3}|^[A-Z]{16,}$"


def is_placeholder(value: str) -> bool:
    return bool(holds(_PLACEHOLDER, value))


def looks_secret(value: str, label: Label) -> bool:
    """Whether a value would be taken for a secret by its looks, given what it is called."""
    if label in ("pin", "cvv"):
        return bool(whole(_PIN if label == "pin" else r"\d{3,4}", value))
    if label == "key":  # It has letters and digits by turns, which a name such as user_profile_2024 has not.
        is_random = len(re.findall(r"[a-zA-Z]\d|\d[a-zA-Z]", value)) >= 3 or holds(r"[a-z]\d{6}", value)
        return bool(is_random and whole("[!-~]{8,}", value)) and not _is_something_else(value)
    is_odd = whole(_PIN, value) or (" " not in value and re.search(_UNLIKE_A_WORD, value))
    return bool(is_odd) and 4 <= len(value) <= _LONGEST_PASSWORD and not _is_something_else(value)


def is_literal_secret(value: str, label: Label) -> bool:
    """For a value that is set apart, as by quotes. A password may then be plain words, unless they speak of one."""
    if label != "password" or not whole(r"\w[\w !'-]{2,63}", value):
        return looks_secret(value, label)
    is_name_or_sentence = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|[A-Z][a-z']*(?: [a-z']+)+!?", value)
    return looks_secret(value, label) or not (is_name_or_sentence or _is_talk(value) or _is_something_else(value))


def is_strong(value: str) -> bool:
    """Capitals, small letters, digits and a symbol, which no product, ticket or user is named with."""
    return all(re.search(kind, value) for kind in ("[A-Z]", "[a-z]", r"\d", "[!@#$%^&*]"))


def is_variable(value: str, label: Label, spaced: bool) -> bool:
    """Whether what is assigned is a name: `password=password2`, or with a `spaced` sign also `password = arg2`."""
    if not whole(_NAME, value):
        return False
    if label == "key":
        return _is_talk(value)
    has_few_digits = sum(map(str.isdigit, value)) <= (3 if "_" in value else 1)
    return bool(re.search(r"[.>:]", value)) or (has_few_digits and (spaced or _is_talk(value)))


def _is_something_else(value: str) -> bool:
    start = value[:_LONGEST_PASSWORD]
    return is_placeholder(value) or bool(whole(_SOMETHING_ELSE, start) or starts(_CODE, start))


def _is_talk(value: str) -> bool:
    return bool(holds(f"{english.TALK}|{chinese.TALK}", re.sub("(?<=[a-z])(?=[A-Z])", " ", value)))
