"""What one act of forgetting has erased."""

from collections.abc import Set
from dataclasses import dataclass

from jiyi.language.redaction import Redactor


@dataclass(frozen=True, slots=True)
class Outcome:
    redact: Redactor
    """Blanks the values that went."""
    texts: Set[str]
    """What the messages that went whole said."""
    sessions: Set[str]
    """The names of the sessions that went whole."""
    everything: bool
