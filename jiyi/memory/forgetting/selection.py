"""What has been named for erasure, and the user's memory that it is chosen from."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial

from jiyi.errors import InputError
from jiyi.forks import cached_property
from jiyi.memory.facts.speakers import other_speaker, split_key, unattributed
from jiyi.memory.facts.statements import read_statements
from jiyi.memory.facts.values import is_personal, stating, values_of
from jiyi.memory.facts.wording import other_keys
from jiyi.memory.filters import Filter
from jiyi.memory.forgetting.requests import ForgetRequest, proposed_subject, read_subject
from jiyi.records import Fact, Message
from jiyi.store import UserRows
from jiyi.store.imports import ImportRow
from jiyi.store.messages import message_number
from jiyi.text import fold, mentions
from jiyi.text.catalogue import Phrase
from jiyi.text.consent import read_yes_no
from jiyi.text.own_words import split_words
from jiyi.text.redaction import Redactor, Span, view_of


@dataclass(frozen=True, slots=True)
class Selection:
    """What else goes with these things is worked out in erasure.py."""

    facts: Sequence[str] = ()
    clauses: Sequence[tuple[str, int, int]] = ()
    """Each is a message's id, and where in its text the clause starts and ends."""
    topic: str = ""
    """A name that those clauses are about, if all that is known of it is to go."""
    messages: Sequence[str] = ()
    session: str | None = None
    spelling: str = ""
    """Words that go wherever they stand."""
    everything: bool = False
    before: datetime | None = None
    """Older rounds go, and what was learnt from them stays."""
    keeps_facts: bool = False
    """Only the session's own messages go. What was learnt from them, and said of them elsewhere, stays."""
    request: str = ""
    """The id of the stored message that asked for this. It may name what goes."""
    matching: Filter | None = None
    """The messages that meet it go, and so do the facts that came from them."""
    undone: ImportRow | None = None
    """An import, of which all goes that it brought."""


class Holdings:
    """One user's facts and archive in one transaction. The archive is read only if it is needed."""

    def __init__(self, rows: UserRows) -> None:
        self.rows = rows
        self.facts = rows.facts.all(history=True)
        self.speaker = cache(partial(other_speaker, rows))
        """Takes a message's `name`. None is the owner."""
        self._holders: dict[str, list[Message]] = {}

    @cached_property
    def messages(self) -> dict[str, Message]:
        return {message.id: message for message in self.rows.messages.after()}

    @cached_property
    def rounds(self) -> list[list[Message]]:
        """Each session's in order."""
        rounds = defaultdict(list)
        for message in self.messages.values():
            rounds[message.session, message.round].append(message)
        return [rounds[place] for place in sorted(rounds)]

    @cached_property
    def said(self) -> list[Message]:
        """What people said, the oldest first."""
        return sorted((message for message in self.messages.values() if message.role == "user"), key=moment)

    def without(self, ids: Container[str]) -> "Holdings":
        """The same, less those messages."""
        rest = Holdings(self.rows)
        rest.messages = {id: message for id, message in self.messages.items() if id not in ids}
        return rest

    def holding(self, words: Redactor) -> list[Message]:
        """The messages that may hold those words, the oldest first. Many facts are looked for in one erasure."""
        found = {message.id: message for clue in words.clues for message in self.holding_clue(clue)}
        return sorted(found.values(), key=moment)

    def holding_clue(self, clue: str) -> list[Message]:
        if clue not in self._holders:
            self._holders[clue] = [message for message, view in self._views if clue in view or "\\u" in view]
        return self._holders[clue]

    @cached_property
    def _views(self) -> list[tuple[Message, str]]:
        texts = (
            (one, [one.text, one.name or "", *(str(call.args) for call in one.tool_calls), str(one.metadata or "")])
            for one in self.messages.values()
        )
        return [(message, view_of("\n".join(parts))) for message, parts in texts]

    def by_id(self, target: str) -> Selection:
        if any(fact.id == target for fact in self.facts):
            return Selection(facts=(target,))
        if self.rows.messages.get([target]):
            return Selection(messages=(target,))
        raise InputError(
            Phrase("This user has no fact or message with the id {target!r:.40}; nothing was forgotten.", target=target)
        )


def moment(message: Message) -> tuple[datetime, int]:
    """Orders messages by when they were written. An import stores old ones late, and may give many one time."""
    return message.at, message_number(message.id)


# Finding in a user's memory what a request names, and whether that is plainly one thing.

MOST_NAMED = 300
"""Facts and clauses. Nobody can look over more, and each is traced through the whole archive."""
_MOST_REREAD = 2000
"""Messages. The rules for facts are too slow to read a large archive again."""


@dataclass(frozen=True, slots=True)
class Found:
    selection: Selection
    is_plain: bool = False
    """It is one stored thing, and takes no safety fact that was not named."""


