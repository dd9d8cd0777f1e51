"""Memory's side of one turn: save what was said, recall, and save the answer.

A store that fails costs the turn its memory, never its answer: each step turns the failure into a warning.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from jiyi.errors import StoreError
from jiyi.language.notices import notice
from jiyi.language.redaction import Redactor
from jiyi.language.text import language_of
from jiyi.memory import archive, expiry, review, summary, traces
from jiyi.memory.context import Context, build_context, empty_context
from jiyi.memory.forgetting import forget, requests
from jiyi.memory.forgetting.overtaken import lost_since
from jiyi.memory.forgetting.sweep import reworded
from jiyi.memory.intake import checked_id, checked_text
from jiyi.memory.user import UserMemory
from jiyi.records import Fact, Forgotten, Hit, Message
from jiyi.settings import Mode
from jiyi.store import Session, UserRows

_PLAIN_TRACE = {"recalled", "steps", "context", "ms"}
"""With no tool calls, these parts of a trace hold only ids and figures."""


class Turn:
    def __init__(
        self,
        user: UserMemory,
        session: str,
        text: str,
        *,
        wordless: bool = False,
        mode: Mode | None = None,
        incognito: bool = False,
        resent: bool = False,
        name: str | None = None,
    ) -> None:
        """A `wordless` turn may have no text, as when the user sends only a picture.

        An `incognito` turn reads the memory and adds nothing to it. If its caller keeps a history that will be
        `resent`, it leaves a digest by which to pass it over then. `name` is the speaker's, in a group chat.
        """
        self.user, self._services, self._store = user, user._services, user._store
        self.session = checked_id(session, "session")
        self.mode, self.incognito, self._resent = mode or self._services.settings.mode, incognito, resent
        self._masker = self._services.masker()
        self.question = Message("user", self._masker.text(checked_text(text, empty=wordless)), self.now(), name)
        self.answer: str | None = None
        """Set by `save_question` if memory has answered the message itself, so that no model is to be asked."""
        self.language = language_of(self.question.text[:500])
        self._query: str | None = None
        self._keeps, self._begun, self._resumed = not incognito, False, False
        self._problems: dict[str, str] = {}
        self._forgotten: set[str] = set()
        self._context: Context | None = None
        self._facts: list[Fact] = []
        self._epoch, self._has_lapsed = 0, False
        self._services.files.notice()
        self._notices = self._services.files.take_warnings()

    @property
    def warnings(self) -> list[str]:
        return [*self._problems.values(), *self._masker.warnings(self.language), *self._notices]

    @property
    def is_saved(self) -> bool:
        return bool(self.question.id)

    def now(self) -> datetime:
        return self._services.now()

    def save_question(self, earlier: Sequence[Sequence[Message]] = ()) -> None:
        """Store what the user said, once any request to forget in it is carried out.

        Of `earlier` rounds that a client sent along, store those that are new.
        """
        if not self._begun:
            self._begun = True
            self._heed_request(earlier)
        if self._keeps and not self.is_saved:
            try:
                self.question = self._store.change(lambda rows: self._open(rows, earlier), durable=False)
                self._services.changed(self._store.owner)
                self._problems.pop("save", None)
            except StoreError as error:
                self._problems["save"] = f"{notice('not_saved', self.language)} {error}"

    def resume(self, question: Message) -> None:
        """In place of `save_question`, go on with a stored one. The replies join whatever answers it already."""
        self.question, self._begun, self._resumed = question, True, True

    def recall(self, budget: int) -> Context:
        text, now = self._query or self.question.text, self.now()

        def build(rows: UserRows) -> Context:
            asking, stored = self.question if self.is_saved else None, rows.facts.all()
            self._facts = expiry.in_force(stored, self._services.settings.expiry, now)
            self._epoch, self._has_lapsed = rows.epoch, len(self._facts) < len(stored)
            return build_context(rows, self._services.recall, self._facts, text, self.session, budget, now, asking)

        try:
            context = self._store.look(build)
        except StoreError as error:
            self._problems["recall"] = notice("not_recalled", self.language) + ("" if self._problems else f" {error}")
            return empty_context(text, now, budget)
        self._context = replace(context, recalled=()) if self.mode == "agent" else context
        return self._context

    def masked(self, text: str) -> str:
        """For text that is to be cut before it is stored: half a secret can no longer be told for one."""
        return self._masker.text(text)

    def saw(self, hits: Sequence[Hit]) -> None:
        """Note more that the model was shown of the memory, in case it is forgotten before the answer is saved."""
        if self._context:
            self._context = replace(self._context, recalled=(*self._context.recalled, *hits))

    def forget(self, subject: str) -> Forgotten:
        """Forget in mid-turn, so that this turn's own calls and answer do not bring it back."""
        outcome = forget(self._services, self._store, lambda erasure: erasure.about(subject))
        self._forgotten |= outcome.redact.values
        return outcome.counts

    def save_answer(self, replies: Sequence[Message], trace: dict[str, Any], writer: summary.Writer | None) -> None:
        """Store the replies and the trace together. A turn that failed has a trace and no replies."""
        if not self.is_saved and replies:
            self.save_question()  # The store may be back.
        if not self.is_saved:
            return
        replies = self._masker.messages(replies)
        if any(step["calls"] for step in trace.get("steps", ())) or trace.keys() - _PLAIN_TRACE:
            trace = self._masker.within(trace)
        try:
            is_due = self._store.change(
                lambda rows: self._close(rows, replies, trace, writer), create=False, durable=False
            )
        except StoreError as error:
            self._problems["save"] = f"{notice('answer_not_saved', self.language)} {error}"
            return
        self._services.changed(self._store.owner)
        if is_due:
            review.schedule(self._services, self._store, self.session, writer, with_facts=self.mode != "agent")

    def _heed_request(self, earlier: Sequence[Sequence[Message]]) -> None:
        said = self.question.text
        try:
            if earlier and self._keeps and requests.may_ask(said):  # What is to be forgotten may be among them.
                self._store.change(lambda rows: self._save_earlier(rows, earlier))
            handled = requests.handle(self._services, self._store, self.session, said, self.incognito)
        except StoreError as error:
            if not requests.may_ask(said):
                return
            handled = requests.Handled(notice("not_forgotten", self.language).format(error), None)
        if handled:
            self._keeps &= handled.text is not None
            self.question = replace(self.question, text=handled.text or said)
            self._query, self.answer = handled.rest, None if handled.rest else handled.notice
            self._notices += [handled.notice] if handled.rest else []
        if self._resent and (not self._keeps or self.question.text != said):
            with suppress(StoreError), self._store.write(create=self.incognito) as rows:
                rows.graves.bury([said] if rows.id else [], self.question.at)

    def _open(self, rows: UserRows, earlier: Sequence[Sequence[Message]]) -> Message:
        self._save_earlier(rows, earlier)
        return archive.open_round(rows, self.session, self.question, self._masker, learn=self.mode != "agent")

    def _save_earlier(self, rows: UserRows, earlier: Sequence[Sequence[Message]]) -> None:
        if unheard := archive.unheard(rows, self.session, earlier, self._services.masker()):
            archive.append(rows, self.session, unheard, self.question.at, self._masker, self.mode != "agent")

    def _close(
        self, rows: UserRows, replies: Sequence[Message], trace: dict[str, Any], writer: summary.Writer | None
    ) -> bool:
        """Return whether a summary or a review is due."""
        if not (session := rows.sessions.find(self.session)):
            return False
        if redact := self._since_forgotten(rows, session):
            replies, trace = reworded(replies, redact), {**redact.within(trace), "steps": []}
        if not (question := archive.close_round(rows, session, self.question, replies, self._resumed)):
            return False
        now, lifetimes = self.now(), self._services.settings.expiry
        if self._context and len(self._context.recalled) > len(trace.get("recalled", ())):
            trace = {**trace, "recalled": traces.named(self._context.recalled)}
        rows.traces.add(session, question.id, now, trace)
        if replies and self._context:
            for fact in expiry.used(self._facts, self._context.recalled, question, replies[-1], lifetimes, now):
                rows.facts.update(fact, used_at=now)
        if self._has_lapsed:
            expiry.retire_lapsed(rows, lifetimes, now)
        return bool(replies) and review.is_due(rows, session, writer)

    def _since_forgotten(self, rows: UserRows, session: Session) -> Redactor | None:
        values = self._forgotten
        if self._context and rows.epoch != self._epoch:
            values = values | lost_since(self._context, self.question, rows, session).values
        return Redactor(values) if values else None
