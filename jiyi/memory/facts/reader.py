"""Reading a message clause by clause, keeping track of whom it speaks of."""

from dataclasses import replace
from functools import cache
from typing import Literal

from jiyi.memory.facts import wording
from jiyi.memory.facts.chinese import CHINESE
from jiyi.memory.facts.english import ENGLISH
from jiyi.memory.facts.wording import USER, Finding, Person, as_typed
from jiyi.text import HAN, compiled, plain, sentences
from jiyi.text.grammar import Grammar, H, Rule, after, before, groups, holds, rewrite, split, starts, whole
from jiyi.text.own_words import SET_ASIDE

# Cutting the user's own words into sentences, and those into clauses.

_HAN = f"(?-i:[{HAN}])"
_MASK = r"\[(?:masked[^\]\n]{0,40}|forgotten|已忘[记記])\]"
_COMMA = (
    rf"，|,(?!\d{{3}})|(?<=：)|(?<=:)(?![\d/\\])| [-–] |[—…～~]+|\.{{2,}}|[(（](?=i |my |我)"
    rf"|(?<={H})(?<![叫是在到欢对爱吃喝用])[ .]+(?={H})(?!过敏)"
)
_JOINT = f"{CHINESE.joint}|{ENGLISH.joint}"


def grammar_of(clause: str) -> Grammar:
    """A clause that mixes the languages follows the one in which it opens."""
    if clause.isascii() or not compiled(_HAN).search(clause):
        return ENGLISH
    return ENGLISH if starts(r"(?:i|my|[a-z]+ [a-z]+) ", clause) else CHINESE


def meant_sentences(own: str) -> list[str]:
    """Own words as the rules read them, or nothing if they are a joke. A mask is set aside, and so gives no fact."""
    text = compiled(r"(?<=[a-z])’").sub("'", compiled(_MASK).sub(SET_ASIDE, own))
    text = compiled(r"[^\S\n]+").sub(" ", text)
    for grammar, letter in ((ENGLISH, "[a-z]"), (CHINESE, _HAN)):
        if not compiled(letter).search(text):
            continue
        text = rewrite(grammar.rewrites, text)
        if holds(grammar.joke, text):
            return []
    return sentences(text)


def clauses(sentence: str) -> list[str]:
    """Split at punctuation. A colon or a question mark stays with its clause."""
    return [clause for _, clause in split(_COMMA, sentence.rstrip("。.!！;；"))]


def run_ons(clause: str) -> list[tuple[int, str]]:
    """Split where a new clause seems to begin with no punctuation. Each piece comes with its position."""
    return split(ENGLISH.joint if clause.isascii() else _JOINT, clause)


# Reading the clauses.

_LONGEST_INSTRUCTION = 300  # characters

Request = Literal["note", "instruction"]


def read(text: str, *, about_user: bool = False) -> list[Finding]:
    """All that `text`, the user's own words, states. With `about_user`, a clause with no subject is about the user."""
    return [as_typed(finding, text) for finding in _Reader(about_user).read(text)]


