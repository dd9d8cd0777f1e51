"""One turn, from the user's message to the stored answer. Every way in drives this class:

    turn = Turn.begin(read_question(handle, session, text))   # meets a request to forget, and saves the question
    if turn.direct_answer is None:                            # else memory has answered
        context = turn.recall(room)                           # what the model is to see
    result = turn.finish(TurnAnswer(steps))                   # saves the answer and the trace

Each stage is a function elsewhere that returns a value. The turn keeps those values, the warnings and the trace.
A store that fails costs the turn its memory, never its answer: each failure becomes a warning.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from jiyi.errors import JiyiError, StoreError
from jiyi.memory import client_history, confirmations, saving, sharing, window
from jiyi.memory.archive import calls_in
from jiyi.memory.client_history import Place
from jiyi.memory.confirmations import Waiting, as_call
from jiyi.memory.context import SMALLEST_BUDGET, Context, Material, build_context, empty_context, read_material
from jiyi.memory.facts import lessons
from jiyi.memory.forgetting import conversation
from jiyi.memory.forgetting.conversation import Done, Proposal, Verdict
from jiyi.memory.forgetting.requests import ForgetRequest
from jiyi.memory.question import Question
from jiyi.memory.recall import hit_of
from jiyi.memory.saving import Answered, Opened
from jiyi.memory.summary import Writer
from jiyi.memory.traces import Recorder
from jiyi.records import Hit, Message, ToolCall
from jiyi.store import Owner, UserRows
from jiyi.store.pending import Pending
from jiyi.store.redis.windows import Windows
from jiyi.text.catalogue import Phrase, joined, translated
from jiyi.text.prompts import prompt
from jiyi.text.tokens import count_tokens

_NOT_SAVED = Phrase("Nothing was saved from this turn.")
_SHRUNK = Phrase("The prompt was too long for the model, so this answer drew on less memory. Lower JIYI_BUDGET.")
_MOST_PROMPTED = 1000
_MOST_SHOWN = 200
"""How many rounds of a history that the caller shows are kept out of what is recalled."""


@dataclass(frozen=True)
class TurnAnswer:
    steps: Sequence[Message]
    """The tool calls and their results, if there were any, and last the words that the user is shown."""
    stored_text: str | None = None
    """What the archive gets in the place of those words."""
    is_withheld: bool = False
    """The tool calls may hold what was forgotten meanwhile, so they are neither stored nor traced."""
    reported: Sequence[Pending] = ()
    """The confirmed calls whose outcome it tells. They are kept until it is saved, in case the process dies."""


@dataclass(frozen=True, slots=True)
class TurnResult:
    text: str
    recalled: list[Hit]
    tool_calls: list[ToolCall]
    warnings: list[str]
    pending: list[ToolCall]


class Turn:
    """Get one from `Turn.begin`."""

    def __init__(self, question: Question, place: Place | None, budget: int | None, writer: Writer | None) -> None:
        self.question, self._place, self._writer = question, place, writer
        self.handle, self.language = question.handle, question.language
        self.budget = self.handle.settings.budget if budget is None else budget
        self.trace, self.waiting = Recorder(), Waiting()
        self.material: Material | None = None
        self.context: Context | None = None
        self.steps: Sequence[Message] = ()
        """The tool calls and results so far, where the caller tells of them. A lesson may rest on them."""
        self._seen: list[Hit] = []
        self._outdated: tuple[Material, Context] | None = None
        """What the model was shown before something was forgotten. Its earlier steps may quote that."""
        self.opened: Opened | None = None
        """None unless this turn has saved its question."""
        self.has_shrunk = False
        self._problems: dict[str, str] = {}
        self._warnings: list[str] = []
        self._file_warnings: list[str] = []
        self._verdict = Verdict()

    # 1. Beginning.

    @classmethod
    def begin(
        cls, question: Question, place: Place | None = None, *, budget: int | None = None, writer: Writer | None = None
    ) -> "Turn":
        """Carry out a request to forget or a yes to one, and save the message with the facts that it states.

        `place` is where a client's history goes on, if one was sent. `writer` is the model for background work.
        """
        turn = cls(question, place, budget, writer)
        turn._verdict = turn._open()
        return turn

    def _open(self) -> Verdict:
        files = self.handle.services.files
        files.import_edits()
        self._file_warnings = [translated(warning, self.language) for warning in files.take_warnings()]
        if self._place:
            self.question = client_history.go_on_at(self._place, self.question)
            if self._place.repeats_forgotten:
                self._problems["save"] = Phrase(
                    "Nothing was saved from this turn, since it repeats what has been forgotten."
                )
        if self.question.words is None or (self._place and self._place.is_forgotten):
            return Verdict()
        outcome = (
            None
            if self.question.is_saved
            else self._meet_request_to_forget(conversation.request_in(self.question.words))
        )
        follows_proposal = self._save_question()
        problem = self._problems.get("save", "")
        return conversation.verdict(self.question, outcome, self.waiting, follows_proposal, problem, bool(self._place))

    def _meet_request_to_forget(self, request: ForgetRequest | None) -> Done | Proposal | None:
        """It comes before the message is saved, so that the archive gets no new copy of what is to go."""
        said, outcome = self.question.message, None
        if request:
            try:
                saving.save_history(self.question, self._place)  # What is to be forgotten may be in it.
                outcome = conversation.heed(self.question, request)
            except StoreError as error:
                outcome = conversation.failed(self.question, error)
            left = outcome.request if isinstance(outcome, Done) else said
            self.question = replace(self.question, message=left, states_facts=False)
        if self._place and (self.question.incognito or self.question.message.text != said.text):
            client_history.pass_over(self.question, said.text)
        return outcome

    def _save_question(self) -> bool:
        """Return whether the round before it proposed an erasure."""
        if self.question.is_saved or not self.question.is_to_be_saved:
            return False
        try:
            self.handle.services.unsaved.save(self.handle.owner)
            self.opened = saving.save_question(self.question, self._place)
        except StoreError as error:
            self._problems["save"] = joined(_NOT_SAVED, error)
            return False
        self.question = self.opened.question
        return conversation.follows_proposal(self.opened.waiting, self.question)

    @property
    def direct_answer(self) -> str | None:
        """Memory's own answer, as to a request to forget. If there is one, no model is to be asked."""
        return self._verdict.answer.shown if self._verdict.answer else None

    # 2. Recalling: what the model is to see.

    def read(self, rounds: int) -> Material:
        """The facts and the last rounds, for a caller that chooses among them before it calls `use`."""
        read, ahead = partial(self._read, rounds=rounds), partial(self._window_ahead, rounds=rounds)
        try:
            self.material = self.handle.store.read_retrying(read, ahead=ahead)
        except StoreError:  # `recall` warns of it.
            return Material()
        return self.material

    def use(self, material: Material) -> None:
        """Have `recall` draw on this, and not read the facts and the window itself."""
        self.material = material

    def room(self, instructions: str) -> int:
        """The tokens that the budget leaves for the memory and the question."""
        return max(self.budget - count_tokens(instructions + prompt("memory")), self.budget // 4, SMALLEST_BUDGET)

    def recall(self, room: int) -> Context:
        """The facts, the summary, the window and the hits, in `room` tokens. Later calls get the same."""
        if self.context is None:
            started = time.perf_counter()
            share = sharing.share_of(room, self.question.spaces)
            own = self._recalled_before() or self._recalled(room - share)
            self._keep_for_later_calls(own)  # The spaces are read each time, since a caller may lose its right to one.
            self.context = self._with_spaces(own, share)
            self.trace.recalled(self.context, started)
        return self.context

    def recall_for_client(self) -> Context:
        """For a prompt that a client owns. Its instructions and question are never cut, and crowd no memory out."""
        return self.recall(self.room("") + min(count_tokens(self.question.text), self.budget))

    def shrink(self, budget: int) -> None:
        """After a prompt that was too long for the model, have the next `recall` start again."""
        self.budget, self.context, self.has_shrunk = budget, None, True
        self.warn(_SHRUNK)

    def heed_forgetting(self) -> None:
        """If something has been forgotten since the last `recall`, have the next one start again."""
        if self.material and self.context:
            with suppress(StoreError):
                if self.handle.store.read_retrying(lambda rows: rows.epoch) != self.material.epoch:
                    self._outdated = self._outdated or (self.material, self.context)
                    self.material = self.context = None

    def saw(self, hits: Sequence[Hit]) -> None:
        """Note more that the model was shown of the memory, in case it is forgotten before the answer is saved."""
        self._seen += hits

    def lessons_about(self, tool: str) -> list[str]:
        """Those that the model has not been shown yet in this turn."""
        if not (self.material and self.context):
            return []
        known, shown = self.material.facts, {hit.id for hit in (*self.context.recalled, *self._seen)}
        self.saw(new := [hit_of(one, 1.0, known) for one in lessons.about(known, [tool]) if one.id not in shown])
        return [hit.text for hit in new]

    @property
    def _copies(self) -> Windows | None:
        """An incognito turn leaves nothing in Redis."""
        return self.handle.services.windows if self.question.is_saved else None

    def _read(self, rows: UserRows, rounds: int) -> Material:
        question = self.question
        return read_material(rows, self.handle.known(rows), question.session, rounds, question.saved, self._copies)

    def _rounds(self) -> int:
        if self._place and not self._place.has_window:
            return min(len(self._place.transcript.earlier), _MOST_SHOWN)
        return window.most_rounds(self.handle.settings)

    def _material(self, rows: UserRows) -> Material:
        material = self._read(rows, rounds := self._rounds())
        if self._place and not self._place.has_window:
            return client_history.beside_history(material, self._place)
        return replace(material, most_rounds=rounds)

    def _window_ahead(self, rows: UserRows, rounds: int) -> None:
        rows.sessions.find(self.question.session)
        if not self._copies:
            rows.messages.last_rounds(self.question.session, rounds + 1)

    def _read_ahead(self, rows: UserRows) -> None:
        rows.sessions.find(self.question.session)
        if self.material is None:
            self._window_ahead(rows, self._rounds())
        self.handle.services.recall.read_ahead(rows)

    def _recalled(self, room: int) -> Context:
        question, place = self.question, self._place

        def build(rows: UserRows) -> tuple[Material, Context]:
            material = self.material or self._material(rows)
            asking, recall, now = question.saved, self.handle.services.recall, self.handle.now()
            if place:  # Each call of one turn tells the same time, whichever process it reaches.
                now = (question.message.at if place.transcript.has_steps else question.at).astimezone(now.tzinfo)
            return material, build_context(rows, recall, material, question.text, question.session, room, now, asking)

        try:
            self.material, context = self.handle.store.read_retrying(build, ahead=self._read_ahead)
        except StoreError as error:
            unaided = Phrase("This answer was given without memory.")
            self._problems["recall"] = unaided if self._problems else joined(unaided, error)
            self.material, context = None, empty_context(question.text, self.handle.now(), room)
        if question.mode == "agent":
            context = replace(context, recalled=(), carried=())
        if place is None:
            return context
        if not place.has_window:
            return replace(context, window=())
        context = client_history.in_branch(context, place, question, room, is_down=self.material is None)
        return context if self.has_shrunk else client_history.with_unanswered(context, place, question)

    def _with_spaces(self, context: Context, tokens: int) -> Context:
        try:
            return sharing.with_hits(context, self.question.spaces, 0 if self.question.mode == "agent" else tokens)
        except StoreError as error:
            self._problems.setdefault("recall", joined(Phrase("This answer was given without the spaces."), error))
            return context

    # A client comes back with each tool's result. Claude refuses a prompt whose start has changed by then.

    def _recalled_before(self) -> Context | None:
        """What an earlier call of this turn was given, unless something has been forgotten since."""
        is_going_on = self._place and self._place.transcript.has_steps and not self.has_shrunk
        if is_going_on and (before := self.handle.services.prompted.get(self._key)):
            with suppress(StoreError):
                if self.handle.store.read_retrying(lambda rows: rows.epoch) == before[0].epoch:
                    self.material = before[0]
                    return before[1]
        return None

    def _keep_for_later_calls(self, context: Context) -> None:
        prompted = self.handle.services.prompted
        if self._place and self.material and self.question.is_saved:
            if len(prompted) >= _MOST_PROMPTED:
                prompted.clear()
            prompted[self._key] = self.material, context

    @property
    def _key(self) -> tuple[Owner, str, datetime]:
        return self.handle.owner, self.question.message.id, self.question.message.at

    # 3. Answering is the caller's part. Its model may propose an erasure, and `closing` then gives the question to add.

    def propose_erasure(self, request: ForgetRequest) -> bool | None:
        """Have the answer end by asking. None if nothing stored is named, and False if no question can be put now."""
        if (proposal := conversation.propose(self.question, request)) is None:
            return None
        if is_held := conversation.hold(self.question, proposal, self.waiting):
            self._verdict = Verdict(proposal=proposal.wording, warning=self._verdict.warning)
        return is_held

    def closing(self) -> str:
        """What must follow the model's last words: the question about an erasure, or that none was made."""
        if self._verdict.proposal is None or self.waiting.is_shown:
            return self._verdict.remark
        self.waiting.show()
        return self._verdict.proposal.shown

    def warn(self, warning: str) -> None:
        self._warnings.append(warning)

    @property
    def warnings(self) -> list[str]:
        """What went wrong without costing the answer, in the turn's language."""
        own = [*self._file_warnings, *filter(None, [self._verdict.warning]), *self._warnings]
        told = [*self._problems.values(), *self.question.masker.warnings(), *own]
        return [translated(warning, self.question.told_in or self.language) for warning in told]

    # 4. Finishing: saving the answer with the trace.

    def finish(self, answer: TurnAnswer) -> TurnResult:
        """If the store is down, the turn waits in this process until it is back."""
        steps, calls = answer.steps, calls_in(answer.steps)
        if not (steps and steps[-1].tool_calls):
            self.handle.services.prompted.pop(self._key, None)
        text, replies, tombstone = steps[-1].text if steps else "", steps[-1:] if answer.is_withheld else steps, None
        if replies:
            stored = text if answer.stored_text is None else answer.stored_text
            if (unquoted := self._verdict.unquoted(stored)) != stored and self._place:
                tombstone = self.question.masker.text(text)  # The client will send it back, with all that it quotes.
            replies = [*replies[:-1], replace(replies[-1], text=unquoted)]
        answered = self._answered(replies, calls, None, is_withheld=answer.is_withheld)
        self._save(replace(answered, as_sent=steps[-1:], tombstone=tombstone))
        if replies and answer.reported:
            with suppress(StoreError):  # They are then reported once more.
                confirmations.drop(self.handle, answer.reported)
        recalled = list(self.context.recalled) if self.context else []
        return TurnResult(text, recalled, calls, self.warnings, [as_call(call) for call in self.waiting.shown])

    def fail(self, error: BaseException | str, steps: Sequence[Message] = ()) -> None:
        """In place of `finish`, save the trace alone. The question stays, and asking it again reuses it."""
        language = self.question.told_in or self.language
        reason = translated(error, language) if isinstance(error, JiyiError | str) else type(error).__name__
        self._save(self._answered((), calls_in(steps), reason))
        if self._place:
            client_history.restore_replaced(self._place, self.handle)

    def _answered(
        self, replies: Sequence[Message], calls: list[ToolCall], error: str | None, *, is_withheld: bool = False
    ) -> Answered:
        masker = self.question.masker
        replies = masker.messages(replies) if self.question.is_to_be_saved else replies
        # A notice about the JSON files can name another user's session, so it is told once and not stored.
        warnings = [warning for warning in self.warnings if warning not in self._file_warnings]
        trace = self.trace.finished(calls, error, warnings, masker, is_withheld=is_withheld)
        self.handle.services.traced(trace)
        material, context = self._outdated or (self.material, self.context)
        context = context and replace(context, recalled=(*context.recalled, *self._seen))
        shown = (material, context) if material and context else None
        exchange = self.opened.exchange if self.opened else 0
        return Answered(self.question, self._place, exchange, replies, trace, shown, self.waiting.shown, self._writer)

    def _save(self, answered: Answered) -> None:
        question, unsaved = self.question, self.handle.services.unsaved
        if not (question.is_to_be_saved and (question.is_saved or answered.replies)):
            return
        try:
            if question.is_saved:
                saving.save_answer(answered)
            else:  # The store may be back.
                unsaved.save(self.handle.owner)
                self.question = saving.save_late(answered)
                del self._problems["save"]
        except StoreError as error:
            late = partial(saving.save_late, answered)
            is_queued = bool(answered.replies) and unsaved.add(self.handle.owner, answered.characters, late)
            unsaved_question = Phrase("Nothing was saved from this turn yet.") if is_queued else _NOT_SAVED
            problem = joined(Phrase("The answer was not saved.") if question.is_saved else unsaved_question, error)
            queued = Phrase("It waits in this process, and will be saved when the store is back.")
            self._problems["save"] = joined(problem, queued) if is_queued else problem
