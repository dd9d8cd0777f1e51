"""The user's message, as a turn reads it. Reading it touches no store."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from jiyi.memory import sharing
from jiyi.memory.checks import checked_id, checked_metadata, checked_text
from jiyi.memory.secrets import Masker
from jiyi.memory.services import Handle
from jiyi.records import Message
from jiyi.settings import Mode
from jiyi.text import Language, language_of
from jiyi.text.consent import read_yes_no
from jiyi.text.once import Readings, reading_once
from jiyi.text.own_words import Words, split_words


@dataclass(frozen=True, slots=True)
class Question:
    """The message that opens a turn, whether it asks, tells or only says yes."""

    handle: Handle
    session: str
    message: Message
    """With its secrets masked. It has an id once it is saved."""
    at: datetime
    """When it came. A message that is sent again keeps the time at which it was first stored."""
    language: Language
    mode: Mode
    masker: Masker
    """It learns the turn's secrets, so that they are masked wherever they come up again."""
    words: Words | None
    """Which words are the user's own. None if a program is asking: then nothing is stored, erased or confirmed."""
    consent: bool | None
    """True if the user's own words are a plain yes, and False if they are a plain no."""
    incognito: bool = False
    """The turn reads the memory, and adds nothing to it."""
    for_model: str | None = None
    """What the model is given, where that is not the stored text."""
    approves: frozenset[str] | None = None
    """If given, a yes counts only for the waiting calls that have these ids."""
    follows: str | None = None
    """The user's message before this one, where the caller keeps a history. A yes answers only that."""
    states_facts: bool = True
    """False for a request to forget: "Forget that I like tea" states nothing."""
    spaces: tuple[Handle, ...] = ()
    """The turn recalls from these too, and writes to none of them."""
    told_in: Language | None = None
    """The language of warnings and errors, where a client asks for one. Else it is the message's."""
    readings: Readings = field(default_factory=dict, compare=False, repr=False)
    """What has been worked out from its words so far."""

    @property
    def text(self) -> str:
        """What the model is to answer."""
        return self.for_model or self.message.text

    @property
    def is_saved(self) -> bool:
        return bool(self.message.id)

    @property
    def saved(self) -> Message | None:
        """The message as the archive has it, if it does."""
        return self.message if self.is_saved else None

    @property
    def is_to_be_saved(self) -> bool:
        return self.words is not None and not self.incognito


def read_question(
    handle: Handle,
    session: str,
    text: str,
    *,
    name: str | None = None,
    mode: Mode | None = None,
    incognito: bool = False,
    approves: frozenset[str] | None = None,
    wordless: bool = False,
    by_program: bool = False,
    spaces: Iterable[str] | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Question:
    """Check the message, mask its secrets, and tell whose words it holds.

    `name` is the speaker's, in a group chat. A `wordless` message may have no text, as when it is only a picture.
    """
    session, text = checked_id(session, "session"), checked_text(text, empty=wordless)
    masker, now = handle.services.masker(), handle.now()
    masked = masker.text(text)
    with reading_once() as readings:
        words = split_words(masked)
    by_program |= words.by_program
    return Question(
        handle,
        session,
        Message("user", masked, now, name, metadata=masker.within(checked_metadata(metadata))),
        now,
        language_of(masked[:500]),
        mode or handle.settings.mode,
        masker,
        words=None if by_program else words,
        consent=None if by_program or words.has_pasted else read_yes_no(words.own),
        incognito=incognito,
        for_model=text if handle.settings.mask_secrets == "stored" else None,
        approves=approves,
        spaces=sharing.handles(handle, spaces),
        readings=readings,
    )
