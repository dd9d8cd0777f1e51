"""What the commands say, in each language."""

import locale
import os
from collections.abc import Mapping
from typing import TypeVar

from jiyi.cli.terminal import can_show
from jiyi.text import Language

T = TypeVar("T")

LABELS: dict[Language, dict[str, str]] = {
    "en": {
        "welcome": "User {user}, session {session}. Ctrl-C stops an answer; exit or Ctrl-D leaves. Try /help.",
        "prompt": "You> ",
        "tool": "Tool: {call}",
        "stopped": "Stopped.",
        "no_store": "There is no memory at {store} yet.",
        "no_turn": "No turn was found.",
        "user_turn": "{at}  user {user}, session {session}",
        "guest_turn": "{at}  guest session {session}",
        "question": "Question",
        "recalled": "Recalled",
        "planned": "Planned",
        "executed": "Executed",
        "answer": "Answer",
        "error": "Error",
        "total": "Total",
        "nothing": "nothing",
        "context": "in the prompt: rounds {rounds}, facts {facts}, summary {summary} (~{tokens:,} tokens, {time})",
        "yes": "yes",
        "no": "no",
        "hit": "[{source}, {score}] {text}",
        "from_user": "user",
        "from_assistant": "assistant",
        "from_tool": "tool",
        "from_fact": "fact",
        "chose_tools": "call {calls}",
        "chose_answer": "answer",
        "no_result": "no result",
        "tokens": "tokens {tokens_in:,} in, {tokens_out:,} out",
        "estimated_tokens": "tokens ~{tokens_in:,} in, ~{tokens_out:,} out, estimated",
    },
    "zh": {
        "welcome": "用户 {user}，会话 {session}。/help 查看命令；按 Ctrl-C 中止回答；输入 exit 或按 Ctrl-D 退出。",
        "prompt": "你> ",
        "tool": "工具：{call}",
        "stopped": "已中止。",
        "no_store": "{store} 中还没有记忆。",
        "no_turn": "没有找到对话记录。",
        "user_turn": "{at}  用户 {user}，会话 {session}",
        "guest_turn": "{at}  访客会话 {session}",
        "question": "提问",
        "recalled": "回忆",
        "planned": "规划",
        "executed": "执行",
        "answer": "回答",
        "error": "错误",
        "total": "合计",
        "nothing": "无",
        "context": "提示词含 {rounds} 轮对话、{facts} 条事实，{summary}摘要（约 {tokens:,} token，{time}）",
        "yes": "有",
        "no": "无",
        "hit": "[{source}，{score}] {text}",
        "from_user": "用户",
        "from_assistant": "助手",
        "from_tool": "工具",
        "from_fact": "事实",
        "chose_tools": "调用 {calls}",
        "chose_answer": "作答",
        "no_result": "没有结果",
        "tokens": "输入 {tokens_in:,} token，输出 {tokens_out:,} token",
        "estimated_tokens": "输入 ~{tokens_in:,} token，输出 ~{tokens_out:,} token，估算",
    },
}

LEAVING = frozenset({"exit", "quit", "q", "退出"})


def labels(language: Language | None = None) -> dict[str, str]:
    """In that language, or else the locale's; in English on a console that cannot show them."""
    table = LABELS[language or _locale_language()]
    return table if can_show(table["welcome"]) else LABELS["en"]


def spoken() -> Language:
    """The language in which all commands speak."""
    return "zh" if labels() is LABELS["zh"] else "en"


def in_locale(tables: Mapping[Language, T]) -> T:
    """A command's own table, in that language."""
    return tables[spoken()]


def _locale_language() -> Language:
    named = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    # Windows sets none of those, and calls its locale "Chinese (Simplified)_China".
    name = next(filter(None, named), None) or locale.setlocale(locale.LC_CTYPE)
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"
