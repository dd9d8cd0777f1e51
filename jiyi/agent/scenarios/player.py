"""Playing steps in this process."""

import json
import os
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage

from jiyi.agent.agent import Agent
from jiyi.agent.messages import spoken_text
from jiyi.agent.models import configured_model
from jiyi.agent.run import Reply
from jiyi.agent.scenarios.checks import failures_of
from jiyi.agent.scenarios.format import Step, packaged
from jiyi.errors import JiyiError
from jiyi.memory import Memory
from jiyi.memory.notes import read_memory_block, read_recalled_block
from jiyi.settings import Settings
from jiyi.text import language_of

Result = dict[str, Any]


def play(steps: Sequence[Step], folder: str, settings: Settings) -> list[Result]:
    """Open the store, play the steps up to the first that ends in an error, and close it."""
    recorder = _Recorder()
    results: list[Result] = []
    with _open_memory(folder, settings) as memory:
        agent = Agent(memory, model=configured_model(settings).model_copy(update={"callbacks": [recorder]}))
        for step in steps:
            try:
                for text in (*_filler(step), step.input):
                    memory.flush()  # The summary that is due is then there in every run, however fast the model is.
                    recorder.texts.clear()
                    reply = agent.ask(text, step.user_id, step.session_id)
            except JiyiError as error:
                return [*results, unanswered(step, str(error))]
            results.append(_result(step, reply, failures_of(step, reply, "\n".join(recorder.texts))))
    return results


def unanswered(step: Step, error: str) -> Result:
    return _result(step, Reply(""), [error]) | {"error": error}


def _open_memory(folder: str, settings: Settings) -> Memory:
    """With no model of its own, so that a check downloads nothing and comes out the same on every machine."""
    return Memory(folder, settings=settings.model_copy(update={"reranker": None}), embeddings="none")


def _filler(step: Step) -> list[str]:
    return list(islice(cycle(packaged("filler.json")[language_of(step.input)]), step.filler_rounds))


def _result(step: Step, reply: Reply, failures: list[str]) -> Result:
    return {
        "input": step.input,
        "output": reply.text,
        "status": "FAIL" if failures else "PASS",
        **step.model_dump(exclude={"input"}),
        "tool_calls": [{"name": call.name, "args": call.args} for call in reply.tool_calls],
        "warnings": reply.warnings,
        "failures": failures,
        "error": None,
        "process": os.getpid(),
    }


class _Recorder(BaseCallbackHandler):
    """Notes what the model is sent, at the model itself."""

    raise_error = True  # A prompt that went unrecorded would pass every check of what it must not hold.

    def __init__(self) -> None:
        self.texts: list[str] = []

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], **details: Any
    ) -> None:
        if "langgraph_node" not in (details.get("metadata") or {}):  # a summary being written, not the turn
            return
        for message in messages[0]:
            text = spoken_text(message)
            # Notes are quoted as JSON, in which a keyword with a quotation mark is spelt otherwise.
            notes = [*read_memory_block(text), *read_recalled_block(text)[0]]
            calls = [json.dumps(call["args"], ensure_ascii=False) for call in getattr(message, "tool_calls", ())]
            self.texts += [text, *(note.text for note in notes), *calls]