def about(held: Holdings, words: str) -> Selection:
    """The words wherever they stand, and what they name: "my salary", a fact by its wording, or a note by its topic."""
    request = read_subject(words)
    found = Finder(held).find(request) if request.scope == "subject" and request.is_own else None
    notes = (fact for fact in held.facts if fact.kind in ("note", "working") and mentions.opens_with(words, fact.text))
    same = (fact for fact in held.facts if fold(fact.text) == fold(words).strip())
    named = found.selection if found else Selection()
    return replace(named, facts=(*named.facts, *(fact.id for fact in (*notes, *same))), spelling=words)


class Finder:
    """It looks only at what is the speaker's own: in a group chat, nobody has another's words erased."""

    def __init__(self, held: Holdings, session: str = "", name: str | None = None, asking: str = "") -> None:
        """`asking` is the id of the request, if that is stored."""
        self._held, self._session, self._asking = held, session, asking
        self._speaker = held.speaker(name)
        self._facts = [unattributed(fact) for fact in held.facts if split_key(fact)[0] == self._speaker]

    def find(self, request: ForgetRequest) -> Found | None:
        if request.scope in ("everything", "session"):
            return self._all(request)
        if request.scope != "subject":
            return self._last(request)
        named = [fact for fact in self._facts if _names(request, fact.key)]
        if named and not request.is_wide:
            older = [fact for fact in named if fact.source != self._asking]
            return Found(
                _of(older or named), request.is_own and _is_one_each(request, named) and not self._is_the_topic(request)
            )
        return self._restated(request) or self._by_words(request, named)

    def _all(self, request: ForgetRequest) -> Found:
        is_all = request.scope == "everything"
        said = {one.id: one for one in self._held.said if is_all or one.session == self._session}
        if self._speaker and not all(map(self._is_own, said.values())):
            own = tuple(id for id, message in said.items() if self._is_own(message))
            return Found(replace(_of(self._facts if is_all else []), messages=own))
        if is_all:
            return Found(Selection(everything=True))
        return Found(
            Selection(session=self._session), not any(_is_safety(f) and f.source in said for f in self._held.facts)
        )

    def _last(self, request: ForgetRequest) -> Found | None:
        """To ask twice in a row erases no more than to ask once."""
        said = [one for one in self._said() if one.session == self._session and one.id != self._asking]
        said.sort(key=lambda one: one.round)
        telling = [one for one in said if request.scope == "last message" or not _is_small_talk(one.text)]
        if not telling or proposed_subject((last := telling[-1]).text):
            return None
        words, stated = split_words(last.text), read_statements(last.text)
        keys = {statement.key for statement in stated}
        facts = [fact for fact in self._facts if fact.source == last.id or fact.key in keys]
        facts = [fact for fact in facts if fact.until is None]
        if request.scope == "last fact":
            said_more = sum(not _is_small_talk(clause) for clause in mentions.clauses(words.own)) > 1
            only_that = len(facts) == 1 and last is said[-1] and not (said_more or words.has_pasted)
            return Found(_of(facts), only_that) if facts else None
        if read_yes_no(words.own) is not None:
            return None
        is_risky = words.has_pasted or (len(facts) > 1 and any(map(_is_safety, facts)))
        return Found(Selection(messages=(last.id,)), not is_risky)

    def _restated(self, request: ForgetRequest) -> Found | None:
        """It may have been said while no facts were being kept."""
        if not (request.keys or request.statements) or request.is_wide:
            return None
        clauses = [
            (message.id, start, end)
            for message in self._said()[-_MOST_REREAD:]
            if any(_names(request, one.key) for one in read_statements(message.text))
            for start, end in mentions.clause_spans(message.text)
            if any(_names(request, one.key) for one in read_statements(message.text[start:end]))
        ]
        return Found(Selection(clauses=tuple(clauses)), request.is_own and len(clauses) == 1) if clauses else None

    def _by_words(self, request: ForgetRequest, named: list[Fact]) -> Found | None:
        subject = request.subject
        exact = [fact for fact in self._facts if fold(subject) in map(fold, values_of(fact))]
        if exact and not request.is_wide:
            return Found(_of(exact), self._is_only_a_detail(subject, exact))
        facts = [*named, *(f for f in self._facts if mentions.names(subject, f"{f.key} {f.text}"))]
        if request.is_own and not request.is_wide:  # "My job" is not my wife's.
            facts = [fact for fact in facts if fact.kind != "person" or mentions.names(subject, fact.key.split(":")[1])]
        sources = set() if request.is_wide else {fact.source for fact in facts}
        told = [(one, span) for one in self._said() if one.id not in sources for span in _telling(request, one.text)]
        if len(facts) + len(told) > MOST_NAMED:
            raise InputError(
                Phrase("Nothing was erased: that names more than {most} things. Name less.", most=MOST_NAMED)
            )
        told = [(one, span) for one, span in told if one.id != self._asking or _discloses(subject, one.text, span)]
        stated = [fact for one, span in told for fact in self._stated_in(one, span) if fact not in facts]
        if not (facts or told):
            return None
        texts = [*{fact.key: fact.text for fact in facts}.values(), *{one.id: one.text for one, _ in told}.values()]
        is_defined = request.is_own and all(mentions.defines(subject, text) for text in texts)
        is_plain = len(texts) == 1 and (request.names_memory or is_defined) and not any(map(_is_safety, facts))
        clauses = tuple((message.id, *span) for message, span in told)
        topic = subject if request.is_wide and not request.is_own else ""
        return Found(
            replace(_of(facts + stated), clauses=clauses, topic=topic),
            is_plain and not (request.is_wide or stated or self._is_the_topic(request)),
        )

    def _stated_in(self, message: Message, span: Span) -> list[Fact]:
        """The fact that is all that a clause says. In "I earn 85,000 at Acme", the employer is not."""
        facts = [fact for fact in self._facts if fact.source == message.id and span in stating(message.text, fact)]
        rest = mentions.particulars(message.text[slice(*span)])
        return facts if len(facts) == 1 and all(word in facts[0].text for word in rest) else []

    def _is_the_topic(self, request: ForgetRequest) -> bool:
        """After "Should the flyer show my email?", "Forget my email" is about the flyer."""
        said = [one for one in self._said() if one.session == self._session and one.id != self._asking]
        text = max(said, key=lambda one: one.round).text if said else ""
        if (
            not mentions.names(request.subject, text)
            or read_statements(text)
            or mentions.defines(request.subject, text)
        ):
            return text.rstrip().endswith((":", "："))
        return not request.names_memory and len(mentions.wording(text) - mentions.wording(request.subject)) > 1

    def _is_only_a_detail(self, word: str, facts: list[Fact]) -> bool:
        """Whether the word is the speaker's own city, name or number, and has come up in no other way."""
        if len({fact.key for fact in facts}) > 1 or facts[0].kind != "identity" or not is_personal(facts[0]):
            return False
        finds, key = Redactor([word]).finds, facts[0].key
        others = (one for one in self._said() if finds(one.text) and one.id != self._asking)
        return all(any(statement.key == key for statement in read_statements(one.text)) for one in others)

    def _said(self) -> list[Message]:
        return [message for message in self._held.said if self._is_own(message)]

    def _is_own(self, message: Message) -> bool:
        return self._held.speaker(message.name) == self._speaker


