"""A chat agent with tools and memory. Run this file for a demo, or import from it:

    from agent_with_memory import ask_agent

    ask_agent("monday", "我叫小明，我住在郑州。", user_id="ming")
    ask_agent("tuesday", "今天需要带伞吗？", user_id="ming")

docs/tutorial.md gives each function's contract.
"""

import argparse
import logging
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableLambda

from jiyi.agent.agent import speaker
from jiyi.agent.models import configured_model
from jiyi.env_file import load_env_file
from jiyi.memory import UserMemory
from jiyi.memory.checks import checked_id
from jiyi.settings import Settings
from jiyi.tools import builtin_tools
from jiyi.tutorial import demo as _demo
from jiyi.tutorial import history as _history
from jiyi.tutorial.console import one_line_errors
from jiyi.tutorial.messages import History, build_history_messages, serialize_history, summarized, trim_history
from jiyi.tutorial.parts import Parts, first_folder
from jiyi.tutorial.profiles import completed, update_user_profile_from_conversation

__all__ = [
    "CHAT_HISTORY_FILE",
    "MEMORY_DIR",
    "MODEL_NAME",
    "USER_PROFILE_FILE",
    "agent_executor",
    "ask_agent",
    "build_history_messages",
    "convert_currency",
    "ensure_memory_dir",
    "get_current_time",
    "get_weather",
    "llm",
    "load_chat_history",
    "load_user_profile",
    "run_demo",
    "save_chat_history",
    "save_user_profile",
    "serialize_history",
    "summarize_early_history",
    "tools",
    "trim_history",
    "update_user_profile_from_conversation",
]

# 1. The settings, the model and the tools. Reassign MEMORY_DIR, llm or tools, and the next call follows.

with one_line_errors(__name__):
    load_env_file()
    _settings = Settings.from_env()
    llm = configured_model(_settings)
    MEMORY_DIR = first_folder(_settings)

MODEL_NAME = _settings.model_name
CHAT_HISTORY_FILE = MEMORY_DIR / "chat_history.json"
USER_PROFILE_FILE = MEMORY_DIR / "user_profile.json"

tools = builtin_tools(_settings)
get_weather, get_current_time, convert_currency = tools[:3]

_parts = Parts(_settings)
_last_user: ContextVar[tuple[str | None, str | None]] = ContextVar("last_user", default=(None, None))


# 2. One turn: save what was said, recall, let the model use its tools, and save the answer.


def ask_agent(session_id: str, user_input: str, *, user_id: str | None = None) -> str:
    """Sessions with the same `user_id` share long-term memory. Without one, a session is its own user."""
    agent = _parts.agent(MEMORY_DIR, llm, tools)
    _last_user.set((user_id, checked_id(session_id, "session")))
    reply = agent.ask(user_input, user=user_id, session=session_id)
    for warning in reply.warnings:
        logging.getLogger("jiyi").warning("%s", warning)
    return reply.text


# 3. Short-term memory: the last rounds of a session, and a summary of the earlier ones.


def load_chat_history(session_id: str, *, user_id: str | None = None) -> list[dict[str, str]]:
    """The last 8 rounds, as `[{"role": "human" or "ai", "content": ...}]`."""
    return _history.load(_user(session_id, user_id), session_id)


def save_chat_history(session_id: str, history: History, *, user_id: str | None = None) -> None:
    """Add what is new in `history` to the session's archive. `[]` forgets the session."""
    _history.save(_user(session_id, user_id), session_id, history)


def summarize_early_history(messages: History, keep_last: int = 4) -> list[AnyMessage]:
    """A summary, then the last messages. A short history, or a model that fails, leaves the messages as they are."""
    return summarized(messages, keep_last, llm)


# 4. Long-term memory: a profile for each user.


def load_user_profile(*, session_id: str | None = None, user_id: str | None = None) -> dict[str, Any]:
    """`{"name", "city", "preferences"}`; by default of whoever last called `ask_agent` in this thread or task."""
    return completed(_user(session_id, user_id).profile())


def save_user_profile(profile: Mapping[str, Any], *, session_id: str | None = None, user_id: str | None = None) -> None:
    _user(session_id, user_id).set_profile(profile)


def ensure_memory_dir() -> None:
    _parts.make_folder(MEMORY_DIR)


def _user(session_id: str | None, user_id: str | None) -> UserMemory:
    if session_id is None and user_id is None:
        user_id, session_id = _last_user.get()
    return speaker(_parts.memory(MEMORY_DIR), user_id, session_id)


# 5. The agent without memory, for code that keeps its own: invoke({"input", "chat_history"}) -> {"output"}.


def _execute(inputs: dict[str, Any]) -> dict[str, Any]:
    return _parts.executor(llm, tools).run(inputs)


agent_executor = RunnableLambda(_execute, name="agent_executor")


# 6. The demo.


def run_demo(lang: str = "zh") -> None:
    """Play a conversation, then ask for the name as a stranger, and as the same user in a new session."""
    _demo.play(lang, MEMORY_DIR, llm, tools, _settings)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Watch the agent use its tools and its memory.")
    parser.add_argument("--lang", choices=list(_demo.STORIES), default="zh", help="the conversation's language")
    with one_line_errors(__name__):
        run_demo(parser.parse_args().lang)
