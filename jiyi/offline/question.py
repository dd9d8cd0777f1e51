"""What a question asks for."""

from dataclasses import dataclass, replace
from typing import Literal

from jiyi.offline.languages import cue, has
from jiyi.offline.reading import KINDS, ME, SOMEONE, Owner, Word, read

Wanted = Literal["why", "when", "where", "number", "who", "what", "either", "whether"]

_ATTITUDES = ("like", "allergic", "fear", "live", "work")
_PLACE = Word("content", "city", frozenset(), "city", -1, False, ME)
_LONGEST_KIND = 3
_BY_PRECEDENCE: tuple[Wanted, ...] = ("why", "when", "where", "number", "who", "what", "either", "whether")


@dataclass(frozen=True, slots=True)
class Question:
    """`kind` holds the words that name the sort of answer ("which *city*"): a line that answers needn't repeat them.

    `owner` is None when the question is about nobody in particular.
    """

    plain: str
    wanted: Wanted
    words: tuple[Word, ...]
    kind: tuple[Word, ...]
    owner: Owner | None

    @property
    def negative(self) -> bool:
        """有没有 and 喜不喜欢 ask; they don't deny."""
        return has("negative", cue("both ways").sub("", self.plain))

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words + self.kind)


def read_question(text: str, before: Question | None = None, subject: Owner | None = None) -> Question:
    """Read a plain clause. `before` is the question before it, and `subject` whom the user last spoke of."""
    bare = cue("frame").sub(" ", text)
    reading = read(bare, antecedent=subject or SOMEONE)
    wanted: Wanted = next((each for each in _BY_PRECEDENCE if has(f"asks {each}", bare)), "what")
    if wanted == "whether" and has("recollection", text) and not has("asks whether", bare.rstrip("吗么? ")):
        wanted = "what"  # "do you remember my name?" wants the name
    words = reading.words
    if has("asks job", bare):
        words += (Word("predicate", "job", frozenset(), "job", -1, False, reading.owner),)
    people = [word.owner for word in words if word.role == "person" and word.owner[-1:] == (word.key,)]
    if words and words[0].role == "predicate" and words[0].key in _ATTITUDES and reading.first_person:
        people = []  # "do I like cats?" is not about the cats
    owner = people[-1] if people else ME if reading.first_person else None
    if not people and subject and (has("pronoun", bare) or (not reading.first_person and _lacks_subject(words))):
        owner = subject
        words = tuple(Word("person", key, frozenset(), key, -1, False, subject) for key in subject) + words
    kind = _kind(bare, words)
    if wanted == "where" and [word.key for word in words if word not in kind] == ["like"]:
        wanted, kind = "what", kind or (_PLACE,)
    question = Question(bare, wanted, tuple(word for word in words if word not in kind), kind, owner)
    if before and has("follow-up", text) and not any(has(f"asks {each}", _topic(text)) for each in _BY_PRECEDENCE):
        return _followed_up(before, question)
    return question


def _topic(text: str) -> str:
    return cue("follow-up").sub("", text)


def _lacks_subject(words: tuple[Word, ...]) -> bool:
    return bool(words) and words[0].role == "predicate"


def _kind(text: str, words: tuple[Word, ...]) -> tuple[Word, ...]:
    asked = cue("asked noun").search(text)
    following = [word for word in words if asked and word.start >= asked.end()]
    kind: list[Word] = []
    for word in following[:_LONGEST_KIND]:
        if kind:
            belongs = word.joined and (word.text.isascii() or (word.character and kind[-1].character))
        else:
            belongs = asked is not None and word.start == asked.end()
        if not belongs or not (word.role == "content" or word.key == "pet"):
            break
        kind.append(word)
    if any(word.key == "like" for word in words):
        kind += (word for word in words if word.key in KINDS and word not in kind)
    return tuple(kind)


def _followed_up(before: Question, topic: Question) -> Question:
    """The question before, asked of a new topic."""
    if any(word.role == "predicate" for word in topic.words):
        return replace(topic, owner=topic.owner if topic.owner is not None else before.owner)
    if topic.owner and before.owner is not None:
        kept = tuple(word for word in before.words if word.role != "person")
    else:
        kept = tuple(word for word in before.words if word.role == "predicate")
    owner = topic.owner if topic.owner is not None else before.owner
    return replace(before, words=topic.words + kept, kind=topic.kind or before.kind, owner=owner)
