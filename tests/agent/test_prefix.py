"""The start of a prompt stays the same: always within a turn, and mostly from one turn to the next."""

import json
import statistics

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from benchmarks.prompt_cache import WAYS, shares
from jiyi import Agent, Memory, MemoryMiddleware, Settings
from tests.loopback.claude import Claude
from tests.talk import say

CONFIG = {"configurable": {"user_id": "u", "thread_id": "s"}}
RECORD = ("record_to_memory", {"content": "Keeps bees"})
BEES = "Well, there are bees that I keep."


def dump(part: int) -> str:
    """Dump a part of the log."""
    return f"line of part {part}\n" * 2000


@pytest.fixture
def claude():
    with Claude() as server:
        server.model = ChatAnthropic(model="claude-test", base_url=server.url, api_key="key", max_retries=0)
        yield server


def thoughts(claude):
    return json.dumps(claude.requests[-1].body["messages"]).count("Hm.")


def windows(memory):
    return [trace.details["context"]["rounds"] for trace in memory.users()[0].traces(limit=30)][::-1]


@pytest.mark.parametrize("way", WAYS)
def test_over_thirty_rounds_most_of_each_prompt_is_the_last_ones_and_no_window_is_under_eight_rounds(memory, way):
    assert statistics.mean(shares(memory, way, words=200)) >= 0.7
    assert windows(memory) == [*range(12), *[*range(8, 14)] * 3]


def test_rounds_too_long_for_the_budget_also_leave_together(memory):
    assert statistics.median(shares(memory, "Agent", words=500)) >= 0.8
    assert min(windows(memory)[4:]) == 4


@pytest.mark.parametrize(("most", "least"), [(3, 3), (8, 8), (10, 8), (16, 10)])
def test_a_limit_that_is_set_is_kept_to(tmp_path, most, least):
    with Memory(tmp_path, settings=Settings(rounds=most, embeddings="none")) as memory:
        shares(memory, "user.turn", words=5)
        assert max(windows(memory)) <= most and min(windows(memory)[most:]) == least


@pytest.mark.parametrize("window", [True, False, None])
def test_claude_gets_its_thinking_back_through_long_results_and_a_new_fact(claude, memory, window):
    user = memory.user("u")
    say(user, "The bees live behind the shed.", session="before")
    say(user, *(f"Part {n}. " + "word " * 1200 for n in range(2)), answer="ok")
    if window is None:
        agent = Agent(memory, model=claude.model, tools=[dump])
        ask = lambda text: agent.ask(text, "u", "s")  # noqa: E731
    else:
        layers = [MemoryMiddleware(memory, window=window)]
        graph = create_agent(claude.model, [dump], middleware=layers, checkpointer=InMemorySaver())
        ask = lambda text: graph.invoke({"messages": text}, CONFIG)  # noqa: E731
    claude.script += [RECORD, *(("dump", {"part": part}) for part in range(3))]
    ask(BEES)
    assert thoughts(claude) == 4 and [fact.text for fact in user.facts()] == ["Keeps bees"]
    ask("Thanks.")
    assert claude.refused == 0


@pytest.mark.parametrize("is_same_process", [True, False])
def test_a_paused_run_goes_on_with_claude_after_the_memory_has_changed(claude, memory, tmp_path, is_same_process):
    def run(remembering, step):
        layers = [MemoryMiddleware(remembering), HumanInTheLoopMiddleware({"dump": True})]
        return create_agent(claude.model, [dump], middleware=layers, checkpointer=saver).invoke(step, CONFIG)

    saver = InMemorySaver()
    claude.script += [("dump", {"part": 1}), RECORD, "Done."]
    run(memory, {"messages": BEES})
    memory.user("u").remember("I live in Leeds.")
    with Memory(tmp_path / "store") as other:
        state = run(memory if is_same_process else other, Command(resume={"decisions": [{"type": "approve"}]}))
    assert state["messages"][-1].text == "Done."
    assert (claude.refused, thoughts(claude)) == ((0, 2) if is_same_process else (1, 1))


def test_claude_keeps_a_document_block_into_the_next_turn_and_its_thinking_beside_memorys_question(claude, memory):
    graph = create_agent(claude.model, [], middleware=[MemoryMiddleware(memory)], checkpointer=InMemorySaver())
    document = {"type": "text-plain", "text": "Notice is 90 days.", "mime_type": "text/plain"}
    graph.invoke({"messages": [HumanMessage([document, {"type": "text", "text": "I live in Leeds."}])]}, CONFIG)
    claude.script += [("forget_from_memory", {"subject": "I live in Leeds"}), "Sure."]
    answer = graph.invoke({"messages": "Delete my address."}, CONFIG)["messages"][-1]
    assert all("Notice is 90 days." in json.dumps(request.body) for request in claude.requests)
    assert answer.content[0]["type"] == "thinking" and answer.text.startswith("Sure.\n\n") and "Leeds" in answer.text
