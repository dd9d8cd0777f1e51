"""Chinese ID numbers and card numbers, told from other long numbers by their check digits and their names."""

import re
from collections.abc import Iterator

from jiyi.memory.secrets import chinese, english
from jiyi.memory.secrets.shapes import Kind, Span, view_of
from jiyi.text import compiled

_RUN = (
    r"(?:(?<![a-z0-9_+])(?<!\d[.-])|(?<=\\[nrt])|(?<=id|no)|(?<=card|visa))\d++(?:(?: - | {1,2}|[.-])\d++)*+"
    r"(?:[ -]?x(?![a-z]))?"
)
_PROVINCE = "1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3]"
_ID_SHAPE = rf"(?:{_PROVINCE})\d{{4}}(?:18|19|20)\d\d[01]\d[0-3]\d{{4}}[\dX]"
_ISSUER = (
    r"4\d{12}(?:\d{3}){0,2}"  # Visa
    r"|(?:5[0-8]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|220[0-4])\d{12}"  # Mastercard, Maestro, Mir
    r"|3[47]\d{13}|3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?|35\d{14,17}"  # American Express, Diners, JCB
    r"|6\d{15}|6(?:[0257])\d{15,17}|(?:81|9558)\d{14,15}"  # UnionPay, Discover, RuPay
)
_CARD_GROUPS = r"(?:4 ){3}(?:[1-4]|4 [1-3]|[5-7])|4 6 [45]|6 1[0-3]|8 8|1[3-9]|(?:1 ){12,18}1"
_NAMES = "|".join(
    f"(?P<{group}>{getattr(english, table)}|{getattr(chinese, table)})"
    for group, table in (("other", "OTHER_NUMBER"), ("id_number", "ID_NUMBER"), ("card", "CARD"))
)
_NAMED_AFTER = f"{english.OTHER_NUMBER_AFTER}|{chinese.OTHER_NUMBER_AFTER}"
_PAYING = f"{english.PAYING}|{chinese.PAYING}"
_REACH = 40  # characters between a number and its name
_MOST_DIGITS = 19
_MOST_MISSES = 8


def find(view: str) -> Iterator[Span]:
    for run in compiled(_RUN).finditer(view):
        if len(run[0]) < 13:
            continue
        groups = list(compiled(r"\d+x?|x").finditer(view, *run.span()))
        name = "other" if compiled(_NAMED_AFTER).match(view, run.end()) else _name_before(view, run.start())
        around = view[max(run.start() - _REACH, 0) : run.end() + _REACH]
        if not name and (around.strip() == groups[0][0] or compiled(_PAYING).search(around)):
            name = "paying"
        first = misses = 0
        while name != "other" and first < len(groups):
            size, kind = _longest(view, groups[first : first + _MOST_DIGITS], name)
            misses = 0 if kind else misses + 1
            if kind:
                start, end = groups[first].start(), groups[first + size - 1].end()
                yield Span(start, end, kind, '"' if view[max(start - 4, 0) : start].rstrip().endswith('":') else "")
            elif misses > _MOST_MISSES or (first and len(groups[first][0]) == 4 and name in ("", "paying")):
                # In a row of short numbers, some four in a row pass any check by chance.
                while first + 1 < len(groups) and len(groups[first + 1][0]) < 13:
                    first += 1
            first += size


def field_kind(name: str, value: str) -> Kind | None:
    """The kind of a JSON field's value, if that is all digits."""
    if len(value) < 13 or not value.isdigit():
        return None
    called = _name_before(view_of(name), len(name)) or ("paying" if compiled(_PAYING).search(name) else "")
    return _kind([view_of(value)], called)


def _longest(view: str, groups: list[re.Match[str]], name: str) -> tuple[int, Kind | None]:
    """How many of `groups` make a secret. An expiry date or a CVV may follow it."""
    digits = [group[0] for group in groups]
    for named in dict.fromkeys((name and "paying", name)):
        length = sum(map(len, digits))
        for size in range(len(groups), 0, -1):
            if 13 <= length <= _MOST_DIGITS:
                after = view[groups[size - 1].end() : groups[size - 1].end() + 2]
                is_part = size == 1 and (re.match(r"\.\d", after) or _follows_point(view, groups[0].start()))
                is_month = len(digits[size - 1]) <= 2 and after.startswith("/")
                is_code = name in ("", "paying") and re.match("[a-zA-Z_]", after)
                if not (is_part or is_month or is_code) and (kind := _kind(digits[:size], named)):
                    return size, kind
            length -= len(digits[size - 1])
    return 1, None


def _follows_point(view: str, position: int) -> bool:
    return bool(re.fullmatch(r"\d\.", view[max(position - 2, 0) : position]))


def _kind(groups: list[str], name: str) -> Kind | None:
    """A number that the text calls an ID or a bank card need pass only one check, since a typo hides little of it.

    An unnamed card number must pass both, and be grouped like one, or else stand alone or near talk of "paying".
    """
    from stdnum import luhn
    from stdnum.cn import ric

    number = "".join(groups).upper()
    if name == "other" or not number.isascii():
        return None
    is_checked = len(number) == 18 and number[:17].isdigit() and ric.calc_check_digit(number) == number[-1]
    if re.fullmatch(_ID_SHAPE, number) and _has_birth_date(number) and is_checked:
        return "id_number"
    if name == "id_number" and re.fullmatch(rf"{_ID_SHAPE}|(?:{_PROVINCE})\d{{13}}", number):
        return "id_number"
    if name == "id_number" and is_checked:
        return "id_number"
    if not number.isdigit() or not re.fullmatch(_CARD_GROUPS, " ".join(str(len(group)) for group in groups)):
        return None
    if not name and not 3 <= len(groups) <= 5:  # One number in ten passes the check by chance.
        return None
    checks = bool(re.fullmatch(_ISSUER, number)), bool(luhn.is_valid(number))
    return "card" if all(checks) or (name == "card" and any(checks)) else None


def _has_birth_date(number: str) -> bool:
    from stdnum.cn import ric

    try:
        ric.get_birth_date(number)
    except ValueError:
        return False
    return True


def _name_before(view: str, position: int) -> str:
    """What the text calls the number at `position`: "card", "id_number", "other" or nothing."""
    before = view[max(position - _REACH, 0) : position].replace("_", " ")
    names = list(compiled(_NAMES).finditer(before))
    if not names:
        return ""
    link = f"(?:{english.NUMBER_LINK}|{chinese.NUMBER_LINK}|[\\s:=#\"'\\\\.(（“-])*+"
    return str(names[-1].lastgroup) if compiled(link).fullmatch(before, names[-1].end()) else ""
