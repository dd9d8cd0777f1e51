"""Memory's side of one turn: save what was said, recall, and save the answer.

A store that fails costs the turn its memory, never its answer: each step turns the failure into a warning.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from jiyi.errors import StoreError
from jiyi.language.text import language_of
from jiyi.memory import archive, summary
from jiyi.memory.context import Context, build_context, empty_context
from jiyi.memory.intake import checked_id, checked_text
from jiyi.memory.user import UserMemory
from jiyi.records import Message
from jiyi.store import UserRows

_NOT_SAVED = {"en": "Nothing was saved from this turn.", "zh": "本轮对话没有保存 (nothing was saved)。"}
_ANSWER_NOT_SAVED = {"en": "The answer was not saved.", "zh": "这条回答没有保存 (the answer was not saved)。"}
_NOT_RECALLED = {"en": "This answer was given without memory.", "zh": "这条回答没有用到记忆。"}


class Turn:
    def __init__(self, user: UserMemory, session: str, text: str, *, wordless: bool = False) -> None:
        """A `wordless` turn may have no text, as when the user sends only a picture."""
        self._services, self._store = user._services, user._store
        self.session = checked_id(session, "session")
        self.question = Message("user", checked_text(text, empty=wordless), self.now())
        self._language = language_of(self.question.text[:500])
        self._problems: dict[str, str] = {}
        self._services.files.notice()
        self._file_warnings = self._services.files.take_warnings()

    @property
    def warnings(self) -> list[str]:
        return [*self._problems.values(), *self._file_warnings]

    @property
    def is_saved(self) -> bool:
        return bool(self.question.id)

    def now(self) -> datetime:
        return self._services.now()

    def save_question(self, earlier: Sequence[Sequence[Message]] = ()) -> None:
        """Store what the user said. Of `earlier` rounds that a client sent along, store those that are new."""
        try:
            with self._store.write(durable=False) as rows:
                if unheard := self._unheard(rows, earlier):
                    archive.append(rows, self.session, unheard, self.question.at)
                question = archive.open_round(rows, self.session, self.question)
            self.question = question
            self._services.changed(self._store.owner)
            self._problems.pop("save", None)
        except StoreError as error:
            self._problems["save"] = f"{_NOT_SAVED[self._language]} {error}"

    def recall(self, budget: int) -> Context:
        text, now = self.question.text, self.now()
        try:
            with self._store.read() as rows:
                asking = self.question if self.is_saved else None
                return build_context(
                    rows, self._services.recall, rows.facts.all(), text, self.session, budget, now, asking
                )
        except StoreError as error:
            self._problems["recall"] = _NOT_RECALLED[self._language] + ("" if self._problems else f" {error}")
            return empty_context(text, now, budget)

    def save_answer(self, replies: Sequence[Message], trace: dict[str, Any], writer: summary.Writer | None) -> None:
        """Store the replies and the trace together. A turn that failed has a trace and no replies."""
        if not self.is_saved and replies:
            self.save_question()  # The store may be back.
        if not self.is_saved:
            return
        try:
            with self._store.write(create=False, durable=False) as rows:
                session = rows.sessions.find(self.session)
                question = session and archive.close_round(rows, session, self.question, replies)
                if not (session and question):
                    return
                rows.traces.add(session, question.id, self.now(), trace)
        except StoreError as error:
            self._problems["save"] = f"{_ANSWER_NOT_SAVED[self._language]} {error}"
            return
        self._services.changed(self._store.owner)
        if replies and summary.is_due(session):
            store, name, clock = self._store, self.session, self._services.now
            self._services.summaries.submit((store.owner, name), lambda: summary.catch_up(store, name, writer, clock))

    def _unheard(self, rows: UserRows, earlier: Sequence[Sequence[Message]]) -> list[Message]:
        """The rounds after the last one that the session knows."""
        session = rows.sessions.find(self.session) if earlier else None
        start = len(earlier)
        while start and not (session and rows.messages.has_heard(session, earlier[start - 1][0].text)):
            start -= 1
        return [message for whole in earlier[start:] for message in whole]
