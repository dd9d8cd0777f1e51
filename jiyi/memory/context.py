"""What memory puts into one prompt, within a budget."""

from collections.abc import Collection, Sequence, Set
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import datetime
from functools import partial

from jiyi.forks import cached_property
from jiyi.memory import summary, window
from jiyi.memory.archive import Round, in_rounds, standing
from jiyi.memory.facts import lessons, speakers
from jiyi.memory.facts.known import Known
from jiyi.memory.notes import Note, in_words, memory_block, note_of, recalled_block, recalled_lines, tagged, today_line
from jiyi.memory.recall import Recall, hit_of, selection
from jiyi.memory.recall.fitting import Room
from jiyi.memory.recall.overview import overview, span_asked
from jiyi.memory.recall.resuming import resumed
from jiyi.memory.standing import standing_notes
from jiyi.records import Hit, Message
from jiyi.store import Session, UserRows
from jiyi.store.redis.windows import Windows
from jiyi.text.tokens import count_tokens, cut

SMALLEST_BUDGET = 100
RECALL_TOKENS = 1500

_FRAMING = 70
"""The tokens of the words around the two blocks, the date, and the frames of the two messages that carry them."""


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
    """The best first. The prompt has them in the order of time."""
    _: KW_ONLY
    carried: tuple[Note, ...] = ()
    """Recalled lines that are no hits: the summaries of earlier sessions."""
    standing: tuple[str, ...] = ()
    """The ids of the facts among the notes."""
    spaces: tuple[str, ...] = ()
    """The ids of the spaces that were searched too."""

    @cached_property
    def memory_block(self) -> str:
        """For the system message. It ends with today's date, and is empty if memory has nothing to tell."""
        if not (self.notes or self.recalled_block):
            return ""
        return f"{memory_block(self.notes)}\n{today_line(self.now)}".lstrip()

    @cached_property
    def recalled_block(self) -> str:
        """For the start of the last user message. It is empty if nothing was recalled."""
        return recalled_block(self._recalled_notes, self.query)

    @property
    def _recalled_notes(self) -> list[Note]:
        return _in_order(self.carried, self.recalled, self.now)

    @property
    def summary(self) -> str:
        return "\n".join(note.text for note in self.notes if note.label == "summary")

    @cached_property
    def tokens(self) -> int:
        blocks = count_tokens(self.memory_block + self.recalled_block + self.query) + 2 * window.FRAME
        return blocks + sum(map(window.tokens_of, self.window))

    def __str__(self) -> str:
        spoken = tagged("window", (_spoken(message) for message in self.window if message.text))
        parts = (self.memory_block or today_line(self.now), spoken, tagged("recalled", self._recalled_notes))
        return "\n".join(part for part in parts if part)


@dataclass(frozen=True, slots=True)
class Material:
    """What a context is made from, besides the summary and the hits."""

    facts: Known = field(default_factory=Known)
    rounds: Sequence[Round] = ()
    """The last ones of the session, of which the window takes as many as fit."""
    notes: Sequence[Note] = ()
    """A caller's own, such as its summary."""
    epoch: int = 0
    """The user's, when this was read. It rises when anything is forgotten."""
    most_rounds: int | None = None
    """If given, the rounds leave a window of this size in blocks. Otherwise it is to hold them all."""
    shown: frozenset[str] | None = None
    """Where the caller shows the model its own history, the ids in that. They need no recalling, and no summary."""


def _spoken(message: Message) -> Note:
    return Note(message.role, message.text, speaker=message.name if message.role == "user" else None)


