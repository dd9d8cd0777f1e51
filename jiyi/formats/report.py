"""What an import did. It holds counts only, so it never quotes what the file says."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, get_args

Reason = Literal[
    "known",
    "heard",
    "forgotten",
    "other_branch",
    "hidden",
    "tool",
    "no_text",
    "do_not_remember",
    "other_user",
    "other_file",
    "name_taken",
    "metadata",
    "malformed",
    "unknown_type",
]
Kind = Literal["messages", "facts", "summaries", "traces"]
Added = Counter[Kind]

_RESTORABLE = (
    "Left out because they were forgotten: {:,} of this export's records. To bring them back, import it again with"
    " restore=True (Python), --restore (the command) or ?restore=true (REST)."
)


@dataclass(slots=True)
class Report:
    formats: list[str] = field(default_factory=list)
    """What the files were recognised as."""
    added: Counter[Kind] = field(default_factory=Counter)
    skipped: Counter[Reason] = field(default_factory=Counter)
    masked: int = 0
    """Secrets that were masked."""
    split: int = 0
    """Messages that were past the length limit, and were stored in parts."""
    restorable: int = 0
    """Records of a jiyi export that were left out because they were forgotten. `restore=True` brings them back."""

    def as_json(self) -> dict[str, object]:
        added = {kind: self.added[kind] for kind in get_args(Kind)}
        counts = {"added": added, "skipped": dict(+self.skipped), "masked": self.masked, "split": self.split}
        note = {"restorable": self.restorable, "note": _RESTORABLE.format(self.restorable)} if self.restorable else {}
        return {"formats": self.formats, **counts, **note}