def _names(request: ForgetRequest, key: str) -> bool:
    stated = (form for one in request.statements for form in (one.key, *other_keys(one.key)))
    return key in stated or any(f"{key}:".startswith(f"{slot}:") for slot in request.keys)


def _is_one_each(request: ForgetRequest, facts: list[Fact]) -> bool:
    """ "My allergy" is not plain if there are two, nor "that I live in Cork" if the city is Leeds."""
    keys = {fact.key for fact in facts}
    values = {fold(str(fact.value)) for fact in facts}
    return all(fold(str(one.value)) in values for one in request.statements) and all(
        sum(f"{key}:".startswith(f"{slot}:") for key in keys) <= 1 for slot in request.keys
    )


def _telling(request: ForgetRequest, text: str) -> list[Span]:
    """The clauses that tell of the subject. Unless all about it is to go, that is no question and nothing pasted."""
    if not mentions.names(request.subject, text):
        return []
    own = text if request.is_wide else split_words(text).own
    parts = mentions.clauses(request.subject)  # A model may quote a whole sentence.

    def is_named(clause: str) -> bool:
        if clause not in own or proposed_subject(clause) or not any(mentions.names(part, clause) for part in parts):
            return False
        is_theirs = mentions.is_of_self(clause) or not (request.keys or request.statements)
        return request.is_wide or (is_theirs and not mentions.is_question(clause))

    return mentions.said_of(is_named, text)


def _discloses(subject: str, request: str, span: Span) -> bool:
    """Whether a clause of the request itself holds what is to go, and does not only name it."""
    clause = request[slice(*span)]
    is_quoted = mentions.names(clause, subject)
    return len(mentions.clauses(request)) > 1 and bool(is_quoted or mentions.particulars(clause))


def _is_small_talk(text: str) -> bool:
    return len(mentions.wording(text[:500])) <= 1 and not (mentions.is_question(text[:500]) or read_statements(text))


def _of(facts: list[Fact]) -> Selection:
    return Selection(facts=tuple(dict.fromkeys(fact.id for fact in facts)))


def _is_safety(fact: Fact) -> bool:
    return fact.kind == "safety" or ":allergy:" in fact.key
