"""The meaningful words of a clause, and whom each is about."""

from dataclasses import dataclass, replace

from jiyi.offline.languages import cue, has, signs
from jiyi.text import language_of
from jiyi.text.requests.lexicon import Entry, Role, implied, look_up

# How the groups of words in jiyi.text.requests relate to each other.

SUGGESTS = {
    "drive": ("car",),
    "park": ("car",),
    "car": ("drive",),
    "speak": ("language",),
    "school": ("study", "graduate"),
    "graduate": ("study", "school"),
    "study": ("graduate", "school"),
    "work": ("company",),
    "company": ("work",),
    "use": ("choose",),
    "choose": ("use",),
    "flight": ("go",),
    "holiday": ("go",),
    "lend": ("give",),
    "deadline": ("end",),
    "end": ("deadline",),
    "appointment": ("meeting", "see"),
}
"""A line that speaks of the key may speak of the values. One that names them goes first."""

CLOSED_KINDS = frozenset({"colour", "food", "drink", "fruit", "sport", "season", "pet", "instrument"})
"""Kinds whose members the tables can recognise, so anything else is not one."""

KINDS = CLOSED_KINDS | {"city", "country", "music", "film", "book", "language", "car", "phone", "computer", "hobby"}

MANY_VALUED = frozenset({"like", "allergic", "diet", "hobby", "pet", "speak", "fear", "child"})
"""A new value stands beside the old ones."""


Owner = tuple[str, ...]
"""Whom a word is about: ME, a chain of relations such as ("sister", "dog"), SOMEONE or SOMETHING."""

ME: Owner = ()
SOMEONE: Owner = ("someone",)
SOMETHING: Owner = ("something",)


@dataclass(frozen=True, slots=True)
class Word:
    """`joined` tells that it follows the word before it directly, as in a compound."""

    role: Role
    key: str
    implies: frozenset[str]
    text: str
    start: int
    joined: bool
    owner: Owner

    @property
    def strong(self) -> bool:
        return self.role not in ("light", "time")

    @property
    def character(self) -> bool:
        """A Chinese character that the tables don't know: perhaps a word, perhaps half of one."""
        return self.key == "=" + self.text and language_of(self.text) == "zh"

    @property
    def proper(self) -> bool:
        return self.role == "content" and self.text[0].isupper()


@dataclass(frozen=True, slots=True)
class Reading:
    """`shown` holds concepts that no word names. `owner` is whom a following clause would be about."""

    words: tuple[Word, ...]
    shown: tuple[Word, ...]
    owner: Owner
    first_person: bool


def read(text: str, owner: Owner = ME, antecedent: Owner = SOMEONE) -> Reading:
    """Read a plain clause. It is about `owner` until it names another; "he" and "she" mean `antecedent`."""
    times = {at: match for match in cue("when").finditer(text) for at in range(*match.span())}
    strangers = {match.start() for match in cue("stranger").finditer(text)}
    words: list[Word] = []
    joined = first_person = companion = False
    opening = True
    for entry, stem, start, end in look_up(text):
        if start in times and not (entry and entry.role == "predicate"):
            match = times[start]
            if not words or words[-1].start != match.start():
                words.append(Word("time", "=" + match[0].lower(), frozenset(), match[0], match.start(), False, owner))
            joined = False
            continue
        if entry is None or (text[start:end] == "A" and start):  # a letter that names something, as in "plan A"
            entry = Entry("content", "=" + stem)
        if start in strangers and entry.role == "content":
            owner, opening = SOMEONE, False
        if entry.role == "predicate" and has("speaker", text[start:end]):  # as in "what do I do"
            owner, first_person = ME, True
        match entry.role:
            case "self" | "own":
                owner, first_person = ME, True
            case "reset":
                owner = ME
            case "third":
                owner = antecedent
            case "person":
                chained = joined and words[-1].role == "person" and words[-1].key != entry.key
                antecedent = (*antecedent, entry.key) if chained else (entry.key,)
                owner = owner if companion else antecedent
            case "content" if opening and owner == ME and not stem[0].isdigit():
                owner = SOMETHING
        if entry.key:
            words.append(Word(entry.role, entry.key, entry.implies, text[start:end], start, joined, owner))
        joined = bool(entry.key) or (joined and entry.role == "glue")
        companion = entry.role == "companion" or (companion and entry.role == "own")
        opening = opening and (entry.role in ("own", "reset", "glue") or text[start:end].endswith("ly"))
    return Reading(tuple(words), _shown(text, words, owner), owner, first_person)


def _shown(text: str, words: list[Word], last: Owner) -> tuple[Word, ...]:
    shown = []
    for key, pattern in signs():
        if match := pattern.search(text):
            owner = next((word.owner for word in words if word.start >= match.start()), last)
            shown.append(Word("predicate", key, implied(key), match[0], match.start(), False, owner))
    for word in words + shown:
        suggested = (key for concept in (word.key, *sorted(word.implies)) for key in SUGGESTS.get(concept, ()))
        shown += (replace(word, key=key) for key in suggested)
    return tuple(shown)
