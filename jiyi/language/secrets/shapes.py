"""Secrets that their shape gives away in any language: issuers' keys, private keys, and logins in URLs and commands."""

import re
from collections.abc import Iterator
from functools import cache

from jiyi.language.secrets.spans import Kind, Span
from jiyi.language.secrets.values import is_literal_secret, is_placeholder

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
