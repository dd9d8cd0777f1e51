"""What a user asked to have forgotten."""

from dataclasses import dataclass
from typing import Literal

Scope = Literal["last", "session", "everything", "subject"]


@dataclass(frozen=True, slots=True)
class ForgetRequest:
    scope: Scope
    """What the user just said, this conversation, all about the user, or a subject."""
    subject: str = ""
    """The subject as it was typed."""
    keys: tuple[str, ...] = ()
    """The slots that the subject names. Each stands for that key and for those that go on from it after ":" or " "."""
    words: tuple[str, ...] = ()
    """What to look for in stored text. Any one of them is enough."""
