"""What one act of forgetting has erased."""

from collections.abc import Set
from dataclasses import dataclass

from jiyi.language.redaction import Redactor
from jiyi.records import Forgotten


@dataclass(frozen=True, slots=True)
class Outcome:
    redact: Redactor
    """Blanks the values that went."""
    rounds: Set[str]
    """The ids of the first messages of the rounds that were erased or reworded."""
    gone: Set[str]
    """The ids of the messages that went whole."""
    texts: Set[str]
    """What those messages said."""
    sessions: Set[str]
    """The names of the sessions that went whole."""
    everything: bool
    counts: Forgotten
