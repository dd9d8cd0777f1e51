"""Answers to questions about the user, and about what was said."""

from dataclasses import dataclass

from jiyi.forks import cached_property
from jiyi.memory.facts.statements import read_statements
from jiyi.offline.evidence import SLOTS, Line, assistant_lines, shared_lines, user_lines
from jiyi.offline.languages import Phrasebook, has
from jiyi.offline.matching import select
from jiyi.offline.prompt import Prompt
from jiyi.offline.question import Question, read_question
from jiyi.offline.reading import ME, Owner, read
from jiyi.text.requests.clauses import Clause, clauses
from jiyi.text.tokens import cut

_MOST_QUESTIONS = 5
_PROFILE_NOTES = 6
_QUOTE_TOKENS = 120
_SLOT_CONCEPTS = {"name": {"name"}, "city": {"live", "city", "home"}}


@dataclass(frozen=True)
class Answerer:
    """Answers from what one prompt holds."""

    prompt: Prompt
    profile: dict[str, str]
    say: Phrasebook

    def answers(self, asked: list[Clause]) -> list[str]:
        """An answer to each question, none of them twice."""
        before: Question | None = None
        subject: Owner | None = None
        for each in self.prompt.window[-3:]:
            for clause in clauses(each.gist)[-_MOST_QUESTIONS:]:
                before, subject = _advance(clause, before, subject, same_message=False)
        found = []
        for number, clause in enumerate(asked[-_MOST_QUESTIONS:]):
            before, subject = _advance(clause, before, subject, same_message=number > 0)
            if before:
                found.append(self._about_conversation(clause.plain) or self._answer(before, clause))
        return list(dict.fromkeys(found))

    @cached_property
    def _lines(self) -> list[Line]:
        return user_lines(self.prompt)

    def _about_conversation(self, text: str) -> str | None:
        last = self.prompt.window[-1] if self.prompt.window else None
        for kind, words in (("my last words", last and last.said), ("your last words", last and last.reply)):
            if has(kind, text):
                return self.say(kind, text=cut(words, _QUOTE_TOKENS)) if words else self.say("nothing said")
        return self._portrait() if has("about me", text) else None

    def _portrait(self) -> str:
        told = [self.say(slot, value=self.profile[slot]) for slot in SLOTS if slot in self.profile]
        facts = [note.text for note in self.prompt.memory if note.label not in (*SLOTS, "summary")]
        if not facts and not self.prompt.today:
            statements = (found for each in self.prompt.window for found in read_statements(each.gist))
            latest = {found.key: found for found in statements if found.key not in SLOTS}
            facts = [found.text for found in latest.values() if not found.retracts]
        if facts:
            texts = (cut(text, _QUOTE_TOKENS).rstrip(".。") for text in facts[:_PROFILE_NOTES])
            told.append(self.say("fact", text=self.say("semicolon").join(texts)))
        return self.say.joined(told) or self.say("unknown user")

    def _answer(self, question: Question, clause: Clause) -> str:
        if slots := _slots(question):
            return self.say.joined(self._slot(slot, question) for slot in slots)
        if has("asks assistant", clause.plain):
            lines = select(question, assistant_lines(self.prompt)) or select(question, self._lines)
        else:
            lines = select(question, self._lines)
        if lines:
            return self._quote(question, lines)
        shared = shared_lines(self.prompt)
        if lines := select(question, list(shared)):
            origin = next(origin for line, origin in shared.items() if lines[0].words == line.words)
            return self.say("shared", origin=origin, text=self.say("quoted", text=lines[0].text))
        return self.say("general" if question.owner is None or has("advice", clause.plain) else "unknown")

    def _slot(self, slot: str, question: Question) -> str:
        if slot in self.profile:
            return self.say(slot, value=self.profile[slot])
        # The profile speaks for every line that its rules can read. "I live on a boat" is not one of them.
        lines = select(question, self._lines) if slot == "city" else []
        if lines and not any(found.key == slot for line in lines for found in read_statements(line.text)):
            return self._quote(question, lines)
        return self.say(f"unknown {slot}")

    def _quote(self, question: Question, lines: list[Line]) -> str:
        if all(line.source == "fact" for line in lines):
            told = self.say("fact", text=self.say("semicolon").join(line.text for line in lines))
        else:
            quotes = self.say.listed(self.say("quoted", text=line.text) for line in lines)
            told = self.say("assistant" if lines[0].source == "assistant" else "user", text=quotes)
        certain = question.keys <= lines[0].keys and not question.negative
        if question.wanted == "whether" and certain:
            return self.say.joined([self.say("no" if lines[0].negative else "yes"), told])
        return told


def _advance(
    clause: Clause, before: Question | None, subject: Owner | None, *, same_message: bool
) -> tuple[Question | None, Owner | None]:
    """The clause as a question, if it is one, and whom the user has last spoken of."""
    if clause.mood == "question":
        refers = same_message or has("pronoun", clause.plain)
        question = read_question(clause.plain, before, subject if refers else None)
        return question, question.owner
    people = [word.key for word in read(clause.plain).words if word.role == "person"]
    return None, (people[-1],) if people else subject


def _slots(question: Question) -> list[str]:
    """The slots of the profile that the question asks for, if it asks for nothing else."""
    if has("asks name", question.plain):
        return ["name"]
    words = [word for word in question.words + question.kind if word.strong]
    if (
        question.owner not in (ME, None)
        or has("past", question.plain)
        or question.wanted in ("when", "number", "why", "who")
    ):
        return []
    if question.wanted in ("whether", "either") and words and words[0].key in ("name", "live"):
        words = words[:1] if has("gives where", question.plain) or words[0].key == "name" else words
    keys = {word.key for word in words}
    if not keys <= set().union(*_SLOT_CONCEPTS.values()) or (question.owner is None and not keys & {"name", "live"}):
        return []
    if question.keys - keys - {"new"} and not keys & {"name", "live"}:
        return []  # "which city am I visiting?"
    return [slot for slot in SLOTS if keys & _SLOT_CONCEPTS[slot]]
