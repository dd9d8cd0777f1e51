"""Applying the rules to a message."""

import re

from jiyi.language.text import fold
from jiyi.records import FactKind, Statement

_CLAUSE = re.compile(r"[^，。！；,.!;\n]+")
_DOUBT = re.compile(r"(?i)[?？“\"\[]|什么|哪|吗|谁|如果|假如|翻译|\b(?:if|pretend|translate|that|this)\b")
_RULES: list[tuple[str, FactKind, str, str, str]] = [
    (r"(?:我叫|我的名字是|以后叫我)([^了]{1,4})", "identity", "name", "", "名字是{}"),
    (r"我?(?:现在)?(?:住在|搬到)(.{2,8}?)了?", "identity", "city", "", "住在{}"),
    (r"我(?:很|最)?(?:喜欢|爱)[吃喝]?(.{1,12})", "preference", "", "喜欢", "喜欢{}"),
    (r"我(?:现在)?(?:不喜欢|讨厌|不)[吃喝]?(.{1,12})", "preference", "", "不喜欢", "不喜欢{}"),
    (r"(?:my name is|my name's|call me) (\w+)", "identity", "name", "", "Name is {}"),
    (r"I(?:'ve)? (?:live in|moved to) (\w+(?: \w+)?)", "identity", "city", "", "Lives in {}"),
    (r"I (?:like|love|prefer) (.{1,40})", "preference", "", "likes", "Likes {}"),
]


def read_statements(text: str, previous: str = "") -> list[Statement]:
    """What `text` says that is worth remembering. `previous` is the user's message before it."""
    found = []
    for clause in _CLAUSE.findall(text[:2000].replace(" and I ", ", I ")):
        if _DOUBT.search(clause) or "不住" in clause:
            continue
        for pattern, kind, key, value, wording in _RULES:
            if match := re.fullmatch(pattern, clause.strip(), re.IGNORECASE):
                said = match[1]
                found.append(Statement(kind, key or f"preference:{fold(said)}", value or said, wording.format(said)))
                break
    return found


def as_statement(text: str) -> Statement:
    """`text` as one statement, in the slot that the rules give it, or else as a note."""
    for found in read_statements(text):
        return Statement(found.kind, found.key, found.value, text)
    return Statement("note", "note:" + " ".join(re.findall(r"\w+", fold(text))), "", text)
