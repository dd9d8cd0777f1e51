"""Facts, hits and messages as the terminal shows them."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from jiyi.cli import terminal
from jiyi.cli.tables import say_table
from jiyi.printing import localized
from jiyi.records import Fact, Forgotten, Hit, Message
from jiyi.text.catalogue import Phrase

if TYPE_CHECKING:
    from jiyi.memory import UserMemory
    from jiyi.memory.recall import Explanation

_REASONS = 6
_KEPT = 20

SOURCES = {"user": Phrase("user"), "assistant": Phrase("assistant"), "tool": Phrase("tool"), "fact": Phrase("fact")}
_KINDS = {
    "identity": Phrase("identity"),
    "person": Phrase("person"),
    "preference": Phrase("preference"),
    "instruction": Phrase("instruction"),
    "safety": Phrase("safety"),
    "project": Phrase("project"),
    "decision": Phrase("decision"),
    "note": Phrase("note"),
    "working": Phrase("working"),
}
_HIT_COLUMNS = Phrase("Id"), Phrase("From"), Phrase("Date"), Phrase("Score"), Phrase("Text")


class View:
    def __init__(self, user: "UserMemory") -> None:
        self._user, self._zone = user, user._services.now().tzinfo

    def facts(self, facts: Sequence[Fact], *, history: bool = False) -> None:
        if not facts:
            return terminal.note(Phrase("No facts are stored for {user}.", user=self._user.id))
        rows = (
            (fact.id, self._kind(fact), self.day(fact.since), *[self.day(fact.until)] * history, fact.text)
            for fact in facts
        )
        columns = Phrase("Id"), Phrase("Kind"), Phrase("Since"), *[Phrase("Until")] * history, Phrase("Fact")
        return say_table(columns, rows)

    def hits(self, hits: Sequence[Hit]) -> None:
        if not hits:
            return terminal.note(Phrase("Nothing was found."))
        return say_table(_HIT_COLUMNS, map(self._row, hits))

    def explanations(self, explanations: Sequence["Explanation"]) -> None:
        if not explanations:
            return terminal.note(Phrase("Nothing was found."))
        rows: list[Sequence[str]] = []
        for one in explanations:
            reasons = ", ".join(f"{name} {points:+.1f}" for name, points in list(one.reasons.items())[:_REASONS])
            rows += [self._row(one.hit), ("", "", "", "", f"= {one.points:+.1f}: {reasons}")]
        return say_table(_HIT_COLUMNS, rows)

    def fact(self, fact: Fact, source: Message | None) -> None:
        terminal.say(f"{fact.id}  {fact.text}")
        terminal.say(Phrase("Kind: {kind}", kind=self._kind(fact)))
        terminal.say(Phrase("Held: from {since} to {until}", since=self.time(fact.since), until=self.time(fact.until)))
        if source is None:
            terminal.say(Phrase("Source: none. It was stored directly, or its message has been erased."))
            return
        at = self.time(source.at)
        terminal.say(Phrase("Source: {id}, session {session}, {at}", id=source.id, session=source.session, at=at))
        terminal.say(f"  {source.text}")

    def message(self, message: Message) -> None:
        role, session, at = SOURCES[message.role], message.session, self.time(message.at)
        terminal.say(Phrase("{id}  {role}, session {session}, {at}", id=message.id, role=role, session=session, at=at))
        terminal.say(message.text)

    def stored(self, fact: Fact) -> None:
        terminal.say(Phrase("Stored {id}: {text}", id=fact.id, text=fact.text))

    def forgotten(self, gone: Forgotten) -> None:
        terminal.say(
            Phrase(
                "Facts erased: {facts}. Messages erased or blanked: {messages}.",
                facts=gone.facts,
                messages=gone.messages,
            )
        )
        self._kept(gone)

    def would_go(self, gone: Forgotten) -> None:
        if gone.items:
            rows = ((one.id, one.text, Phrase("(erased)") if one.left is None else one.left) for one in gone.items)
            say_table((Phrase("Id"), Phrase("Now"), Phrase("Afterwards")), rows)
        terminal.say(
            Phrase(
                "Nothing was erased. Facts that would go: {facts}. Messages to erase or blank: {messages}.",
                facts=gone.facts,
                messages=gone.messages,
            )
        )
        self._kept(gone)

    def _kept(self, gone: Forgotten) -> None:
        if gone.kept:
            ids = ", ".join(one.id for one in gone.kept[:_KEPT]) + ", …" * (len(gone.kept) > _KEPT)
            terminal.say(Phrase("The same words stay in {ids}. To erase them in every sense, use --about.", ids=ids))

    def day(self, at: datetime | None) -> str:
        return localized(self.time(at)).partition(" ")[0]

    def time(self, at: datetime | None) -> str:
        return f"{at.astimezone(self._zone):%Y-%m-%d %H:%M}" if at else Phrase("now")

    def _kind(self, fact: Fact) -> str:
        return _KINDS.get(fact.kind, fact.kind)

    def _row(self, hit: Hit) -> Sequence[str]:
        return hit.id, SOURCES[hit.role or "fact"], self.day(hit.at), f"{hit.score:.2f}", hit.text
