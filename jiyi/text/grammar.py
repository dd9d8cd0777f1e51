"""The shape of one language's tables of patterns, and how they are matched."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from jiyi.records import FactKind
from jiyi.text import compiled, plain

H = r"[^\W\x00-\xff]"
"""A Chinese character, loosely: the exact ranges take milliseconds to compile at each use."""

# Every pattern is the source of a regular expression. It ignores case, and sees Chinese in simplified characters.

Rewrites = tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...]


NEVER = "(?!)"
"""A pattern that nothing matches."""


def one_of(words: str) -> str:
    """A pattern for any of the alternatives in `words`, longest first. `_` stands for a space inside one."""
    return "(?:" + "|".join(sorted(words.split(), key=len, reverse=True)).replace("_", " ") + ")"


@dataclass(frozen=True, slots=True)
class Rule:
    """One way to state a fact. `pattern` matches all of a clause that follows its subject and adverbs.

    `key`, `value` and `text` are templates over the pattern's groups and `said`, the whole match. The group `v` is the
    thing spoken of (`one` is its singular), and the group `who` brings in
    someone close to the user, whom the fact is then about.
    """

    kind: FactKind
    key: str
    pattern: str
    text: str = "{said}"
    value: str = "{v}"
    veto: str = ""
    """The rule does not hold if this is found in `v`."""
    about: Literal["user", "others", "anyone", "things"] = "anyone"
    """Whose clause it reads. A clause about things names them itself, and needs no subject."""
    bare: bool = False
    """It holds even where no subject was spoken."""
    each: bool = False
    """`v` may be a list, which gives a fact for each item."""
    retracts: bool = False
    sure: str = ""
    """Unless this is found in the clause, the fact is only a guess."""


@dataclass(frozen=True, slots=True, eq=False)
class Grammar:
    """All that the reader knows of one language."""

    rewrites: Rewrites
    """Applied to a message first, so that the other patterns meet fewer spellings."""
    joke: str
    """Nothing in this message is meant."""
    doubt: str
    """The rest of the sentence is supposed, wished for or reported."""
    question: str
    tag_question: str
    """An ending that turns the whole sentence into a question."""
    joint: str
    """Where one clause may run into the next with no punctuation."""
    filler: str
    """Opening words that change nothing."""
    tail: str
    """Closing words that change nothing."""
    subject: str
    """Has the groups `who` (a relation), `called` (that one's name) and `same` (a pronoun). Else it is the user."""
    adverbs: str
    aside: str
    """A clause that gives no fact, and after which the user is still the subject."""
    someone: str
    """A mention of another person, who may be the subject of the next clause."""
    now: str
    """Opens a clause that returns to the present, and to the last subject."""
    rules: tuple[Rule, ...]
    beside: Mapping[str, str]
    """A rule's group with one of these names gives a second fact under that key. Each has the template of its text."""
    list_separator: str
    sequel: str
    """Opens a clause that belongs to the decision or project state before it."""
    remember: str
    remember_after: str
    """A request to remember, at the end of what it refers to."""
    empty_note: str
    note_subject: str
    """A mention of the user that opens a note, and says nothing."""
    note_slot: str
    """A note that gives the value `v` of a `slot`, which a later note may change."""
    standing: str
    """Opening words that make what follows hold from now on."""
    habit: str
    """An instruction whose own wording says that it is standing."""
    lasting: str
    """Any word by which a wish holds beyond the next answer."""
    answering: str
    """Shows that an instruction is about the assistant's answers, where it has none of the `topics`."""
    directive: str
    """What tells an instruction to the assistant from any other talk of the future."""
    forecast: str
    """What marks talk of the future as a guess or the user's own plan."""
    topics: Mapping[str, str]
    """What an instruction may be about. One instruction holds for each topic."""
    negation: str
    moved: str
    """Beside a city, this shows that the street address no longer holds."""
    slip: str
    """Every correction holds this."""
    correction: str
    """A whole message that puts `v` in the place of something just said, which it may name as `old`."""
    known_place: str
    key_noise: str
    """Words that are left out of a key."""
    plural: str
    """The ending that makes a noun plural."""
    synonyms: Mapping[str, str]
    several: str
    """Relations of which people have several, so that one's facts must not replace another's."""
    about_user: Rewrites
    """Turn the user's words into a fact's text."""
    about_other: str
    """The template of a fact's text about someone else."""
    comma: str


# Running the tables' patterns over text in either script. A match's spans hold for the text as it was written.


def starts(pattern: str, text: str) -> re.Match[str] | None:
    return compiled(pattern).match(plain(text))


def holds(pattern: str, text: str) -> re.Match[str] | None:
    return compiled(pattern).search(plain(text))


def whole(pattern: str, text: str) -> re.Match[str] | None:
    return compiled(pattern).fullmatch(plain(text))


def after(pattern: str, text: str) -> str:
    """`text` less an opening that matches."""
    match = starts(pattern, text)
    return text[match.end() :].lstrip() if match else text


def before(pattern: str, text: str) -> str:
    """`text` up to the first match."""
    match = holds(pattern, text)
    return text[: match.start()].rstrip() if match else text


def groups(match: re.Match[str], text: str) -> dict[str, str]:
    """The named groups as `text` spells them. One that took no part is empty."""
    return {name: text[slice(*match.span(name))] for name in match.re.groupindex}


def split(pattern: str, text: str) -> list[tuple[int, str]]:
    """The stretches between matches, each with its position."""
    edges = [0, *(edge for match in compiled(pattern).finditer(plain(text)) for edge in match.span()), len(text)]
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [(start, piece) for start, end in spans if (piece := text[start:end].strip())]


def rewrite(rewrites: Rewrites, text: str) -> str:
    for pattern, replacement in rewrites:
        text = compiled(pattern).sub(replacement, text)
    return text
