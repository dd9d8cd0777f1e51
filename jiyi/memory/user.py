"""One user's memory."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any, get_args

from jiyi.errors import InputError
from jiyi.memory import archive, facts, review, sharing, summary
from jiyi.memory.awaiting import async_form
from jiyi.memory.checks import (
    LangChainMessage,
    checked_count,
    checked_id,
    checked_messages,
    checked_metadata,
    checked_text,
    checked_time,
    checked_zone,
)
from jiyi.memory.context import SMALLEST_BUDGET, Context, build_context, read_material
from jiyi.memory.facts import editing, profile
from jiyi.memory.facts.statements import as_statement
from jiyi.memory.filters import Filter, When, Where, read_filter
from jiyi.memory.forgetting import Holdings, Selection, forget, selection, work_out
from jiyi.memory.question import read_question
from jiyi.memory.recall import Explanation, Found
from jiyi.memory.secrets import Masker
from jiyi.memory.services import Handle, Services
from jiyi.memory.traces import latest_traces
from jiyi.memory.user_turn import UserTurn
from jiyi.records import Fact, FactKind, Forgotten, Hit, HitKind, Message, Statement, Trace
from jiyi.store import Owner
from jiyi.text.catalogue import Phrase

log = logging.getLogger("jiyi")

DEFAULT_SESSION = "default"


class _Unnamed(str):
    """The default session, where it matters that the caller did not name it."""


class UserMemory:
    """Everything that is read or written through this object is one user's. Get it from `Memory.user`.

    Each method has an async form, whose name begins with an "a". `turn` works with `async with`.
    """

    def __init__(self, services: Services, owner: Owner) -> None:
        self.id, self.is_guest, self.is_space = owner.name, owner.guest, owner.space
        self._handle, self._services = Handle(services, owner), services

    def turn(
        self,
        text: str,
        session: str = DEFAULT_SESSION,
        *,
        name: str | None = None,
        incognito: bool = False,
        spaces: Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> UserTurn:
        """All of memory around a model that you call yourself. It works with `with` and with `async with`:

            with user.turn(text) as turn:
                if turn.answer is None:
                    turn.finish(my_model(turn.messages(system="Be brief.")))

        `name` is the speaker's, in a group chat. An `incognito` turn reads the memory and adds nothing to it.
        `spaces` are the ids of the spaces to recall from too. `metadata` is stored with the question and its answer.
        """
        name = None if name is None else checked_text(name, Phrase("The name"), empty=True) or None
        # No model is given memory's tools here, so what to keep and recall is never left to one.
        question = read_question(
            self._handle,
            session,
            text,
            name=name,
            mode="auto",
            incognito=bool(incognito),
            spaces=spaces,
            metadata=metadata,
        )
        return UserTurn(question)

    def add(
        self,
        messages: Iterable[Mapping[str, Any] | LangChainMessage],
        session: str = DEFAULT_SESSION,
        *,
        metadata: Mapping[str, Any] | None = None,
    ) -> list[str]:
        """Store messages (`role`, `content`, and optionally `at`, `name` and `metadata`), all or none.

        Each gets this `metadata`, under any of its own. Return their ids.
        LangChain's messages do too. Their tool calls and results are kept, and their system messages left out.
        """
        checked_id(session, "session")
        if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
            raise InputError(Phrase("add takes a list of messages, such as [{{'role': 'user', 'content': 'Hello'}}]."))
        now, common = self._services.now(), checked_metadata(metadata)
        checked = checked_messages(messages, now, common)
        if not checked:
            return []
        settings = self._services.settings
        reviewer = review.Reviewer.of(self._handle, with_facts=settings.mode != "agent")
        with self._masking() as masker, self._handle.write() as rows:
            saved = archive.append(rows, session, checked, now, masker, learn=settings.uses_rules(settings.mode))
            added = sum(message.role == "user" for message in saved)
            is_due = bool(reviewer) and review.is_due(rows, rows.sessions.open(session), reviewer, added)
        if reviewer:
            review.after_saving(self._handle, session, reviewer, is_due=is_due)
        elif saved[-1].round > summary.BACKLOG:
            store = self._handle.store
            self._services.summaries.submit(
                (store.owner, session, "backlog"), lambda: summary.shrink_backlog(store, session)
            )
        return [message.id for message in saved]

    def search(
        self,
        query: str,
        k: int = 10,
        now: datetime | None = None,
        kind: HitKind | None = None,
        *,
        since: When | None = None,
        until: When | None = None,
        session: str | None = None,
        where: Where | None = None,
        spaces: Iterable[str] | None = None,
    ) -> list[Hit]:
        """The `k` messages and facts that best match, the best first. `kind` keeps to one of the two.

        Only what was said from `since` to `until`, in `session`, and with the metadata in `where` is ranked. A fact
        counts as the message that it came from. The hits of the named `spaces` are merged in.
        """
        return [hit for hit, _ in self._find(query, k, now, kind, read_filter(since, until, session, where), spaces)]

    def explain(
        self,
        query: str,
        k: int = 10,
        now: datetime | None = None,
        kind: HitKind | None = None,
        *,
        since: When | None = None,
        until: When | None = None,
        session: str | None = None,
        where: Where | None = None,
        spaces: Iterable[str] | None = None,
    ) -> list[Explanation]:
        """The hits of `search`, each with the reasons for its place."""
        found = self._find(query, k, now, kind, read_filter(since, until, session, where), spaces)
        return [Explanation(hit, ranked.score, ranked.explain()) for hit, ranked in found]

    def _find(
        self, query: str, k: int, now: datetime | None, kind: HitKind | None, only: Filter, spaces: Iterable[str] | None
    ) -> Found:
        query = checked_text(query, Phrase("The query"), empty=True)
        checked_count(k, "k", 0)
        now = None if now is None else checked_time(now, "now")
        if kind not in (None, "message", "fact"):
            raise InputError(Phrase("kind must be 'message', 'fact' or None, not {kind!r:.40}.", kind=kind))
        shared, own = sharing.handles(self._handle, spaces), self._handle.search(query, k, now, kind, only)
        return sharing.merged(own, self._handle.store.zone, shared, query, k, now, kind, only)

    def context(
        self, query: str, session: str | None = None, budget: int | None = None, *, spaces: Iterable[str] | None = None
    ) -> Context:
        """What a prompt should hold to answer `query`, in at most `budget` tokens. Nothing is stored."""
        query = checked_text(query, Phrase("The query"), empty=True)
        if session is not None:
            checked_id(session, "session")
        budget = self._services.settings.budget if budget is None else checked_count(budget, "budget", SMALLEST_BUDGET)
        shared = sharing.handles(self._handle, spaces)
        share = sharing.share_of(budget, shared)
        with self._handle.read() as rows:
            settings, now = self._services.settings, self._handle.now()
            material = read_material(rows, self._handle.known(rows), session, settings.rounds, None)
            own = build_context(rows, self._services.recall, material, query, session, budget - share, now, None)
        return sharing.with_hits(own, shared, share)

    def remember(self, text: str, *, kind: FactKind | None = None) -> Fact:
        """Store a fact in these words. It replaces one that it contradicts, and merges with one that it repeats."""
        if kind is not None and kind not in get_args(FactKind):
            raise InputError(
                Phrase("kind must be one of {names}; not {kind!r:.40}.", names=", ".join(get_args(FactKind)), kind=kind)
            )
        statement = self._statement(text)
        statement = replace(statement, kind=kind or statement.kind)
        with self._handle.read() as rows:
            alike = [fact.id for fact in self._handle.known(rows).alike(statement.text)]
        with self._handle.write() as rows:
            fact = editing.remember(rows, statement, alike, self._handle.now())
            if kind and fact.kind != kind:  # It merged with a fact of another kind, or was taken for a passing note.
                rows.facts.update(fact, kind=kind)
                fact = replace(fact, kind=kind)
        self._services.files.profile_changed(self._handle.owner)
        if reviewer := review.Reviewer.of(self._handle):
            review.check_remembered(reviewer, fact)
        return fact

    def review(self, *, dry_run: bool = False) -> int:
        """Have the memory's model read now all that it has not, imported messages too. Return the number of calls.

        With `dry_run`, make none, and return how many it would take.
        """
        if dry_run:
            return review.calls_needed(self._handle)
        if not (reviewer := review.Reviewer.of(self._handle)):
            raise InputError(Phrase("A review needs a model. Set JIYI_BACKGROUND_MODEL, or pass Memory(model=...)."))
        return review.review_all(reviewer)

    def edit(self, id: str, text: str) -> Fact:
        """Put new words in a fact's place. The old ones go into history; to erase them, `forget`."""
        statement = self._statement(text)
        with self._handle.write() as rows:
            fact = editing.correct(rows, facts.find(rows, id), statement, self._handle.now())
        self._services.files.profile_changed(self._handle.owner)
        return fact

    def source(self, id: str) -> Message | None:
        """The message that a fact was taken from, if there is one."""
        with self._handle.read() as rows:
            source = facts.find(rows, id).source or ""
            return rows.messages.get([source]).get(source)

    def facts(
        self,
        history: bool = False,
        *,
        since: When | None = None,
        until: When | None = None,
        session: str | None = None,
        where: Where | None = None,
    ) -> list[Fact]:
        """The current facts, oldest first; with `history`, the replaced and lapsed ones too. Filters are `search`'s."""
        return self._handle.facts(read_filter(since, until, session, where), history=history)

    def profile(self) -> dict[str, Any]:
        """`{"name": ..., "city": ..., "preferences": {...}}`. What is not known is absent."""
        return profile.profile_of(self.facts())

    def set_profile(self, values: Mapping[str, Any]) -> None:
        """Make the profile equal to `values`. What it no longer holds retires into history."""
        with self._masking() as masker, self._handle.write() as rows:
            profile.edit(rows, profile.profile_of(self._handle.in_force(rows)), values, self._handle.now(), masker)
        self._services.files.profile_changed(self._handle.owner)

    def time_zone(self) -> str | None:
        """The name of the zone that was set, or None if the user keeps that of the settings."""
        with self._handle.read() as rows:
            return rows.time_zone

    def set_time_zone(self, name: str | None) -> None:
        """Say where the user's days begin and end, as in "Asia/Shanghai". None goes back to `JIYI_TIME_ZONE`."""
        name = None if name is None else checked_zone(name)
        with self._handle.write() as rows:
            rows.set_time_zone(name)

    def sessions(
        self, *, since: When | None = None, until: When | None = None, where: Where | None = None
    ) -> list[str]:
        """The most recently active first. With a filter, only those in which a message meets it."""
        only = read_filter(since, until, None, where)
        with self._handle.read() as rows:
            return only.sessions(rows)

    def messages(
        self,
        session: str = _Unnamed(DEFAULT_SESSION),
        rounds: int | None = None,
        *,
        since: When | None = None,
        until: When | None = None,
        where: Where | None = None,
    ) -> list[Message]:
        """A session's archive, whole and in order, or its last `rounds` rounds.

        A filter keeps the messages that meet it. If no session is named, it looks in all of them.
        """
        only = read_filter(since, until, None, where)
        with self._handle.read() as rows:
            if only and isinstance(session, _Unnamed) and rounds is None:
                return rows.messages.in_order(only.messages(rows))
            found = rows.sessions.find(checked_id(session, "session"))
            if found is None:
                return []
            first = 0 if rounds is None else max(found.rounds - checked_count(rounds, "rounds", 0) + 1, 0)
            said = rows.messages.rounds(found, first, found.rounds)
            picked = replace(only, session=session).messages(rows) if only else None
            return said if picked is None else [message for message in said if message.id in picked]

    def traces(self, session: str | None = None, limit: int = 10) -> list[Trace]:
        """What happened in the latest turns, the newest first."""
        with self._handle.read() as rows:
            found = None if session is None else rows.sessions.find(checked_id(session, "session"))
            return [] if session and not found else latest_traces(rows, checked_count(limit, "limit", 0), found)

    def forget(
        self,
        id: str | None = None,
        *,
        session: str | None = None,
        about: str | None = None,
        everything: bool = False,
        keep_facts: bool = False,
        dry_run: bool = False,
        since: When | None = None,
        until: When | None = None,
        where: Where | None = None,
    ) -> Forgotten:
        """Erase a fact or message by its id, what meets a filter, every mention of a subject, or the whole user.

        A filter is any of `session`, `since`, `until` and `where`. With `keep_facts`, a session goes alone, and what
        was learnt from it stays. With `dry_run`, erase nothing, and return what would go.
        """
        only = read_filter(since, until, session, where)
        if only.where == {}:  # Left out in silence, it would widen what is erased.
            raise InputError(Phrase("where is empty; nothing was forgotten."))
        if (id is not None) + bool(only) + (about is not None) + (everything is True) != 1:
            raise InputError(
                Phrase(
                    "forget takes exactly one of: an id, about=, everything=True, or a filter of session=, since=,"
                    " until= and where=."
                )
            )
        if keep_facts and (session is None or only != Filter(session=session)):
            raise InputError(Phrase("keep_facts goes only with session=; nothing was forgotten."))
        if not isinstance(dry_run, bool):
            raise InputError(
                Phrase("dry_run must be True or False, not {dry_run!r:.40}; nothing was forgotten.", dry_run=dry_run)
            )

        def choose(held: Holdings) -> Selection:
            if id is not None:
                return held.by_id(checked_id(id, "fact or message"))
            if about is not None:
                return selection.about(held, checked_text(about, Phrase("The subject")))
            if only.since or only.until or only.where:
                return Selection(matching=only)
            return Selection(everything=True) if session is None else Selection(session=session, keeps_facts=keep_facts)

        return (work_out if dry_run else forget)(self._handle, choose).report

    aadd = async_form(add)
    asearch = async_form(search)
    aexplain = async_form(explain)
    acontext = async_form(context)
    aremember = async_form(remember)
    areview = async_form(review)
    aedit = async_form(edit)
    asource = async_form(source)
    afacts = async_form(facts)
    aprofile = async_form(profile)
    aset_profile = async_form(set_profile)
    atime_zone = async_form(time_zone)
    aset_time_zone = async_form(set_time_zone)
    asessions = async_form(sessions)
    amessages = async_form(messages)
    atraces = async_form(traces)
    aforget = async_form(forget)

    def _statement(self, text: str) -> Statement:
        with self._masking() as masker:
            return replace(as_statement(masker.text(checked_text(text, Phrase("The fact")).strip())), retracts=False)

    @contextmanager
    def _masking(self) -> Iterator[Masker]:
        """Outside a turn there is no reply to carry the warning, so it goes to the log."""
        yield (masker := self._services.masker())
        for warning in masker.warnings():
            log.warning(warning)


def handle_of(user: UserMemory) -> Handle:
    """For jiyi's own code, which is given the public object by its callers."""
    return user._handle  # noqa: SLF001
