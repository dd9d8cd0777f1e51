"""What one act of forgetting has erased, as the files need to know it."""

from collections.abc import Set
from dataclasses import dataclass

from jiyi.language.redaction import Redactor
from jiyi.store import Owner


@dataclass(frozen=True, slots=True)
class Erased:
    owner: Owner
    sessions: Set[str]
    texts: Set[str]
    """The messages that went whole."""
    redact: Redactor
    """Blanks the values that went."""
    everything: bool = False
