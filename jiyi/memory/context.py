"""What memory puts into one prompt, within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from jiyi.forks import cached_property
from jiyi.memory import summary, window
from jiyi.memory.archive import Round, in_rounds, standing
from jiyi.memory.facts import expiry, speakers
from jiyi.memory.notes import Note, memory_block, note_of, recalled_block
from jiyi.memory.recall import Recall, selection
from jiyi.records import Fact, Hit, Message
from jiyi.store import Session, UserRows
from jiyi.text.tokens import count_tokens, cut

SMALLEST_BUDGET = 100
RECALL_TOKENS = 1500

_FRAMING = 70
"""The tokens of the two blocks' tags, the time, and the frames of the two messages that carry them."""
_PROFILE_KEYS = ("name", "city")
_OWNER = "the owner of this chat"


@dataclass(frozen=True)
class Context:
    """The memory for one turn. `str()` gives it as one text, to put in a prompt of your own."""

    query: str
    """What the user said, cut if it is too long for the budget."""
    now: datetime
    notes: tuple[Note, ...] = ()
    """The profile, the standing facts and the summary."""
    window: tuple[Message, ...] = ()
    recalled: tuple[Hit, ...] = ()

    @cached_property
    def memory_block(self) -> str:
        """For the system message."""
        return memory_block(self.notes)

    @cached_property
    def recalled_block(self) -> str:
        """For the start of the last user message."""
        return recalled_block((note_of(hit, self.now.tzinfo) for hit in self.recalled), self.now)

    @property
    def summary(self) -> str:
        return "\n".join(note.text for note in self.notes if note.label == "summary")

    @cached_property
    def tokens(self) -> int:
        blocks = count_tokens(self.memory_block + self.recalled_block + self.query) + 2 * window.FRAME
        return blocks + sum(map(window.tokens_of, self.window))

    def __str__(self) -> str:
        lines = "".join(_spoken(message).line() for message in self.window if message.text)
        parts = (self.memory_block, lines and f"<window>\n{lines}</window>", self.recalled_block.rstrip())
        return "\n".join(part for part in parts if part)


@dataclass(frozen=True, slots=True)
class Material:
    """What a context is made from, besides the summary and the hits."""

    facts: Sequence[Fact] = ()
    rounds: Sequence[Round] = ()
    """The last ones of the session, of which the window takes as many as fit."""
    notes: Sequence[Note] = ()
    """A caller's own, such as its summary."""
    epoch: int = 0
    """The user's, when this was read. It rises when anything is forgotten."""
    has_lapsed: bool = False
    """Whether facts were left out that have lapsed, and are due to be retired."""


def _spoken(message: Message) -> Note:
    return Note(message.role, message.text, speaker=message.name if message.role == "user" else None)


