"""The keys of the two files. An id stands as it is unless it would be read as another; then it is escaped."""

import re
from urllib.parse import quote, unquote

from jiyi.store import Owner

_SURROGATE = re.compile("[\ud800-\udfff]")
_SPECIAL = re.compile("[%/\ud800-\udfff]")
_SESSION = re.compile("@([^/]*)/([^/]+)")
_ESCAPED_USER = re.compile("@(user|session):(.+)", re.DOTALL)
_GUEST = "session:"


def session_key(owner: Owner, session: str) -> str:
    """`ID` for a guest, and `@user/session` for a named user."""
    if owner.guest and session_of(session) == (owner, session) and not _SURROGATE.search(session):
        return session
    if owner.guest and owner.name != session:
        return f"@{_escape(owner.name)}%/{_escape(session)}"
    return f"@{'' if owner.guest else _escape(owner.name)}/{_escape(session)}"


def session_of(key: str) -> tuple[Owner, str]:
    if match := _SESSION.fullmatch(key):
        user, session = _unescape(match[1].removesuffix("%")), _unescape(match[2])
        if user is not None and session is not None:
            return Owner(user or session, guest=not user or match[1].endswith("%")), session
    return Owner(key, guest=True), key


def user_key(owner: Owner) -> str:
    """`ID` for a named user, and `session:ID` for a guest."""
    plain = _GUEST + owner.name if owner.guest else owner.name
    if user_of(plain) == owner and not _SURROGATE.search(plain):
        return plain
    return f"@{'session' if owner.guest else 'user'}:{_escape(owner.name)}"


def user_of(key: str) -> Owner:
    if (match := _ESCAPED_USER.fullmatch(key)) and (name := _unescape(match[2])):
        return Owner(name, guest=match[1] == "session")
    if key.startswith(_GUEST) and key != _GUEST:
        return Owner(key.removeprefix(_GUEST), guest=True)
    return Owner(key)


def _escape(name: str) -> str:
    return _SPECIAL.sub(lambda match: quote(match[0], safe="", errors="surrogatepass"), name)


def _unescape(text: str) -> str | None:
    """None if `_escape` cannot have written it."""
    try:
        name = unquote(text, errors="surrogatepass")
    except UnicodeError:
        return None
    return name if _escape(name) == text else None
