"""The shape of one language's table. Patterns ignore letter case, and see Chinese in simplified characters."""

from dataclasses import dataclass
from typing import Literal

from jiyi.language.statements.grammar import Grammar, Rewrites


@dataclass(frozen=True, slots=True)
class Form:
    """One way to ask. `pattern` matches all of a clause after its opening words, and its group `o` is the object."""

    pattern: str
    verb: Literal["forget", "keep", "delete"]
    """Forgetting speaks of memory by itself. Not keeping and deleting may be about anything, so their object must."""
    needs_asking: bool = False
    """Without a "please" or the like, the same words report that somebody forgot."""
    needs_silence: bool = False
    """With anything more in the message, the same words may ask for help with some other service."""


@dataclass(frozen=True, slots=True)
class Slot:
    """Something that people have. `name` is the noun for it, and `question` a clause that asks for it."""

    name: str
    question: str = ""
    keys: str = ""
    words: str = ""
    otherwise: str = ""
    """All three are lists with commas between."""


@dataclass(frozen=True, slots=True, eq=False)
class Phrasing:
    """All that is known of how one language asks to forget."""

    grammar: Grammar
    trigger: str
    """Every request holds this."""
    frame: str
    """The rest of the message is text to work on, a role or a story."""
    disowned: str
    """Nothing in the message is meant."""
    supposing: str
    """The rest of the sentence is supposed, reported or put off."""
    joint: str
    """Where a clause begins with no punctuation."""
    narrating: str
    """Two clauses, of which the second borrows its subject and so asks nothing: "we get busy and forget that"."""
    opening: str
    """Words that may come before the verb. The group `asks` shows a request, and `question` one put as a question."""
    urging: str
    """An ending that shows a request."""
    ordering: str
    """At the start of a message this shows a request, since nobody forgets such things about themselves."""
    tag: str
    """An ending that puts a request as a question."""
    closing: str
    """Words after a request that change nothing."""
    forms: tuple[Form, ...]
    memory: str
    """Names the assistant's memory as the place to erase from."""
    regret: str
    """Elsewhere in the message, this shows that memory is meant."""
    pivot: str
    """After a request, this shows that it only changes the topic."""
    passing: str
    """In or right after the object, this shows that it is only set aside."""
    excepting: str
    elsewhere: str
    """In the object of deleting, this names some other place to delete from."""
    denial: str
    """A clause that says that the message before was untrue."""
    pronoun: str
    idiom: str
    """A clause that means "never mind"."""
    of_record: str
    """In a pronoun, this shows that memory is meant: "that fact"."""
    last: str
    session: str
    everything: str
    all_of_it: str
    """Everything, with no word on whose."""
    told: str
    """Wraps the subject, a group, as something that the user said or that the assistant knows."""
    about: str
    """Words round a subject that add nothing."""
    mention: str
    """Finds the subject `o` in a clause that a later "it" points back to."""
    present: Rewrites
    """Undo the tense of reported speech: "I said I was vegan"."""
    separator: str
    mine: str
    """Opens something of the user's."""
    personal: str
    owner: str
    """Opens something of the user's relative or pet `who`, who may be `called` something."""
    embedded: str
    """A question inside the request: `wh` and `verb` about the relative `whose`, or what the user's `thing` is.

    Or a `part` `of` a relative.
    """
    slots: tuple[Slot, ...]
    pointer: str
    """Points back at one `kind` of fact: "that decision"."""
    kinds: tuple[Slot, ...]
    """The kinds that can be pointed at."""
    likes: str
    """The user's likes of one sort, which is a group."""
    someone: str
    """A pronoun for a person."""
    entry: str
    """Words that make a subject an entry in memory."""
    keyed: tuple[tuple[str, str], ...]
    """Patterns for one of several things in a slot, `v`, each with its key."""
    rule: str
    """Speaks of an instruction."""
    not_subject: str
    """Things that people say to forget without meaning memory, and words that make the clause a remark."""
    task: str
    """Parts of the work in hand."""
    filler: str
    """What is left out of the words to look for."""
