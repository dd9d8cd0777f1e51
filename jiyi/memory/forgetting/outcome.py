"""What one act of forgetting has erased."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

from jiyi.text.redaction import Redactor


@dataclass(frozen=True, slots=True)
class Outcome:
    redact: Redactor
    """Blanks the values that went."""
    texts: Set[str]
    """What the messages that went whole said."""
    reworded: Mapping[str, str]
    """The new text of each message that was blanked in part, by its old one."""
    sessions: Set[str]
    """The names of the sessions that went whole."""
    everything: bool
