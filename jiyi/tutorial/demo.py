"""The demo: one conversation, then a stranger, then the same user again."""

import argparse
import json
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel

from jiyi.agent.models import name_of
from jiyi.errors import InputError
from jiyi.memory.memory import services_of
from jiyi.printing import explain_escapes, one_line, say
from jiyi.text import Language
from jiyi.text.catalogue import Phrase
from jiyi.tutorial.parts import Folder, Parts

# The demo erases these each time, so they must be nobody else's.
USER = "jiyi-demo-7f3a9c:user"
STRANGER = "jiyi-demo-7f3a9c:stranger"

_LINE = 110


@dataclass(frozen=True, slots=True)
class Story:
    conversation: tuple[str, ...]
    question: str


STORIES: dict[Language, Story] = {
    "zh": Story(
        (
            "你好，我叫小明，我住在郑州。",
            "郑州今天天气怎么样？",
            "我刚才说我住在哪个城市？",
            "我叫什么名字？",
            "帮我查一下北京天气，然后和郑州比较一下。",
            "100美元能换多少人民币？",
            "火星今天天气如何？",
        ),
        "我叫什么名字？",
    ),
    "en": Story(
        (
            "Hello, my name is Alex and I live in Leeds.",
            "What's the weather like in Leeds today?",
            "Which city did I say I live in?",
            "What is my name?",
            "Check the weather in London and compare it with Leeds.",
            "How much is 100 US dollars in euros?",
            "What's the weather like on Mars today?",
        ),
        "What is my name?",
    ),
}


def chosen_language() -> Language:
    """The one that the command line names."""
    parser = argparse.ArgumentParser(description="Watch the agent use its tools and its memory.")
    parser.add_argument("--lang", choices=list(STORIES), default="zh", help="the conversation's language")
    language: Language = parser.parse_args().lang
    return language


def play(lang: str, ask: Callable[..., str], parts: Parts, folder: Folder, model: BaseChatModel) -> None:
    """Each line goes through `ask`, which is `ask_agent` as the learner may have edited it."""
    if lang not in STORIES:
        raise InputError(Phrase("The demo's language must be zh or en, not {lang!r:.40}.", lang=lang))
    story = STORIES[lang]
    headings = [
        Phrase("1. One session"),
        Phrase("2. A new session, someone else: the name should be unknown"),
        Phrase("3. A new session, the same user_id: the name should be remembered"),
    ]
    scenes = [
        (USER, "first", story.conversation),
        (None, STRANGER, [story.question]),
        (USER, "later", [story.question]),
    ]
    with parts.without_downloads():
        memory = parts.memory(folder)
        memory.user(USER).forget(everything=True)
        memory.guest(STRANGER).forget(everything=True)
        explain_escapes(story.question)
        say(Phrase("Model: {name}", name=name_of(model)).into(lang))
        for heading, (user, session, lines) in zip(headings, scenes, strict=True):
            say(f"\n=== {heading.into(lang)} ===")
            speaker = memory.user(user) if user else memory.guest(session)
            for line in lines:
                say("\n" + Phrase("User: {text}", text=line).into(lang))
                standing = [f"{note.label}: {note.text}" for note in speaker.context(line, session).notes]
                # In a context of its own, so that the demo's user does not become `load_user_profile`'s.
                answer = copy_context().run(ask, session, line, user_id=user)
                memory.flush()  # Else it would be chance whether the next turn has the summary.
                for trace in speaker.traces(session, 1):
                    _show_trace(trace.details, standing, lang)
                say(Phrase("Assistant: {text}", text=answer).into(lang))
    if files := services_of(memory).database.folder:  # PostgreSQL has none to open.
        where = Phrase(
            "The memory is in {folder}. Open chat_history.json and user_profile.json there to see it.", folder=files
        )
        say("\n" + where.into(lang))


def _show_trace(trace: dict[str, Any], standing: list[str], lang: Language) -> None:
    recalled = dict.fromkeys([*standing, *(hit["text"] for hit in trace["recalled"])])
    rounds = trace.get("context", {}).get("rounds")
    parts = [
        *map(_short, recalled),
        *([Phrase("the last {count} round(s)", count=rounds).into(lang)] if rounds else []),
    ]
    say(Phrase("  recalled: {text}", text=" | ".join(parts) or Phrase("none")).into(lang))
    calls = [
        f"{call['name']}({json.dumps(call['args'], ensure_ascii=False)}) -> {_short(call.get('result') or '')}"
        for step in trace["steps"]
        for call in step["calls"]
    ]
    for call in calls or [Phrase("none")]:
        say(Phrase("  tool: {call}", call=call).into(lang))


def _short(text: str) -> str:
    return one_line(text, _LINE)
