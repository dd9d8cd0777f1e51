"""MemoryMiddleware in an agent that has a `response_format`."""

import json

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from jiyi import MemoryMiddleware
from tests.loopback.model import Say, call
from tests.talk import files_holding

CONFIG = {"configurable": {"user_id": "u", "thread_id": "s"}}


class Ticket(BaseModel):
    answer: str


def ship(item: str) -> str:
    """Ship an item."""
    return "shipped"


class Desk:
    """Its model says what it is told to pass on, or else `answer`."""

    def __init__(self, model, agent, strategy, window):
        self.answer, self.obeys, self.by_tool = "Noted.", True, strategy is ToolStrategy
        layers, saver = [MemoryMiddleware(agent.memory, window=window)], InMemorySaver()
        self.graph = create_agent(
            agent.model, [ship], response_format=strategy(Ticket), middleware=layers, checkpointer=saver
        )
        model.default = self.reply

    def reply(self, body):
        told = body["messages"][-1]["content"].partition("of your answer:]\n")[2]
        answer = (self.obeys and told) or self.answer
        return call("Ticket", answer=answer) if self.by_tool else json.dumps({"answer": answer})

    def ask(self, text):
        self.state = self.graph.invoke({"messages": text}, CONFIG)
        return self.state["structured_response"].answer


@pytest.fixture(params=[(ToolStrategy, True), (ProviderStrategy, True), (ToolStrategy, False)])
def desk(lenient, agent, request):
    return Desk(lenient, agent, *request.param)


@pytest.fixture
def user(model, memory):
    return memory.user("u")


def test_a_structured_answer_is_stored_as_words_and_found(model, desk, user):
    desk.answer = "运单 ZX991"
    model.script.append(call("ship", item="kettle"))
    assert desk.ask("Send me a kettle.") == "运单 ZX991"
    assert [message.role for message in user.messages("s")] == ["user", "assistant", "tool", "assistant"]
    assert json.loads(user.search("ZX991")[0].text) == {"answer": "运单 ZX991"}
    traced = [made for step in user.traces()[0].details["steps"] for made in step["calls"]]
    assert [(made["name"], made["result"]) for made in traced] == [("ship", "shipped")]


def test_a_call_beside_the_structured_answer_keeps_its_result(lenient, agent, user):
    lenient.script.append(Say(None, [("ship", {"item": "kettle"}), ("Ticket", {"answer": "Sent."})]))
    Desk(lenient, agent, ToolStrategy, True).ask("Send it.")
    assert [message.text for message in user.messages("s")] == ["Send it.", "", "shipped", '{"answer": "Sent."}']


def test_a_request_to_forget_gets_a_structured_answer_and_leaves_no_copy(model, desk, user, memory, tmp_path, caplog):
    desk.ask("I live in Leeds.")
    assert "Leeds" in desk.ask("Forget where I live.")
    assert [tool["function"]["name"] for tool in model.turns[-1].get("tools", ())] == ["Ticket"] * desk.by_tool
    memory.flush()
    assert user.profile() == {} and files_holding(tmp_path, "Leeds") == [] and "leaves out" not in caplog.text


@pytest.mark.parametrize("obeys", [True, False])
@pytest.mark.parametrize("by_model", [True, False])
def test_a_yes_erases_only_if_the_structured_answer_has_asked(model, desk, user, caplog, obeys, by_model):
    desk.ask("I live in Leeds.")
    desk.obeys = obeys
    model.script += [call("forget_from_memory", subject="I live in Leeds")] * by_model
    desk.ask("Delete my address." if by_model else "Forget everything about me.")
    if not desk.by_tool:
        assert json.loads(desk.state["messages"][-1].text)
    assert ("leaves out" in caplog.text) != obeys
    desk.ask("yes")
    assert user.profile() == ({} if obeys else {"city": "Leeds"})
