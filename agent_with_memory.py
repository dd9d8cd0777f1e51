"""A chat agent with tools and memory. Run this file for a demo, or import from it:

    from agent_with_memory import ask_agent

    ask_agent("monday", "我叫小明，我住在郑州。", user_id="ming")
    ask_agent("tuesday", "今天需要带伞吗？", user_id="ming")

docs/tutorial.md gives each function's contract.
"""

import logging
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableLambda

from jiyi.agent.agent import memory_for
from jiyi.agent.models import configured_model
from jiyi.env_file import load_env_file
from jiyi.memory import UserMemory
from jiyi.printing import one_line_errors
from jiyi.settings import Settings
from jiyi.tools import builtin_tools
from jiyi.tutorial import demo as _demo
from jiyi.tutorial import history as _history
from jiyi.tutorial.messages import History, build_history_messages, serialize_history, summarized, trim_history
from jiyi.tutorial.parts import Parts, first_folder
from jiyi.tutorial.profiles import completed, update_user_profile_from_conversation
from jiyi.tutorial.steps import begin_turn, call_agent, read_memory

__all__ = [
    "CHAT_HISTORY_FILE",
    "MAX_ROUNDS",
    "MEMORY_DIR",
    "MODEL_NAME",
    "SYSTEM_PROMPT",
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

# The settings, the model and the tools. Edit them here, or reassign them at any time: the next call follows.

with one_line_errors(__name__, _demo.chosen_language):
    load_env_file()
    _settings = Settings.from_env()
    llm = configured_model(_settings)  # With no key, a small rule-based model stands in.
    MEMORY_DIR = first_folder(_settings)

MODEL_NAME = _settings.model_name
CHAT_HISTORY_FILE = MEMORY_DIR / "chat_history.json"
USER_PROFILE_FILE = MEMORY_DIR / "user_profile.json"

MAX_ROUNDS = _settings.rounds  # How many rounds the model sees word for word: 8, or JIYI_ROUNDS.

SYSTEM_PROMPT = (
    "You are a helpful assistant who remembers the people you talk to. Reply in the user's language, briefly.\n"
    "Use the tools for anything that they can look up or work out, and never invent their data. If a tool fails, say"
    " so, and tell the user how they could do it themselves."
)

get_weather, get_current_time, convert_currency, calculate = builtin_tools(_settings)
tools = [get_weather, get_current_time, convert_currency, calculate]  # Add your own: a function with a docstring.

_parts = Parts(_settings)  # It keeps the store open and the agent built, until you change what they are made from.
_last_user: ContextVar[tuple[str | None, str | None]] = ContextVar("last_user", default=(None, None))


# One turn.


def ask_agent(session_id: str, user_input: str, *, user_id: str | None = None, spaces: list[str] | None = None) -> str:
    """Sessions with the same `user_id` share long-term memory. Without one, a session is its own user."""
    agent = _parts.agent(MEMORY_DIR, llm, tools, SYSTEM_PROMPT)
    # The question is saved first, so a crash cannot lose it. "My name is Ming" updates the profile here too.
    turn = begin_turn(agent, user_id, session_id, user_input, spaces)
    _last_user.set((user_id, session_id))

    # 1. Read the history and the profile.
    history, profile = read_memory(turn, MAX_ROUNDS)

    # 2. Trim to the last rounds. Try summarize_early_history in its place.
    history = trim_history(history, MAX_ROUNDS)

    # 3. Call the agent with its tools. It is also shown what it recalls from older talk.
    answer = call_agent(agent, turn, history, profile)

    # 4. Write back, to the archive and the two JSON files. This does the saving: don't call save_chat_history too.
    reply = turn.finish(answer)

    for warning in reply.warnings:
        logging.getLogger("jiyi").warning("%s", warning)
    return reply.text


# Short-term memory: the last rounds of a session, and a summary of the earlier ones.


def load_chat_history(session_id: str, *, user_id: str | None = None) -> list[dict[str, str]]:
    """The last `MAX_ROUNDS` rounds, as `[{"role": "human" or "ai", "content": ...}]`."""
    return _history.load(_user(session_id, user_id), session_id, MAX_ROUNDS)


def save_chat_history(session_id: str, history: History, *, user_id: str | None = None) -> None:
    """Add what is new in `history` to the session's archive. `[]` forgets the session."""
    _history.save(_user(session_id, user_id), session_id, history, MAX_ROUNDS)


def summarize_early_history(messages: History, keep_last: int = 4) -> list[AnyMessage]:
    """A summary, then the last messages. A short history, or a model that fails, leaves the messages as they are."""
    return summarized(messages, keep_last, llm)


# Long-term memory: a profile for each user.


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
    return memory_for(_parts.memory(MEMORY_DIR), user_id, session_id)


# The agent without memory, for code that keeps its own: invoke({"input", "chat_history"}) -> {"output"}.


def _execute(inputs: dict[str, Any]) -> dict[str, Any]:
    return _parts.executor(llm, tools, SYSTEM_PROMPT).run(inputs)


agent_executor = RunnableLambda(_execute, name="agent_executor")


# The demo.


def run_demo(lang: str = "zh") -> None:
    """Play a conversation, then ask for the name as a stranger, and as the same user in a new session."""
    _demo.play(lang, ask_agent, _parts, MEMORY_DIR, llm)


if __name__ == "__main__":
    with one_line_errors(__name__, _demo.chosen_language):
        run_demo(_demo.chosen_language())
