"""Facts, hits and messages as the terminal shows them."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from jiyi.cli import terminal
from jiyi.cli.memory_labels import memory_labels
from jiyi.cli.tables import say_table
from jiyi.records import Fact, Forgotten, Hit, Message

if TYPE_CHECKING:
    from jiyi.memory import UserMemory
    from jiyi.memory.recall import Explanation

_REASONS = 6
_KEPT = 20


class View:
    def __init__(self, user: "UserMemory") -> None:
        self._user, self._zone, self._words = user, user._services.now().tzinfo, memory_labels()

    def facts(self, facts: Sequence[Fact], *, history: bool = False) -> None:
        if not facts:
            return terminal.note(self._words["no_facts"].format(user=self._user.id))
        rows = (
            (fact.id, self._kind(fact), self.day(fact.since), *[self.day(fact.until)] * history, fact.text)
            for fact in facts
        )
        return say_table(self._words["history" if history else "facts"].split("|"), rows)

    def hits(self, hits: Sequence[Hit]) -> None:
        if not hits:
            return terminal.note(self._words["no_hits"])
        return say_table(self._words["hits"].split("|"), map(self._row, hits))

    def explanations(self, explanations: Sequence["Explanation"]) -> None:
        if not explanations:
            return terminal.note(self._words["no_hits"])
        rows: list[Sequence[str]] = []
        for one in explanations:
            reasons = ", ".join(f"{name} {points:+.1f}" for name, points in list(one.reasons.items())[:_REASONS])
            rows += [self._row(one.hit), ("", "", "", "", f"= {one.points:+.1f}: {reasons}")]
        return say_table(self._words["hits"].split("|"), rows)

    def fact(self, fact: Fact, source: Message | None) -> None:
        times = {"since": self.time(fact.since), "until": self.time(fact.until)}
        terminal.say(self._words["fact"].format(id=fact.id, text=fact.text, kind=self._kind(fact), **times))
        terminal.say(self._message("source", source) if source else self._words["no_source"])

    def message(self, message: Message) -> None:
        terminal.say(self._message("message", message))

    def stored(self, fact: Fact) -> None:
        terminal.say(self._words["stored"].format(id=fact.id, text=fact.text))

    def forgotten(self, gone: Forgotten) -> None:
        terminal.say(self._words["forgotten"].format(facts=gone.facts, messages=gone.messages))
        self._kept(gone)

    def would_go(self, gone: Forgotten) -> None:
        if gone.items:
            rows = ((one.id, one.text, self._words["whole"] if one.left is None else one.left) for one in gone.items)
            say_table(self._words["items"].split("|"), rows)
        terminal.say(self._words["would_go"].format(facts=gone.facts, messages=gone.messages))
        self._kept(gone)

    def _kept(self, gone: Forgotten) -> None:
        if gone.kept:
            ids = ", ".join(one.id for one in gone.kept[:_KEPT]) + ", …" * (len(gone.kept) > _KEPT)
            terminal.say(self._words["also_in"].format(ids=ids))

    def day(self, at: datetime | None) -> str:
        return self.time(at).partition(" ")[0]

    def time(self, at: datetime | None) -> str:
        return f"{at.astimezone(self._zone):%Y-%m-%d %H:%M}" if at else self._words["current"]

    def _kind(self, fact: Fact) -> str:
        return self._words.get(fact.kind, fact.kind)

    def _row(self, hit: Hit) -> Sequence[str]:
        return hit.id, self._words[f"from_{hit.role or 'fact'}"], self.day(hit.at), f"{hit.score:.2f}", hit.text

    def _message(self, label: str, message: Message) -> str:
        fields = {"role": self._words[f"from_{message.role}"], "at": self.time(message.at)}
        return self._words[label].format(id=message.id, session=message.session, text=message.text, **fields)
