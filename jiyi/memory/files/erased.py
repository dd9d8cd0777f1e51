"""What one act of forgetting has erased, and the note that keeps it until the files have lost it too."""

import json
import os
import secrets
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path

from jiyi.store import Owner
from jiyi.text.redaction import Redactor

_NOTE = "forgetting-{}.pending"


@dataclass(frozen=True, slots=True)
class Erased:
    owner: Owner
    sessions: Set[str]
    texts: Set[str]
    """The messages that went whole."""
    redact: Redactor
    """Blanks the values that went."""
    everything: bool = False
    reworded: Mapping[str, str] = field(default_factory=dict)
    """The new text of each message that was blanked in part, by its old one."""
    epoch: int = 0
    """The epoch that the erasure begins. While the user is in an earlier one, it has not been committed."""


def write_note(folder: Path, erased: Erased) -> None:
    """The note holds what was erased, as the files still do. Like them, only the owner can read it."""
    fields = {
        "owner": [erased.owner.name, erased.owner.guest],
        "sessions": list(erased.sessions),
        "texts": list(erased.texts),
        "values": list(erased.redact.values),
        "everything": erased.everything,
        "reworded": dict(erased.reworded),
        "epoch": erased.epoch,
    }
    path = folder / _NOTE.format(secrets.token_hex(8))
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(json.dumps(fields).encode())
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        path.unlink(missing_ok=True)
        raise


def notes_in(folder: Path) -> list[Path]:
    try:
        return list(folder.glob(_NOTE.format("*")))
    except OSError:  # Whoever uses the folder next is told what is wrong with it.
        return []


def read_note(path: Path) -> Erased | None:
    """None for one that a kill has cut short, which was before its erasure was committed."""
    try:
        fields = json.loads(path.read_bytes())
    except ValueError:
        return None
    return Erased(
        Owner(*fields["owner"]),
        set(fields["sessions"]),
        set(fields["texts"]),
        Redactor(fields["values"]),
        fields["everything"],
        fields["reworded"],
        fields["epoch"],
    )