def empty_context(query: str, now: datetime, budget: int) -> Context:
    """The context of a turn that has no memory to draw on."""
    return Context(cut(query, max(budget - _FRAMING, 0) * 2 // 3), now)


def read_material(
    rows: UserRows,
    lifetimes: expiry.Lifetimes,
    now: datetime,
    session_name: str | None,
    count: int,
    asking: Message | None,
) -> Material:
    """The facts in force, and a session's last `count` rounds but for that of the question."""
    stored, session = rows.facts.all(), rows.sessions.find(session_name) if session_name else None
    facts = expiry.in_force(stored, lifetimes, now)
    messages = standing(rows.messages.rounds(session, session.rounds - count, session.rounds)) if session else []
    rounds = in_rounds(message for message in messages if not asking or message.round != asking.round)
    return Material(facts, window.last(rounds, count), epoch=rows.epoch, has_lapsed=len(facts) < len(stored))


def build_context(
    rows: UserRows,
    recall: Recall,
    material: Material,
    query: str,
    session_name: str | None,
    budget: int,
    now: datetime,
    asking: Message | None,
) -> Context:
    """Spend the budget on the query, the facts and the summary, then on recall and the window.

    `asking` is the query as it is stored, if it is: it belongs in neither the window nor the recalled lines.
    """
    query, current, rounds = empty_context(query, now, budget).query, material.facts, list(material.rounds)
    room = budget - _FRAMING - count_tokens(query)

    asker = speakers.other_speaker(rows, asking.name) if asking else None
    notes = _standing_notes(current, room, asker)
    notes += [Note("asked by", cut(asker, 20))] if asker else []
    notes += [replace(note, text=cut(note.text, room // 4)) for note in material.notes]
    room -= _tokens(notes)

    session = rows.sessions.find(session_name) if session_name else None
    summary_room = min(summary.TOKENS, room // 4)
    recall_room = min(RECALL_TOKENS, room // 4)
    longest = max(room // 3, 1)
    certain = window.fit(rounds, room - summary_room - recall_room, longest)

    if session:
        lines = _summary(rows, session, certain, asking, summary_room)
        notes += lines
        room -= _tokens(lines)

    shown = _whole(certain, rounds) | ({asking.id} if asking else set())
    latest = [message for whole in certain for message in whole]
    recalled = selection.recalled(recall, rows, query, recall_room, now=now, facts=current, window=latest, shown=shown)

    kept = certain
    if len(certain) < len(rounds):  # What the summary and recall did not spend goes to the window.
        kept = window.fit(rounds, room - _tokens([note_of(hit) for hit in recalled]), longest)
        shown = _whole(kept, rounds)
        recalled = [hit for hit in recalled if hit.id not in shown]
    return Context(query, now, tuple(notes), tuple(message for whole in kept for message in whole), tuple(recalled))


def _standing_notes(current: Sequence[Fact], room: int, asker: str | None) -> list[Note]:
    """The facts that are shown whatever is asked, in the order stored, so that providers can cache the prompt.

    Name, city, safety facts and instructions may take half the room. The rest share a tenth, the newest first.
    `asker` is the speaker of this turn, if that is not the owner. Of yet other speakers only safety facts are shown.
    """
    newest = sorted(current, key=lambda fact: fact.said_at or fact.since)[::-1]
    newest = [fact for fact in newest if fact.kind == "safety" or speakers.split_key(fact)[0] in (None, asker)]
    pinned = [fact for fact in newest if _is_pinned(fact)]
    # However many others have allergies, they do not crowd out what this turn's speaker has said.
    pinned.sort(key=lambda fact: (speakers.split_key(fact)[0] != asker, _is_instruction(fact)))
    others = [fact for fact in newest if not _is_pinned(fact)]
    chosen = {}
    for group, share in ((pinned, room // 2), (others, room // 10)):
        for fact in group[:200]:
            note = _note(fact, asker)
            if (size := _tokens([note])) <= share:
                chosen[fact.id] = note
                share -= size
    return [chosen[fact.id] for fact in current if fact.id in chosen]


def _is_pinned(fact: Fact) -> bool:
    return speakers.split_key(fact)[1] in _PROFILE_KEYS or fact.kind == "safety" or _is_instruction(fact)


def _is_instruction(fact: Fact) -> bool:
    speaker, key = speakers.split_key(fact)
    return key.startswith("instruction:") if speaker else fact.kind == "instruction"


def _summary(rows: UserRows, session: Session, kept: list[Round], asking: Message | None, room: int) -> list[Note]:
    """The stored summary, with extracts of any rounds that left the window before it could cover them."""
    last_gone = kept[0][0].round - 1 if kept else asking.round - 1 if asking else session.rounds
    lines = [Note("summary", line) for line in session.summary.splitlines() if line.strip()]
    bridge: list[Note] = []
    if last_gone > session.summarised:
        gap = rows.messages.rounds(session, max(session.summarised, last_gone - summary.BACKLOG) + 1, last_gone)
        unasked = (message for message in gap if not asking or message.id != asking.id)
        text = summary.extend("", unasked, max(room - _tokens(lines), room // 3))
        bridge = [Note("summary", line) for line in text.splitlines()]
    room -= _tokens(bridge)
    fitting = []
    for note in lines:
        if (size := _tokens([note])) > room:
            if room > 40:
                fitting.append(Note("summary", cut(note.text, (room - 15) * count_tokens(note.text) // size)))
            break
        fitting.append(note)
        room -= size
    return fitting + bridge


def _whole(kept: list[Round], rounds: list[Round]) -> set[str]:
    """The ids of the messages that the window shows uncut. The middle of a cut one can still be recalled."""
    lengths = {message.id: len(message.text) for whole in rounds for message in whole}
    return {message.id for whole in kept for message in whole if len(message.text) == lengths[message.id]}


def _note(fact: Fact, asker: str | None) -> Note:
    """Only the name and the city of whoever is asking are labelled so."""
    speaker, key = speakers.split_key(fact)
    if key in _PROFILE_KEYS and speaker == asker:
        return Note(key, str(fact.value), speaker=speaker)
    label = "instruction" if _is_instruction(fact) else fact.kind
    return Note(label, fact.text, speaker=_OWNER if asker and not speaker else None)


def _tokens(notes: Sequence[Note]) -> int:
    return sum(count_tokens(note.line()) for note in notes)
