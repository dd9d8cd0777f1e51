"""Telling a secret by its looks alone."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from jiyi.memory.secrets import chinese, english
from jiyi.text import plain
from jiyi.text.grammar import holds, starts, whole

# Where a secret stands, and the form of a text in which secrets are looked for.

Kind = Literal["password", "key", "id_number", "card"]

MARKS: dict[Kind, str] = {
    "password": "[masked password]",
    "key": "[masked key]",
    "id_number": "[masked id number]",
    "card": "[masked card]",
}

_MARK = re.compile("|".join(map(re.escape, MARKS.values())))
_WIDE = re.compile("[＂-＇＊＋－-：＜-＞＠-～\u3000\xa0\u2009\u202f\u2010-\u2013’]")
_NARROW = {**dict.fromkeys("\u3000\xa0\u2009\u202f", " "), **dict.fromkeys("\u2010\u2011\u2012\u2013", "-"), "’": "'"}


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    quote: str = ""
    """Goes round the mark where it takes the place of a number in JSON."""


def view_of(text: str) -> str:
    """`text` in narrow letters and simplified characters, with its marks as NULs. Every character keeps its place.

    The full-width punctuation that ends a Chinese clause stays, since it also ends a password.
    """
    if not text.isascii():
        text = plain(_WIDE.sub(lambda wide: _NARROW.get(wide[0]) or chr(ord(wide[0]) - 0xFEE0), text))
    return _MARK.sub(lambda mark: "\0" * len(mark[0]), text)


# Whether a value looks like a secret, and not like the code or the words that may stand in its place.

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


# Secrets that their shape gives away in any language: issuers' keys, private keys, and logins in URLs and commands.

# Each issuer's prefixes, and what follows them.
_ISSUED = {
    "sk-": r"(?!ssh-|ecdsa-)(?:[\w-]{16,}|(?=[a-zA-Z-]*\d)[\w-]{8,})",  # OpenAI, Anthropic, DeepSeek and others
    "sk_ rk_live_ rk_test_ whsec_": r"\w{16,}",  # Stripe
    "AKIA ASIA": r"[A-Z0-9]{16,}",  # AWS
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"\w{16,}",
    "glpat- xai- pplx- tvly- nvapi- pypi-AgE GOCSPX-": r"[\w-]{20,}",
    "AIza": r"[\w-]{30,}",  # Google
    "ya29.": r"[\w.-]{20,}[\w-]",
    "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-": r"[\w-]{10,}",  # Slack
    "hf_ gsk_ npm_ r8_ shpat_ dop_v1_": r"[A-Za-z0-9]{24,}",
    "lsv2_": r"\w{30,}",  # LangSmith
    "LTAI": r"[A-Za-z0-9]{12,}",  # Aliyun
    "AKID AKLT": r"[A-Za-z0-9]{16,}",  # Tencent, Volcengine
    "SG.": r"[\w-]{16,40}\.[\w-]{30,}",  # SendGrid
    "eyJ": r"[\w-]{6,}+\.[\w-]{2,}+\.[\w-]*(?:\.[\w-]{16,}){0,2}",  # JWT
}
_BREAK = r"(?:\s|\\+[rn])"
_KEY_TITLE = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-{3,5}"
_CREDENTIAL = r"(?P<v>(?=[a-zA-Z_.-]{0,40}\d|[a-zA-Z]{0,40}[a-z][A-Z]{2})[\w.~+/-]{7,}[\w+/]=*)"
_SHAPES: tuple[tuple[str, Kind, str], ...] = (
    (
        "private key",
        "key",
        # A key that was cut short has no last line.
        rf"(?P<v>-{{3,5}}BEGIN {_KEY_TITLE}(?:(?:[\w+/=:,.]|{_BREAK}|-(?!--))*+-{{3,5}}END {_KEY_TITLE}"
        rf"|(?:{_BREAK}*+[\w+/=]{{16,}}+)+))",
    ),
    ("bearer", "key", rf"(?i:\bbearer) {{1,3}}{_CREDENTIAL}"),
    ("authorization", "key", rf"(?i:authorization[\\\"': =]{{1,8}}(?:basic|token)) {_CREDENTIAL}"),
    ("://", "password", r"://[^\s:/@\"\\\0]{0,64}:(?!\d{1,5}[/?,])(?P<v>[^\s/\"\\\0]{1,128})@(?=[\w\[])"),
    ("hooks.slack", "key", r"hooks\.slack\.com/services/(?P<v>[\w/]{20,})"),
    ("mysql", "password", r"\bmysql\w{0,6} [^\n]{0,80}?(?<= )-p['\"]?(?P<v>[^\s'\"\\\0]{3,128})"),
    ("sshpass", "password", r"\bsshpass -p ?['\"]?(?P<v>[^\s'\"\\\0]{3,128})"),
    ("curl ", "password", r"\bcurl [^\n]{0,120}?(?<= )(?:-u|--user) ['\"]?[\w.@-]{1,64}:(?P<v>[^\s'\"\\\0]{3,128})"),
    ("identified by", "password", r"(?i:identified by) '(?P<v>[^'\n\0]{1,128})'"),
)

_PREFIXES = [prefix for prefixes in _ISSUED for prefix in prefixes.split()]
TRIGGERS = tuple(trigger for trigger, _, _ in _SHAPES)
PREFIX = "|".join(map(re.escape, _PREFIXES))


@cache
def _issued() -> re.Pattern[str]:
    keys = (f"(?:{'|'.join(map(re.escape, start.split()))})(?:{rest})" for start, rest in _ISSUED.items())
    return re.compile(rf"(?:(?<![\w-])|(?<=\\[nrt]))(?:{'|'.join(keys)})", re.ASCII)


def find(view: str) -> Iterator[Span]:
    for match in _issued().finditer(view):
        if not re.fullmatch(r"sk[-_](?:[a-z]{1,12}[-_])+[a-z]{1,12}", match[0]):  # "sk-learn-for-beginners"
            yield Span(*match.span(), "key")
    lowered = view.lower()
    for trigger, kind, pattern in _SHAPES:
        if trigger in lowered:
            for match in re.finditer(pattern, view, re.ASCII):
                if is_literal_secret(match["v"], "password") if kind == "password" else not is_placeholder(match["v"]):
                    yield Span(*match.span("v"), kind)
