"""What to do with a prompt."""

import re
from dataclasses import dataclass
from typing import Any

from jiyi.agent.offline.prompt import Prompt
from jiyi.language.text import fold, language_of, sentences
from jiyi.language.words import terms

_QUESTION = re.compile(r"[?吗]|什么|哪|谁|多少|^(?:what|where|who|when|which|how)\b")
_PROFILE = {"name": re.compile(r"我叫什么|我的名字|my name"), "city": re.compile(r"我.{0,6}住|where do i live")}
_PHRASES = {"zh": ("好的。", "我不知道。"), "en": ("Got it.", "I don't know.")}


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    args: dict[str, Any]


def respond(prompt: Prompt, tools: frozenset[str]) -> str | list[Call]:
    said = fold(prompt.current.said)
    acknowledgement, unknown = _PHRASES[language_of(said)]
    if not _QUESTION.search(said):
        return acknowledgement
    for note in prompt.memory:
        if note.label in _PROFILE and _PROFILE[note.label].search(said):
            return note.text or unknown
    texts = [note.text for note in prompt.memory + prompt.recalled if note.label != "assistant"]
    texts += [each.said for each in reversed(prompt.window)]
    lines = [line for text in texts for line in sentences(text) if not _QUESTION.search(fold(line))]
    wanted = set(terms(said))
    best = max(lines, key=lambda line: len(wanted.intersection(terms(line))), default="")
    return best if 2 * len(wanted.intersection(terms(best))) > len(wanted) else unknown
