"""Whose words a message holds. Only the sender's own give facts, a request to forget, or a yes."""

import re
from dataclasses import dataclass

_ADDED = re.compile(r"(?s)<(context|source|system_reminder)\b[^<>]*>.*?</\1>")


@dataclass(frozen=True, slots=True)
class Words:
    own: str
    """What the sender says for themselves: the message less what a client added, and less what was pasted."""
    has_pasted: bool = False
    """The sender put other words beside their own, so their own may be about those."""
    by_program: bool = False
    """The whole message is a program's, such as a client's call for a title. It is passed on, and not stored."""


def split_words(text: str) -> Words:
    return Words(_ADDED.sub("", text).strip())
