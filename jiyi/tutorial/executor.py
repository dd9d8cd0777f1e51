"""The contract of LangChain's former `AgentExecutor`, served by `create_agent`."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import BaseTool

from jiyi.agent import prompt
from jiyi.agent.messages import spoken_text
from jiyi.agent.models import ModelGuard
from jiyi.agent.tool_loop import ToolLoop
from jiyi.errors import InputError
from jiyi.memory.checks import checked_text
from jiyi.text.prompts import prompt as wording
from jiyi.tutorial.messages import build_history_messages


class Executor:
    """An agent with no memory: it knows only the history that each call brings."""

    def __init__(self, model: BaseChatModel, tools: Sequence[BaseTool]) -> None:
        self._graph = create_agent(model, list(tools), middleware=[ToolLoop(), ModelGuard(model)])

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(inputs, Mapping) or "input" not in inputs:
            raise InputError("agent_executor takes a dict such as {'input': 'Hello', 'chat_history': []}.")
        question = HumanMessage(checked_text(inputs["input"], "The input"))
        history = build_history_messages(inputs.get("chat_history") or [])
        system = SystemMessage(prompt.instructions_of([SystemMessage(wording("assistant")), *history]))
        # LangGraph merges messages that share an id, and gives an id to each that has none: it gets copies.
        shaped = [message.model_copy(update={"id": None}) for message in prompt.alternating([*history, question])]
        state: Any = {"messages": [system, *shaped]}
        return {**inputs, "output": spoken_text(self._graph.invoke(state)["messages"][-1])}
