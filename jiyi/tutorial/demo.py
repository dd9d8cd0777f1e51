"""The demo: one conversation, then a stranger, then the same user again."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool

from jiyi.agent.agent import Agent
from jiyi.agent.failures import name_of
from jiyi.agent.run import Reply
from jiyi.errors import InputError
from jiyi.memory import Memory
from jiyi.printing import one_line, say
from jiyi.settings import Settings
from jiyi.tutorial.console import explain_escapes
from jiyi.tutorial.parts import Folder, store_of

# The demo erases these each time, so they must be nobody else's.
USER = "jiyi-demo-7f3a9c:user"
STRANGER = "jiyi-demo-7f3a9c:stranger"

_LINE = 110


@dataclass(frozen=True, slots=True)
class Story:
    conversation: tuple[str, ...]
    question: str
    headings: tuple[str, str, str]
    labels: dict[str, str]


STORIES = {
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
        ("一、同一个会话", "二、新会话，另一个人：不应知道名字", "三、新会话，同一个 user_id：应当记得名字"),
        {
            "model": "模型：{}",
            "user": "用户：{}",
            "assistant": "助手：{}",
            "recalled": "  回忆：{}",
            "rounds": "最近 {} 轮对话",
            "tool": "  工具：{}",
            "warning": "  警告：{}",
            "none": "无",
            "files": "记忆保存在 {}，可以打开其中的 chat_history.json 和 user_profile.json 查看。",
        },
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
        (
            "1. One session",
            "2. A new session, someone else: the name should be unknown",
            "3. A new session, the same user_id: the name should be remembered",
        ),
        {
            "model": "Model: {}",
            "user": "User: {}",
            "assistant": "Assistant: {}",
            "recalled": "  recalled: {}",
            "rounds": "the last {} round(s)",
            "tool": "  tool: {}",
            "warning": "  warning: {}",
            "none": "none",
            "files": "The memory is in {}. Open chat_history.json and user_profile.json there to see it.",
        },
    ),
}


def play(lang: str, folder: Folder, model: BaseChatModel, tools: Sequence[BaseTool], settings: Settings) -> None:
    if lang not in STORIES:
        raise InputError(f"The demo's language must be {' or '.join(STORIES)}, not {lang!r:.40}.")
    story, store = STORIES[lang], store_of(folder, settings)
    scenes = [
        (USER, "first", story.conversation),
        (None, STRANGER, [story.question]),
        (USER, "later", [story.question]),
    ]
    with _open_memory(store, settings) as memory:
        memory.user(USER).forget(everything=True)
        memory.guest(STRANGER).forget(everything=True)
        agent = Agent(memory, model=model, tools=tools)
        explain_escapes(story.question)
        say(story.labels["model"].format(name_of(model)))
        for heading, (user, session, lines) in zip(story.headings, scenes, strict=True):
            say(f"\n=== {heading} ===")
            speaker = memory.user(user) if user else memory.guest(session)
            for line in lines:
                say("\n" + story.labels["user"].format(line))
                given = speaker.context(line, session)
                reply = agent.ask(line, user, session)
                memory.flush()  # Else it would be chance whether the next turn has the summary.
                rounds = len({message.round for message in given.window})
                _show_turn(reply, [f"{note.label}: {note.text}" for note in given.notes], rounds, story.labels)
    if "://" not in store:  # A database has no files to open, and its URL may hold a password.
        say("\n" + story.labels["files"].format(Path(store)))


def _open_memory(store: str, settings: Settings) -> Memory:
    settings = settings.model_copy(update={"reranker": None})  # The demo downloads nothing.
    return Memory(store, settings=settings, json_files=True, embeddings="none")


def _show_turn(reply: Reply, standing: list[str], rounds: int, labels: dict[str, str]) -> None:
    recalled = dict.fromkeys([*standing, *(hit.text for hit in reply.recalled)])
    parts = [*map(_short, recalled), *([labels["rounds"].format(rounds)] if rounds else [])]
    say(labels["recalled"].format(" | ".join(parts) or labels["none"]))
    calls = [
        f"{call.name}({json.dumps(call.args, ensure_ascii=False)}) -> {_short(call.result or '')}"
        for call in reply.tool_calls
    ]
    for call in calls or [labels["none"]]:
        say(labels["tool"].format(call))
    for warning in reply.warnings:
        say(labels["warning"].format(warning))
    say(labels["assistant"].format(reply.text))


def _short(text: str) -> str:
    return one_line(text, _LINE)
