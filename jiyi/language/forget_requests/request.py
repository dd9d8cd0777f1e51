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
    otherwise: tuple[str, ...] = ()
    """The slots that are meant if nothing is known for `keys`."""
    points_back: bool = False
    """Of the slots, only the one that was last spoken of is meant: "that decision"."""
    sort: str = ""
    """Of the slots, only those that hold this sort of thing are meant: "music"."""