def empty_context(query: str, now: datetime, budget: int) -> Context:
    """The context of a turn that has no memory to draw on."""
    return Context(cut(query, max(budget - _FRAMING, 0) * 2 // 3), now)


def read_material(
    rows: UserRows,
    facts: Known,
    session_name: str | None,
    count: int,
    asking: Message | None,
    copies: Windows | None = None,
) -> Material:
    """The facts, with a session's last `count` rounds but for that of the question."""
    messages = standing(_last_rounds(rows, session_name, count + 1, copies)) if session_name else []
    rounds = in_rounds(message for message in messages if not asking or message.round != asking.round)
    return Material(facts, window.last(rounds, count), epoch=rows.epoch)


def _last_rounds(rows: UserRows, session_name: str, count: int, copies: Windows | None) -> list[Message]:
    if copies is None:
        return rows.messages.last_rounds(session_name, count)
    session = rows.sessions.find(session_name)
    return copies.rounds(rows, session, session.rounds - count + 1, session.rounds) if session else []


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
    query, facts, rounds = empty_context(query, now, budget).query, material.facts, list(material.rounds)
    room = budget - _FRAMING - count_tokens(query)

    asker = speakers.other_speaker(rows, asking.name) if asking else None
    stated = standing_notes(facts, room, asker, now.tzinfo)
    notes = list(stated.values())
    notes += [Note("asked by", cut(asker, 20))] if asker else []
    notes += [replace(note, text=cut(note.text, room // 4)) for note in material.notes]
    room -= _tokens(notes)

    session = rows.sessions.find(session_name) if session_name else None
    summary_room = min(summary.TOKENS, room // 4)
    recall_room = usual_recall(room)
    longest = max(room // 3, 1)
    window_room = room - summary_room - recall_room
    if session and material.most_rounds:
        rounds = window.in_blocks(rounds, material.most_rounds, session.summarised, window_room, longest)
    certain = window.fit(rounds, window_room, longest)

    if session and material.shown is None:
        lines = _summary(rows, session, certain, asking, summary_room)
        lines = _with_updates(lines, facts, now, recall_room // 3)
        recall_room -= sum(_tokens([line]) - _tokens([replace(line, update="")]) for line in lines if line.update)
        notes += lines
        room -= _tokens(lines)

    shown = _whole(certain, rounds) | (material.shown or set()) | ({asking.id} if asking else set())
    latest = [message for whole in certain for message in whole]
    held = sum(map(window.tokens_of, latest))
    free = Room(recall_room, max(room - recall_room - held, 0), held)
    carried, recalled = _recall(rows, recall, facts, query, session_name, free, now, latest, shown, stated.keys())

    kept = certain
    if len(certain) < len(rounds):  # What the summary and recall did not spend goes to the window.
        kept = window.fit(rounds, room - count_tokens(recalled_lines(_in_order(carried, recalled, now))), longest)
        shown = _whole(kept, rounds)
        recalled = [hit for hit in recalled if hit.id not in shown]
    messages = tuple(message for whole in kept for message in whole)
    made = Context(query, now, tuple(notes), messages, tuple(recalled), carried=tuple(carried), standing=tuple(stated))
    return made if kept is certain else within(made, budget)


def _recall(
    rows: UserRows,
    recall: Recall,
    facts: Known,
    query: str,
    session: str | None,
    room: Room,
    now: datetime,
    latest: Sequence[Message],
    shown: Set[str],
    stated: Set[str],
) -> tuple[list[Note], list[Hit]]:
    """The summaries of other sessions and the hits. `latest` is the window, and `stated` the standing facts' ids."""
    used = lessons.about(facts, (call.name for message in latest for call in message.tool_calls))
    first = [*_corrections(facts, latest, shown), *(hit_of(fact, 1.0, facts) for fact in used)]
    choose = partial(selection.recalled, recall, rows, query, now=now, facts=facts, window=latest, shown=shown | stated)
    if span := span_asked(query, now, has_window=bool(latest)):
        lead, for_updates = choose(room, first=first, is_answered=True), room.usual // 6
        left = room.less(selection.tokens_of(lead) + for_updates)
        carried, lines = overview(recall, rows, span, left, facts=facts, session=session, shown=shown)
        return _with_updates(carried, facts, now, for_updates), lead + lines
    earlier = resumed(recall, rows, query, now=now, facts=facts, session=session, shown=shown)
    carried = [replace(earlier.summary, text=cut(earlier.summary.text, room.usual // 3))] if earlier.summary else []
    carried = _with_updates(carried, facts, now, room.usual // 6) if _tokens(carried) <= room.usual * 2 // 3 else []
    return carried, choose(room.less(_tokens(carried)), first=[*first, *earlier.lines], is_answered=earlier.is_whole)


def usual_recall(room: int) -> int:
    """The tokens of `room` that are kept for recalled lines whatever is asked."""
    return min(RECALL_TOKENS, room // 4)


def leaving_room(context: Context, room: int, window_tokens: int) -> Context:
    """For another window than its own. The last hits give back what recall took beyond its usual room."""
    usual = usual_recall(room)
    while count_tokens(context.recalled_block) > usual and replace(context, window=()).tokens + window_tokens > room:
        if not context.recalled:
            break
        context = replace(context, recalled=context.recalled[: len(context.recalled) * 7 // 8])
    return context


def within(context: Context, budget: int) -> Context:
    """For a context that has lost hits to its window. Fewer lines may take more tokens, as they are written in full."""
    while context.recalled and context.tokens > budget:
        context = replace(context, recalled=context.recalled[:-1])
    return context


def _in_order(carried: Sequence[Note], recalled: Sequence[Hit], now: datetime) -> list[Note]:
    """The user's own lines in the order of time, so that a change follows what it changed. Then the spaces'."""
    own = selection.in_order_said(hit for hit in recalled if not hit.space)
    return [*carried, *(note_of(hit, now.tzinfo) for hit in (*own, *(hit for hit in recalled if hit.space)))]


def _with_updates(lines: Sequence[Note], facts: Known, now: datetime, room: int) -> list[Note]:
    """A summary's lines with what has changed since. A line is left out if that does not fit, as it would mislead."""
    marked = []
    for line in lines:
        update = in_words(facts.updates_in(line.text), now.tzinfo)
        size = _tokens([replace(line, update=update)]) - _tokens([line]) if update else 0
        if not update or size <= room:
            marked.append(replace(line, update=update))
            room -= size
    return marked


def _corrections(facts: Known, window: Sequence[Message], shown: Collection[str]) -> list[Hit]:
    """The facts that the window states and that have changed since, where the window does not tell of the change."""
    stated = (fact for message in window if message.role == "user" for fact in facts.taken_from(message.id))
    hits = (hit_of(fact, 1.0, facts) for fact in stated if fact.until)
    return [hit for hit in hits if any(one.id == hit.id or one.source not in shown for one in hit.updates)]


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


def _tokens(notes: Sequence[Note]) -> int:
    return sum(count_tokens(note.line()) for note in notes)
