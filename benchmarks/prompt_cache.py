"""How much of each prompt a provider could take from its cache:  python -m benchmarks.prompt_cache

That is the share of a request, tools first, with which the last turn's request also began.
"""

import json
import statistics
import tempfile
from collections.abc import Callable, Sequence
from itertools import pairwise
from os.path import commonprefix
from typing import Any, Self

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from jiyi import Agent, Memory, MemoryMiddleware

ROUNDS = 30
ANSWER_WORDS = (20, 200, 500)

_TOPICS = ("tides", "sourdough", "chess openings", "mortgages", "volcanoes", "jazz", "knots")


class Recorder(BaseChatModel):
    """Answers at a fixed length, and keeps each turn's request. Every summary that it writes is a new one."""

    words: int
    requests: list[str]
    tools: str = ""

    @property
    def _llm_type(self) -> str:
        return "recorder"

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> Self:
        return self.model_copy(update={"tools": json.dumps([convert_to_openai_tool(tool) for tool in tools])})

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        count = len(self.requests)
        if not messages[-1].text.startswith("{"):  # Background work is asked for in JSON.
            self.requests.append(self.tools + json.dumps(convert_to_openai_messages(messages)))
            text = f"Answer {count} is about {_TOPICS[count % len(_TOPICS)]}. " + "More is said. " * (self.words // 3)
        else:
            text = json.dumps({"summary": f"{count} questions so far. " + "They were answered. " * 30, "facts": []})
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])


def by_agent(memory: Memory, model: Recorder) -> Callable[[str], object]:
    return Agent(memory, model=model).ask


def by_middleware(memory: Memory, model: Recorder) -> Callable[[str], object]:
    graph: Any = create_agent(model, [], middleware=[MemoryMiddleware(memory)])
    return lambda text: graph.invoke({"messages": text}, {"configurable": {"user_id": "ada"}})


def by_turn(memory: Memory, model: Recorder) -> Callable[[str], object]:
    def ask(text: str) -> None:
        with memory.user("ada").turn(text) as turn:
            turn.finish(model.invoke(turn.messages()))

    return ask


WAYS = {"Agent": by_agent, "MemoryMiddleware": by_middleware, "user.turn": by_turn}


def shares(memory: Memory, way: str, words: int) -> list[float]:
    """One for each round but the first. The topics come round again, so later turns recall earlier ones."""
    model = Recorder(words=words, requests=[])
    ask = WAYS[way](memory, model)
    for number in range(ROUNDS):
        ask(f"Tell me about {_TOPICS[number % len(_TOPICS)]}, part {number}.")
        memory.flush()
    return [len(commonprefix(pair)) / len(pair[1]) for pair in pairwise(model.requests)]  # noqa: RUF071


def main() -> None:
    print(f"{'Words in an answer':20}", *(f"{words:5}" for words in ANSWER_WORDS))
    for way in WAYS:
        means = []
        for words in ANSWER_WORDS:
            with tempfile.TemporaryDirectory() as folder, Memory(folder, embeddings="none") as memory:
                means.append(statistics.mean(shares(memory, way, words)))
        print(f"{way:20}", *(f"{mean:5.0%}" for mean in means))


if __name__ == "__main__":
    main()
