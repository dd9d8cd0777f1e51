"""The contract of LangChain's former `AgentExecutor`, served by `create_agent`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage
from langchain_core.tools import BaseTool

from jiyi.agent import prompt
from jiyi.agent.messages import from_archive, spoken_text, to_archive
from jiyi.agent.models import ModelGuard
from jiyi.agent.tool_loop import ToolLoop
from jiyi.errors import InputError
from jiyi.memory.checks import checked_text
from jiyi.memory.prompt import alternating
from jiyi.text.catalogue import Phrase
from jiyi.tutorial.messages import build_history_messages


class Executor:
    """An agent with no memory: it knows only the history that each call brings."""

    def __init__(self, model: BaseChatModel, tools: Sequence[BaseTool], system_prompt: str) -> None:
        self._instructions = SystemMessage(system_prompt)
        self._graph = create_agent(model, list(tools), middleware=[ToolLoop(), ModelGuard(model)])

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(inputs, Mapping) or "input" not in inputs:
            raise InputError(Phrase("agent_executor takes a dict such as {{'input': 'Hello', 'chat_history': []}}."))
        question = HumanMessage(checked_text(inputs["input"], Phrase("The input")))
        history = build_history_messages(inputs.get("chat_history") or [])
        system = SystemMessage(prompt.instructions_of([self._instructions, *history]))
        state: Any = {"messages": [system, *_shaped(history), question]}
        return {**inputs, "output": spoken_text(self._graph.invoke(state)["messages"][-1])}


def _shaped(history: Sequence[AnyMessage]) -> list[AnyMessage]:
    """In the order that providers accept. The user's own messages keep their pictures."""
    now = datetime.now(UTC)
    records = [replace(one, id=str(at)) for at, message in enumerate(history) for one in to_archive([message], now)]
    return [
        # LangGraph merges messages that share an id, and gives an id to each that has none: it gets copies.
        history[int(one.id)].model_copy(update={"id": None})
        if one.role == "user" and one.id and history[int(one.id)].content
        else from_archive(one)
        for one in alternating(records)
    ]
