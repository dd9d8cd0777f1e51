"""Memory's side of one turn: save what was said, recall, and save the answer.

A store that fails costs the turn its memory, never its answer: each step turns the failure into a warning.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from jiyi.errors import StoreError
from jiyi.memory import archive, review, summary, traces
from jiyi.memory.checks import checked_id, checked_text
from jiyi.memory.context import Context, build_context, empty_context
from jiyi.memory.facts import expiry
from jiyi.memory.forgetting import heeding, tombstones
from jiyi.memory.forgetting.dialogue import Dialogue
from jiyi.memory.forgetting.erasure import reworded
from jiyi.memory.forgetting.requests import ForgetRequest
from jiyi.memory.user import UserMemory, handle_of
from jiyi.records import Fact, Hit, Message
from jiyi.settings import Mode
from jiyi.store import UserRows
from jiyi.store.pending import Pending
from jiyi.text import language_of
from jiyi.text.consent import read_yes_no
from jiyi.text.notices import notice
from jiyi.text.own_words import split_words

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
        approves: frozenset[str] | None = None,
    ) -> None:
        """A `wordless` turn may have no text, as when the user sends only a picture.

        An `incognito` turn reads the memory and adds nothing to it. If its caller keeps a history that will be
        `resent`, it leaves a digest by which to pass it over then. `name` is the speaker's, in a group chat.
        With `approves`, a yes counts only for the waiting calls that have those ids.
        """
        self.user, self.handle = user, handle_of(user)
        self._services, self._store = self.handle.services, self.handle.store
        self.session = checked_id(session, "session")
        self.mode, self.incognito, self._resent = mode or self._services.settings.mode, incognito, resent
        self._masker = self._services.masker()
        text = checked_text(text, empty=wordless)
        self.question = Message("user", self._masker.text(text), self.now(), name)
        self._asked_at = self.question.at
        self.language = language_of(self.question.text[:500])
        words = split_words(self.question.text)
        self.consent = None if words.has_pasted or words.by_program else read_yes_no(words.own)
        """True if the user's own words are a plain yes, and False if they are a plain no."""
        self.approves = approves
        self.follows: str | None = None
        """The user's message before this one, where the caller keeps a history. A yes answers only that."""
        self.pending: list[Pending] = []
        """What this turn has put to wait for a yes."""
        self.has_asked = False
        """Whether its answer shows that, and asks."""
        self.holding = threading.Lock()
        """Held while `pending` is looked at and added to, since a turn's tools run side by side."""
        self._request = heeding.request_in(words)
        self.forgetting = Dialogue(self)
        self._query = text if self._services.settings.mask_secrets == "stored" else None
        self._keeps, self._begun, self._resumed = not (incognito or words.by_program), False, False
        self._earlier: Sequence[Sequence[Message]] = ()
        self._problems: dict[str, str] = {}
        self._context: Context | None = None
        self._facts: list[Fact] = []
        self._epoch, self._has_lapsed = 0, False
        self._services.files.notice()
        self._notices = self._services.files.take_warnings()

    @property
    def answer(self) -> str | None:
        """Set after `save_question` if memory has answered the message itself, so that no model is to be asked."""
        return self.forgetting.answer

    @property
    def warnings(self) -> list[str]:
        return [
            *self._problems.values(),
            *self._masker.warnings(self.language),
            *self._notices,
            *self.forgetting.warnings,
        ]

    @property
    def is_saved(self) -> bool:
        return bool(self.question.id)

    def now(self) -> datetime:
        return self._services.now()

    def save_question(self, earlier: Sequence[Sequence[Message]] = ()) -> None:
        """Store what the user said, and see to a request to forget or a yes to one.

        Of `earlier` rounds that a client sent along, store those that are new.
        """
        if self._begun:
            return self._save()
        self._begun, self._earlier = True, earlier
        said = self.question.text
        if self._request:
            self._heed(self._request)
        if self._resent and (self.incognito or self.question.text != said):
            with suppress(StoreError), self._store.write(create=self.incognito) as rows:
                rows.tombstones.add([said] if rows.id else [], self.question.at)
        self._save()
        return self.forgetting.go_on(self._problems.get("save", ""))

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

    def save_answer(self, replies: Sequence[Message], trace: dict[str, Any], writer: summary.Writer | None) -> None:
        """Store the replies and the trace together. A turn that failed has a trace and no replies.

        If the store is down, an answered turn waits in this process until it is back.
        """
        if not self._keeps:
            return None
        replies = self._masker.messages(replies)
        if any(step["calls"] for step in trace.get("steps", ())) or trace.keys() - _PLAIN_TRACE:
            trace = self._masker.within(trace)
        if not self.is_saved and replies:
            self._save()  # The store may be back.
        if self.is_saved:
            try:
                return self._save_replies(replies, trace, writer)
            except StoreError as error:
                self._problems["save"] = f"{notice('answer_not_saved', self.language)} {error}"
        size = sum(len(message.text) for whole in (*self._earlier, [self.question], replies) for message in whole)
        late = partial(self._save_late, replies, trace, writer)
        if replies and self._services.unsaved.add(self._store.owner, size, late):
            lost, delayed = notice("not_saved", self.language), notice("not_saved_yet", self.language)
            told = self._problems["save"].replace(lost, delayed)
            self._problems["save"] = f"{told} {notice('queued', self.language)}"
        return None

    def _heed(self, request: ForgetRequest) -> None:
        try:
            if self._earlier and self._keeps:  # What is to be forgotten may be among them.
                self._services.unsaved.save(self._store.owner)
                self._store.change(self._save_earlier)
            self.question = replace(self.question, text=self.forgetting.heed(request))
        except StoreError as error:
            self.forgetting.fail(error)

    def _save(self) -> None:
        if self._keeps and not self.is_saved:
            try:
                self._services.unsaved.save(self._store.owner)
                self._save_question()
                self._problems.pop("save", None)
            except StoreError as error:
                self._problems["save"] = f"{notice('not_saved', self.language)} {error}"

    def _save_question(self) -> None:
        self.question = self._store.change(self._open, durable=False)
        self._services.changed(self._store.owner)

    def _save_replies(self, replies: Sequence[Message], trace: dict[str, Any], writer: summary.Writer | None) -> None:
        is_due = self._store.change(lambda rows: self._close(rows, replies, trace, writer), create=False, durable=False)
        self._services.changed(self._store.owner)
        if is_due:
            review.schedule(self._services, self._store, self.session, writer, with_facts=self.mode != "agent")

    def _save_late(self, replies: Sequence[Message], trace: dict[str, Any], writer: summary.Writer | None) -> None:
        """Another process may have forgotten something since this turn was answered."""
        said = [replace(self.question, at=self._asked_at), *replies]
        redact = self._store.look(lambda rows: tombstones.forgotten_since(rows, self.session, said))
        if redact is None:
            return
        if redact.values:
            self.question, *replies = reworded([self.question, *replies], redact, redact, redact(self.question.text))
            trace = {**redact.within(trace), "steps": []}
        if not self.is_saved:
            self._save_question()
        self._save_replies(replies, trace, writer)

    def _open(self, rows: UserRows) -> Message:
        self._save_earlier(rows)
        learns = self.mode != "agent" and not self._request  # "Forget that I like tea" states nothing.
        question = archive.open_round(rows, self.session, self.question, self._masker, learn=learns)
        self.forgetting.look_back(rows, question)
        return question

    def _save_earlier(self, rows: UserRows) -> None:
        if unheard := archive.unheard(rows, self.session, self._earlier, self._services.masker()):
            archive.append(rows, self.session, unheard, self.question.at, self._masker, self.mode != "agent")

    def _close(
        self, rows: UserRows, replies: Sequence[Message], trace: dict[str, Any], writer: summary.Writer | None
    ) -> bool:
        """Return whether a summary or a review is due."""
        if not (session := rows.sessions.find(self.session)):
            return False
        if self._context and rows.epoch != self._epoch:
            redact = tombstones.lost_since(self._context, self.question, rows, session)
            if redact.values:
                replies, trace = reworded(replies, redact, redact), {**redact.within(trace), "steps": []}
        replies = self.forgetting.storable(rows, replies)
        if not (question := archive.close_round(rows, session, self.question, replies, self._resumed)):
            return False
        if replies and self.has_asked:
            rows.pending_calls.mark_asked(self.pending)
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