class _Reader:
    def __init__(self, about_user: bool) -> None:
        self.found: list[Finding] = []
        self.about_user = about_user
        self.subject: Person | None = USER  # None where it is unknown
        self.subject_spoken = about_user  # in this sentence, rather than assumed
        self.last_subject: Person | None = None
        self.last_other: Person | None = None
        self.request: Request | None = None
        self.requested: list[str] = []  # the clauses under the request that no rule read
        self.doubting = False  # the rest of the sentence is not asserted

    def read(self, text: str) -> list[Finding]:
        for sentence in meant_sentences(text):
            self._sentence(sentence)
        return self.found

    def _sentence(self, sentence: str) -> None:
        grammar = grammar_of(sentence)
        if holds(grammar.tag_question, sentence):
            return
        self.subject_spoken, self.last_subject, self.doubting = self.about_user, None, False
        if (content := before(grammar.remember_after, sentence)) != sentence:
            sentence, self.request = content, "note"
        known = len(self.found)
        for clause in clauses(sentence):
            self._clause(clause)
            if self.doubting:
                self.subject = None
                break
        self._grant_request()
        # "Remember this:" may stand on a line of its own.
        if len(self.found) > known or not sentence.endswith((":", "：")):
            self.request = None

    def _clause(self, clause: str) -> None:
        grammar = grammar_of(clause)
        clause = self._after_request(grammar, clause.rstrip(":："))
        if not clause:
            return
        unread = self._run_ons(clause)
        if self.request and unread and not _asks(grammar, unread):
            self.requested.append(before(grammar.tail, unread))

    def _after_request(self, grammar: Grammar, clause: str) -> str:
        """Take note of a request to remember or to do from now on, and return the words that follow it."""
        clause = after(grammar.filler, clause)
        if starts(grammar.remember, clause):
            self.request, clause = self.request or "note", after(grammar.filler, after(grammar.remember, clause))
        if starts(grammar.standing, clause):
            self.request, clause = "instruction", after(grammar.filler, after(grammar.standing, clause))
        elif starts(grammar.habit, clause) and not (self.subject_spoken and starts(grammar.adverbs, clause)):
            self.request = "instruction"
        return clause

    def _run_ons(self, clause: str) -> str:
        """Read a clause piece by piece, and return the end of it that gave no fact."""
        unread: int | None = 0
        end = 0
        for position, piece in run_ons(clause):
            grammar, joint, end = grammar_of(piece), clause[end:position].strip(), position + len(piece)
            if unread is None:
                piece = self._after_request(grammar, piece)
                unread = clause.find(piece, position)
            elif not (joint or self.subject or position == 0):
                break  # With no "and" between them, it belongs to the words before: "by the time I am 60".
            else:
                piece = after(grammar.filler, piece)
            if holds(grammar.doubt, piece) and not starts(grammar.habit, piece):
                self.doubting = not self.request
                self.subject = None
                break
            if self.request == "instruction" and starts(grammar.habit, piece):
                break
            if not piece or self._piece(grammar, piece):
                unread = None
            elif not starts(grammar.subject, piece):
                break
        return "" if unread is None else clause[unread:]

    def _piece(self, grammar: Grammar, piece: str) -> bool:
        """Read one simple clause, and tell whether it was understood."""
        if SET_ASIDE in piece or _asks(grammar, piece):
            self.subject = None
            return False
        piece = before(grammar.tail, piece)
        if whole(grammar.aside, piece):
            self._speak_of(USER)
            return True
        if self._extends_last(grammar, piece):
            return True
        predicate = self._after_subject(grammar, piece)
        said = after(grammar.adverbs, predicate)
        if self._apply_rules(grammar, piece, said):
            return True
        # A bare "my sister" leaves her the subject. Any other unknown clause may have brought in someone else.
        if said:
            self.subject = None
            if predicate == piece or holds(grammar.someone, said):
                self.last_subject = None
        return False

    def _apply_rules(self, grammar: Grammar, piece: str, said: str) -> bool:
        """Keep what the first rule that fits finds. `said` is `piece` less its subject and adverbs."""
        seen = {piece: plain(piece), said: plain(said)}
        is_user = self.subject == USER if self.subject else None
        for rule in _rules(grammar, is_user, self.subject_spoken, self.request == "instruction"):
            text = piece if rule.about == "things" else said
            if not (match := compiled(rule.pattern).fullmatch(seen[text])):
                continue
            parts = groups(match, text)
            person = self.subject if self.subject and rule.about != "things" else USER
            if parts.get("who"):
                person = Person(parts["who"], parts.get("v", ""))
            if found := wording.findings(grammar, rule, match, text, person):
                guessed = not holds(rule.sure, piece)
                self.found += (replace(one, statement=replace(one.statement, guessed=guessed)) for one in found)
                if rule.key == "name" and person != USER:
                    # Only a name tells one friend from another. Elsewhere it would put two facts in one text.
                    person = replace(person, name=parts["v"] if whole(grammar.several, person.relation) else "")
                self._speak_of(None if rule.kind in ("project", "decision") and rule.about == "things" else person)
                return True
        return False

    def _after_subject(self, grammar: Grammar, piece: str) -> str:
        match = starts(grammar.subject, piece)
        if not match:
            if self.last_subject and starts(grammar.now, piece):
                self._speak_of(self.last_subject)
            return piece
        parts = groups(match, piece)
        if parts["who"]:
            self._speak_of(Person(parts["who"], parts["called"].strip()))
        elif match["same"] is not None:
            self._speak_of(self.last_other)
        else:
            self._speak_of(USER)
        return piece[match.end() :].lstrip()

    def _speak_of(self, person: Person | None) -> None:
        self.subject, self.last_subject, self.subject_spoken = person, person, True
        if person and person != USER:
            self.last_other = person

    def _extends_last(self, grammar: Grammar, piece: str) -> bool:
        """Add a reason or a next step to the decision or project state that was just read."""
        last = self.found[-1].statement if self.found and self.subject_spoken else None
        if not last or last.kind not in ("project", "decision") or not starts(grammar.sequel, piece):
            return False
        self.found[-1] = replace(self.found[-1], statement=replace(last, text=last.text + grammar.comma + piece))
        return True

    def _grant_request(self) -> None:
        """Keep what the user asked to have kept, where no rule read it."""
        requested, self.requested = self.requested, []
        if not requested or any(SET_ASIDE in clause for clause in requested):
            return
        grammar = grammar_of(requested[0])
        text = grammar.comma.join(requested)
        directs = holds(grammar.directive, text)
        if self.request == "instruction":
            is_aimed = wording.topic_of(grammar, text) or holds(grammar.answering, text)
            if directs and is_aimed and not holds(grammar.forecast, requested[0]):
                self.found += (wording.instruction(grammar, part) for part in _by_topic(grammar, requested))
        elif directs and directs.start() == 0 and wording.topic_of(grammar, text):
            self.found.append(wording.instruction(grammar, text))
        elif not whole(grammar.empty_note, text):
            self.found.append(wording.note(grammar, text))


@cache
def _rules(grammar: Grammar, is_user: bool | None, spoken: bool, instructing: bool) -> list[Rule]:
    """The rules for a clause whose subject is the user, someone else or (None) unknown."""

    def applies(rule: Rule) -> bool:
        if rule.about == "things":
            return not instructing or rule.kind == "identity"
        if is_user is None or not (spoken or rule.bare):
            return False
        return rule.about == "anyone" or (rule.about == "user") == is_user

    return [rule for rule in grammar.rules if applies(rule)]


def _asks(grammar: Grammar, clause: str) -> bool:
    return "?" in clause or "？" in clause or bool(holds(grammar.question, clause))


def _by_topic(grammar: Grammar, parts: list[str]) -> list[str]:
    """Join clauses into instructions, starting another at each new topic."""
    instructions = [parts[0]]
    for part in parts[1:]:
        old, new = wording.topic_of(grammar, instructions[-1]), wording.topic_of(grammar, part)
        if old and new and old[0] != new[0]:
            instructions.append(part)
        else:
            instructions[-1] += grammar.comma + part
    return [text for text in instructions if len(text) <= _LONGEST_INSTRUCTION]
