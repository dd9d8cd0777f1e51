"""Reading whether a message asks for several steps, or asks about a plan that there is."""

import re
from dataclasses import dataclass
from typing import Literal

from jiyi.plans import chinese, english
from jiyi.text import compiled, fold, plain
from jiyi.text.consent import read_yes_no
from jiyi.text.grammar import after, split

CueKind = Literal["progress", "resume", "cancel"]

LONGEST_REQUEST = 2000
"""Characters. A longer message is mostly text to work on."""
_LONGEST_CUE = 100
_EDGES = " \t\n.,!?~。、…"
_QUOTED = r'(?s)```.*?```|"[^"]*"|“[^”]*”|「[^」]*」|《[^》]*》'
_ITEM = r"(?:^|(?<=[\s:：;；。，]))(?:\(?\d{1,2}[.)、）](?!\d)|[①-⑨]|[-*•](?= ))"
_STOP = r"[;；。！？!?\n，：]|[,.:](?!\d)"


@dataclass(frozen=True, slots=True)
class Cue:
    kind: CueKind
    is_named: bool
    """It says "plan" or "task". A bare "continue" may mean anything that is going on."""
    id: str = ""
    topic: str = ""
    """The words that say which, such as "weather comparison"."""


def _either(name: str) -> str:
    return f"(?:{getattr(english, name)}|{getattr(chinese, name)})"


_TRIGGER, _JOINT, _SEQUEL, _GOAL = map(_either, ("TRIGGER", "JOINT", "SEQUEL", "GOAL"))
_NO_JOB, _ACTION, _ASKING, _WRITING = map(_either, ("NO_JOB", "ACTION", "ASKING", "WRITING"))
_OPENING, _TOLD, _SMALL_TALK, _ANY = map(_either, ("OPENING", "TOLD", "SMALL_TALK", "ANY_WILL_DO"))
ASIDE = _either("ASIDE")
"""Words that could be taken for a part of a place's name."""
_UNSURE, _FIRST = map(_either, ("UNSURE", "FIRST"))


def read_cue(text: str) -> Cue | None:
    """What a message asks of an earlier plan, if that is all that it asks."""
    if len(text) > _LONGEST_CUE or not compiled(_TRIGGER).search(plain(text)):
        return None
    said = " ".join(fold(text).split()).strip(_EDGES)
    for table in (english, chinese):
        for kind, form in table.CUES:
            if found := compiled(f"(?:{table.LEAD})*(?:{form})(?:{table.TAIL})*").fullmatch(said):
                parts = {name: (value or "").strip() for name, value in found.groupdict().items()}
                name = parts.get("id", "")
                return Cue(kind, bool(parts.get("job") or name), name, parts.get("topic", ""))
    return None


def is_small_talk(text: str) -> bool:
    return len(text) <= _LONGEST_CUE and bool(compiled(f"(?:{_SMALL_TALK}|[{_EDGES}])+").fullmatch(fold(text)))


def gives_nothing(text: str) -> bool:
    """Whether an answer is such as "hmm" or "I don't know"."""
    return is_small_talk(text) or read_yes_no(text) is not None or bool(compiled(_UNSURE).search(fold(text[:100])))


def leaves_it_open(text: str) -> bool:
    """Whether an answer is such as "you choose"."""
    return len(text) <= _LONGEST_CUE and bool(compiled(_ANY).search(fold(text)))


def parts_of(text: str) -> list[str]:
    return [clause for _, clause in split(f"{_ITEM}|{_STOP}|{_JOINT}", text)]


def is_about_words(text: str) -> bool:
    """Whether it hands over a text, or asks how a thing is done, so that the actions in it are not for us to take."""
    return bool(compiled(_NO_JOB).search(plain(text)))


def without_quotes(text: str) -> str:
    return re.sub(_QUOTED, "_", text)


def is_request(clause: str) -> bool:
    return _kind(plain(clause), frozenset()) is not None


def action_in(clause: str) -> str | None:
    """The words with which a clause orders something done, such as "look up"."""
    found = compiled(_ACTION).match(_bare(plain(clause)))
    return found[0] if found else None


def is_multi_step(text: str, verbs: frozenset[str] = frozenset()) -> bool:
    """Whether it asks for work in stages. `verbs` are further words that open an action, such as those of tools."""
    if len(text) > LONGEST_REQUEST:
        return False
    text = plain(without_quotes(text))
    if compiled(_GOAL).search(text):
        return not is_about_words(text)
    parts = parts_of(text)
    if len(parts) < 2:
        return False
    kinds = [_kind(part, verbs) for part in parts]
    asked = [at for at, kind in enumerate(kinds) if kind]
    if len(asked) < 2 or "action" not in kinds or is_about_words(text):
        return False
    in_order = any(compiled(_SEQUEL).match(part) for part in parts[asked[0] + 1 : asked[-1] + 1])
    in_order |= bool(compiled(_FIRST).match(parts[asked[0]]))
    return in_order or kinds.count("action") > 2 or len(compiled(_ITEM).findall(text)) > 1


def _bare(clause: str) -> str:
    return after(f"(?:{_OPENING})*", clause)


def _kind(clause: str, verbs: frozenset[str]) -> Literal["action", "words"] | None:
    """An action may need a tool. A question, or a piece of writing, is a stage only beside one."""
    rest = _bare(clause)
    if compiled(_TOLD).search(rest):
        return None
    if compiled(_ACTION).match(rest) or rest.partition(" ")[0].lower() in verbs:
        return "action"
    return "words" if compiled(_WRITING).match(rest) or compiled(_ASKING).search(rest) else None
