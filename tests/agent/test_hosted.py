"""MemoryMiddleware where the words in the user's role are not all the user's."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware, after_model, before_model
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import HumanMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from jiyi import MemoryMiddleware
from jiyi.agent import middleware
from jiyi.text.own_words import Words
from tests.loopback.model import call, refusal
from tests.talk import files_holding

CONFIG = {"configurable": {"user_id": "u", "thread_id": "s"}}
SUMMARY = "My name is Digest. I live in Oslo."

either_way = pytest.mark.parametrize("way", ["invoke", "ainvoke"])


def read(page: int) -> str:
    """Read a page."""
    return f"text of page {page}"


def send(way, graph, *messages, config=CONFIG):
    result = getattr(graph, way)({"messages": list(messages)}, config)
    return (asyncio.run(result) if way == "ainvoke" else result)["messages"]


def summarising(keep=2, summary=SUMMARY):
    writer = FakeListChatModel(responses=[summary])
    return SummarizationMiddleware(writer, trigger=("messages", keep + 2), keep=("messages", keep))


def reading(*pages):
    return [text for page in pages for text in ("", read(page))]


@pytest.fixture
def user(model, memory):
    return memory.user("u")


def texts(user):
    return [message.text for message in user.messages("s")]


@either_way
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("keep", [1, 2, 3])
def test_a_run_that_is_summarised_midway_is_stored_as_one_whole_turn(model, agent, user, way, order, keep):
    both = [summarising(keep), MemoryMiddleware(agent.memory)][::order]
    graph = create_agent(agent.model, [read], middleware=both, checkpointer=InMemorySaver())
    model.script += [*(call("read", page=page) for page in range(4)), "All read.", call("read", page=9), "That too."]
    send(way, graph, "Read the book.")
    assert "Read the book." in model.prompt() and SUMMARY in model.prompt() and read(0) not in model.prompt()
    for text in ("And the index.", "Thanks.", "Bye."):
        send(way, graph, text)
    first, second = ["Read the book.", *reading(0, 1, 2, 3), "All read."], ["And the index.", *reading(9), "That too."]
    assert texts(user) == [*first, *second, "Thanks.", "OK.", "Bye.", "OK."]
    assert user.facts() == []


def test_summarised_runs_of_one_user_at_one_time_do_not_mix(model, agent, user):
    def reply(body):
        page = int(next(m for m in body["messages"][::-1] if m["role"] == "user")["content"].partition("Book ")[2][0])
        made.append(page)
        return call("read", page=page) if made.count(page) <= 3 else f"Read {page}."

    async def both():
        config = {"configurable": {"user_id": "u"}}
        await asyncio.gather(*(graph.ainvoke({"messages": [f"Book {page}"]}, config) for page in (1, 2)))

    made, model.default = [], reply
    graph = create_agent(agent.model, [read], middleware=[summarising(), MemoryMiddleware(agent.memory)])
    asyncio.run(both())
    stored = [message.text for message in user.messages("default")]
    assert sorted([stored[:8], stored[8:]]) == [[f"Book {n}", *reading(n, n, n), f"Read {n}."] for n in (1, 2)]


def test_a_summary_does_not_show_the_model_what_has_been_forgotten(model, agent, user):
    both = [summarising(summary="They live in Leeds."), MemoryMiddleware(agent.memory)]
    graph = create_agent(agent.model, [read], middleware=both, checkpointer=InMemorySaver())
    send("invoke", graph, "I live in Leeds.")
    user.forget(about="Leeds")
    model.script += [call("read", page=page) for page in range(3)]
    send("invoke", graph, "Read the book.")
    assert not any("Leeds" in model.prompt(index) for index in range(1, 5))
    assert read(0) in model.prompt()


def test_a_summarised_run_that_a_new_agent_resumes_still_answers_its_question(model, agent, user):
    def sign() -> str:
        """Sign it."""
        return "signed"

    saver = InMemorySaver()
    model.script += [call("read", page=0), call("read", page=1), call("sign"), "Signed."]
    for step in ({"messages": ["Read and sign."]}, Command(resume={"decisions": [{"type": "approve"}]})):
        all_three = [summarising(), MemoryMiddleware(agent.memory), HumanInTheLoopMiddleware({"sign": True})]
        create_agent(agent.model, [read, sign], middleware=all_three, checkpointer=saver).invoke(step, CONFIG)
    assert texts(user) == ["Read and sign.", *reading(1), "", "signed", "Signed."]


@either_way
@pytest.mark.parametrize("task", ["My name is Planner. Find a snack.", "Forget where I live."])
def test_a_sub_agent_is_told_of_the_user_and_its_task_is_not_the_users_words(model, agent, user, way, task):
    user.add([{"role": "user", "content": "I live in Leeds."}], session="before")
    remembering = MemoryMiddleware(agent.memory)
    helper = create_agent(agent.model, [], middleware=[remembering])

    def delegate(task: str) -> str:
        """Hand a task on."""
        return helper.invoke({"messages": [task]})["messages"][-1].text

    model.script += [call("delegate", task=task), "Crisps.", "Have crisps."]
    send(way, create_agent(agent.model, [delegate], middleware=[remembering]), "Any snack ideas?")
    system, asked = model.turns[1]["messages"]
    assert "Leeds" in system["content"] and asked["content"] == task
    assert texts(user) == ["Any snack ideas?", "", "Crisps.", "Have crisps."]
    assert user.profile() == {"city": "Leeds"}


def test_an_agent_that_is_a_node_of_a_larger_graph_still_hears_the_user(agent, user):
    graph = StateGraph(MessagesState)
    graph.add_node("chat", create_agent(agent.model, [], middleware=[MemoryMiddleware(agent.memory)]))
    send("invoke", graph.add_edge(START, "chat").compile(), "I live in Leeds.")
    assert user.profile() == {"city": "Leeds"}


@either_way
def test_a_programs_own_call_is_passed_on_and_not_stored(model, agent, user, way, monkeypatch):
    monkeypatch.setattr(middleware, "split_words", lambda text: Words("", by_program=True))
    send(way, create_agent(agent.model, [], middleware=[MemoryMiddleware(agent.memory, mode="both")]), SUMMARY)
    assert model.turns[0]["messages"] == [{"role": "user", "content": SUMMARY}] and "tools" not in model.turns[0]
    assert user.sessions() == []


def test_speakers_are_stored_and_shown_even_if_they_say_the_same(model, agent, user):
    graph = create_agent(agent.model, [], middleware=[MemoryMiddleware(agent.memory)])
    history = send("invoke", graph, HumanMessage("Count me in.", name="ann"))
    assert model.prompt().endswith("ann: Count me in.")
    history = send("invoke", graph, *history, *(HumanMessage("Count me in.", name=name) for name in ("bo", "cy")))
    send("invoke", graph, *history, HumanMessage("Who is in?", name="ann"))
    assert [message.name for message in user.messages("s") if message.role == "user"] == ["ann", "bo", "cy", "ann"]
    assert all(model.prompt().count(f"{name}: Count me in.") == 1 for name in ("ann", "bo", "cy"))


def test_a_message_that_comes_again_without_its_envelope_is_stored_once(agent, user):
    graph, history = create_agent(agent.model, [], middleware=[MemoryMiddleware(agent.memory)]), []
    for minute, text in enumerate(("One", "Two", "Three")):
        send("invoke", graph, *history, f"{text}\n<system_reminder>It is 10:0{minute}.</system_reminder>")
        history += [("user", text), ("assistant", "OK.")]
    assert len(texts(user)) == 6


@either_way
def test_a_hosts_tool_does_not_run_with_a_mask_in_its_arguments(model, agent, user, way):
    def write(lines: list[str]) -> str:
        """Write a file."""
        written.append(lines)
        return "written"

    written = []
    model.script += [call("write", lines=["password=[masked password]"]), call("write", lines=["debug=1"])]
    graph = create_agent(agent.model, [write], middleware=[MemoryMiddleware(agent.memory)])
    refused = send(way, graph, "Save it: my password is hunter2xyz!")[2]
    assert written == [["debug=1"]]
    assert refused.status == "error" and "has not run" in model.prompt(1)


# What the graph itself writes into the state, in the user's role.


@before_model
def retrieving(state, runtime):
    return {"messages": [HumanMessage(SUMMARY)]}


@after_model(can_jump_to=["model"])
def criticising(state, runtime):
    return {"messages": [HumanMessage(SUMMARY)], "jump_to": "model"} if state["messages"][-1].text == "Draft." else None


@pytest.mark.parametrize(("way", "order"), [("invoke", 1), ("ainvoke", -1)])
@pytest.mark.parametrize("other", [retrieving, criticising])
def test_what_middleware_writes_into_the_state_is_shown_and_is_not_the_users(lenient, agent, user, other, way, order):
    saver, asked, drafts = InMemorySaver(), ["I live in Leeds.", "A poem, please."], ["Draft."] * (other is criticising)
    for text in asked:  # Each turn has a new middleware, as in another process.
        both = [other, MemoryMiddleware(agent.memory)][::order]
        lenient.script += drafts
        send(way, create_agent(agent.model, [], middleware=both, checkpointer=saver), text)
        assert lenient.prompt().endswith("\n".join([text, *drafts, SUMMARY]))
    assert texts(user) == [said for text in asked for said in (text, *drafts, "OK.")]
    assert user.profile() == {"city": "Leeds"}


def paused(agent, saver):
    both = [MemoryMiddleware(agent.memory), HumanInTheLoopMiddleware({"read": True})]
    return create_agent(agent.model, [read], middleware=both, checkpointer=saver)


APPROVE = Command(resume={"decisions": [{"type": "approve"}]})


def test_a_new_message_in_the_place_of_an_approval_is_the_users(lenient, agent, user):
    graph = paused(agent, InMemorySaver())
    lenient.script.append(call("read", page=1))
    for text in ("Read it.", "I live in Leeds."):
        send("invoke", graph, text)
    assert texts(user) == ["Read it.", "I live in Leeds.", "OK."]


# Forgetting while a run is paused.


def test_a_paused_run_is_no_longer_shown_what_has_been_forgotten_and_does_not_store_it(model, agent, user, tmp_path):
    user.add([{"role": "user", "content": "I live in Leeds."}], session="before")
    graph = paused(agent, InMemorySaver())
    model.script += [call("read", page=1), "It is about Leeds."]
    send("invoke", graph, "Read it.")
    user.forget(about="Leeds")
    graph.invoke(APPROVE, CONFIG)
    assert "Leeds" in model.prompt(0) and "Leeds" not in model.prompt(1)
    assert len(texts(user)) == 4 and files_holding(tmp_path, "Leeds") == []


@pytest.mark.parametrize("what", [{"about": "Leeds"}, {"session": "s"}, {"everything": True}])
def test_a_forgotten_question_is_not_stored_again_when_a_new_agent_resumes_it(model, agent, user, tmp_path, what):
    saver = InMemorySaver()
    model.script.append(call("read", page=1))
    send("invoke", paused(agent, saver), "I live in Leeds. Read it.")
    user.forget(**what)
    assert paused(agent, saver).invoke(APPROVE, CONFIG)["messages"][-1].text == "OK."
    assert files_holding(tmp_path, "Leeds") == []


# Several users in one thread.


def as_user(id):
    return {"configurable": {"user_id": id, "thread_id": "s"}}


def test_users_who_share_a_thread_are_shown_each_others_turns_and_store_only_their_own(model, agent, memory):
    saver = InMemorySaver()
    turns = [("ann", "I live in Leeds."), ("bob", "I live in York."), ("ann", "Lunch?"), ("bob", "Where?")]
    for id, text in turns:
        graph = create_agent(agent.model, [], middleware=[MemoryMiddleware(memory)], checkpointer=saver)
        send("invoke", graph, text, config=as_user(id))
    assert [one["content"] for one in model.turns[-1]["messages"][1:-1:2]] == [text for _, text in turns[:-1]]
    for id, city in (("ann", "Leeds"), ("bob", "York")):
        assert texts(memory.user(id))[::2] == [text for who, text in turns if who == id]
        assert memory.user(id).profile() == {"city": city}


def test_a_message_that_got_no_answer_is_not_stored_as_the_next_users(lenient, agent, memory):
    graph = create_agent(agent.model, [], middleware=[MemoryMiddleware(memory)], checkpointer=InMemorySaver())
    lenient.script.append(refusal(400, "No."))
    with pytest.raises(Exception, match="No"):
        send("invoke", graph, "I live in Leeds.", config=as_user("ann"))
    for text in ("Hello.", "Anyone?"):
        send("invoke", graph, text, config=as_user("bob"))
    assert texts(memory.user("bob"))[::2] == ["Hello.", "Anyone?"]


def test_a_thread_that_began_with_no_user_becomes_theirs_who_signs_in(agent, user):
    graph = create_agent(agent.model, [], middleware=[MemoryMiddleware(agent.memory)], checkpointer=InMemorySaver())
    send("invoke", graph, "I live in Leeds.", config=as_user(None))
    send("invoke", graph, "Here I am.")
    assert texts(user)[::2] == ["I live in Leeds.", "Here I am."]


@pytest.mark.parametrize("approver", ["boss", None])
def test_a_run_that_someone_else_resumes_is_not_stored_as_theirs(model, agent, memory, user, approver):
    graph = paused(agent, InMemorySaver())
    model.script.append(call("read", page=1))
    send("invoke", graph, "I live in Leeds. Read it.")
    assert graph.invoke(APPROVE, as_user(approver))["messages"][-1].text == "OK."
    assert texts(memory.user("boss")) == texts(memory.guest("s")) == []


# Runs in which the user says nothing.


@pytest.mark.parametrize("given", [[], [SystemMessage("Greet them.")], [HumanMessage("")]])
def test_a_run_with_no_words_of_the_users_is_answered_with_their_memory(lenient, agent, user, given):
    user.add([{"role": "user", "content": "My name is Ada."}], session="before")
    graph = create_agent(agent.model, [], middleware=[MemoryMiddleware(agent.memory)])
    assert send("invoke", graph, *given)[-1].text == "OK." and "Ada" in lenient.prompt()
    assert [one["role"] for one in lenient.turns[0]["messages"]].count("system") == 1
