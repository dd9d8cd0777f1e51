import asyncio

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_model_call
from langchain_core.messages import HumanMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from jiyi import Memory, MemoryMiddleware
from tests.loopback.model import call, refusal

CONFIG = {"configurable": {"user_id": "u", "thread_id": "s"}}


def ring(number: str) -> str:
    """Ring a number."""
    return f"rang {number}"


@pytest.fixture
def own(model, agent, memory):
    def build(*others, remembering=memory, **options):
        return create_agent(agent.model, [ring], middleware=[MemoryMiddleware(remembering), *others], **options)

    return build


def texts(memory):
    return [message.text for message in memory.user("u").messages("s")]


@pytest.mark.parametrize("checkpointer", [None, InMemorySaver])
@pytest.mark.parametrize("run", ["invoke", "ainvoke"])
def test_an_own_agent_gets_the_window_the_profile_and_the_summary(model, memory, own, checkpointer, run):
    graph = own(checkpointer=checkpointer and checkpointer(), system_prompt="You are Pebble.")
    model.script += ["Hello.", call("ring", number="12"), "Rung."]
    for text in ["My name is Ada.", "ring 12", *(f"line {n}" for n in range(9))]:
        result = getattr(graph, run)({"messages": [{"role": "user", "content": text}]}, CONFIG)
        result = asyncio.run(result) if run == "ainvoke" else result
        memory.flush()
    system, *rest = model.turns[-1]["messages"]
    assert system["content"].startswith("You are Pebble.")
    assert '{"name": "Ada"}' in system["content"] and "A summary." in system["content"]
    assert len(rest) == 23
    assert texts(memory)[:6] == ["My name is Ada.", "Hello.", "ring 12", "", "rang 12", "Rung."]
    assert len(texts(memory)) == 24
    assert result["messages"][-2].content == "line 8"


def test_a_resent_history_is_stored_once(model, memory, own):
    graph, history = own(), [("user", "I live in Leeds."), ("assistant", "Noted.")]
    for text in ("yes", "yes", "no"):
        history = graph.invoke({"messages": [*history, ("user", text)]}, CONFIG)["messages"]
    assert texts(memory) == ["I live in Leeds.", "Noted.", "yes", "OK.", "yes", "OK.", "no", "OK."]
    assert model.prompt().count("Noted.") == 1


def test_a_checkpointer_cannot_bring_back_a_forgotten_session(model, memory, own):
    graph = own(checkpointer=InMemorySaver())
    graph.invoke({"messages": [("user", "I live in Leeds.")]}, CONFIG)
    memory.user("u").forget(session="s")
    graph.invoke({"messages": [("user", "hello")]}, CONFIG)
    assert texts(memory) == ["hello", "OK."] and "Leeds" not in model.prompt()


def test_system_messages_among_the_input_join_the_leading_one_and_are_not_saved(model, memory, own):
    own(system_prompt="One.").invoke({"messages": [SystemMessage("Two."), HumanMessage("hi")]}, CONFIG)
    assert model.turns[0]["messages"][0]["content"].startswith("One.\n\nTwo.")
    assert texts(memory) == ["hi", "OK."]


@pytest.mark.parametrize("words", [[{"type": "text", "text": "my cat"}], []])
def test_a_picture_reaches_the_model_and_not_the_store(model, memory, own, words):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo"}}
    own().invoke({"messages": [HumanMessage([*words, picture])]}, CONFIG)
    assert model.turns[0]["messages"][-1]["content"][-1] == picture
    assert texts(memory) == ["my cat" if words else "", "OK."]


def test_a_run_that_is_paused_and_resumed_by_a_new_agent_is_stored_once(model, memory, own):
    saver = InMemorySaver()
    model.script += [call("ring", number="12"), "Rung."]
    for step in ({"messages": [("user", "ring 12")]}, Command(resume={"decisions": [{"type": "approve"}]})):
        own(HumanInTheLoopMiddleware({"ring": True}), checkpointer=saver).invoke(step, CONFIG)
    assert texts(memory) == ["ring 12", "", "rang 12", "Rung."]


def test_the_models_own_error_passes_through_and_the_question_is_kept_once(model, memory, own):
    graph = own(checkpointer=InMemorySaver())
    model.script.append(refusal(400, "No."))
    with pytest.raises(Exception, match=r"No\."):
        graph.invoke({"messages": [("user", "hi")]}, CONFIG)
    graph.invoke({"messages": [("user", "hi")]}, CONFIG)
    assert texts(memory) == ["hi", "OK."]


def test_a_thread_with_no_user_is_its_own_user_and_a_run_with_neither_has_no_memory(model, memory, own):
    own().invoke({"messages": [("user", "My name is Ada.")]}, {"configurable": {"thread_id": 7}})
    assert (memory.guest("7").profile(), memory.user("7").profile()) == ({"name": "Ada"}, {})
    graph = own()
    for text, config in [("I live in Leeds.", {}), ("Where do I live?", {"configurable": {"user_id": ""}})]:
        graph.invoke({"messages": text}, config)
        assert model.turns[-1]["messages"] == [{"role": "user", "content": text}]
    assert len(memory.recent()) == 1


def test_with_the_store_unreachable_the_callers_history_is_used_and_a_warning_logged(model, own, tmp_path, caplog):
    (tmp_path / "file").write_text("")
    history = [("user", "I live in Leeds."), ("assistant", "Noted."), ("user", "Where?")]
    result = own(remembering=Memory(tmp_path / "file")).invoke({"messages": history}, CONFIG)
    assert result["messages"][-1].content == "OK."
    assert "Leeds" in model.prompt() and "Nothing was saved" in caplog.text


@pytest.mark.parametrize("is_said_for_real", [False, True])
def test_each_message_after_the_same_fixed_round_is_a_new_turn(model, memory, own, is_said_for_real):
    graph, example = own(), [("user", "Hi there."), ("assistant", "OK.")]
    if is_said_for_real:
        graph.invoke({"messages": example[:1]}, CONFIG)
    lines = ["I live in Leeds.", "I live in York.", "I live in Leeds.", "Where?"]
    for line in lines:
        graph.invoke({"messages": [*example, ("user", line)]}, CONFIG)
    assert texts(memory)[2::2] == lines and memory.user("u").profile() == {"city": "Leeds"}
    assert len(model.turns[-1]["messages"]) == 10


def test_an_incognito_turn_sees_its_own_earlier_rounds_and_none_that_were_forgotten(model, memory, own):
    graph, unseen = own(checkpointer=InMemorySaver()), {"configurable": CONFIG["configurable"] | {"incognito": True}}
    for text in ("I live in Leeds.", "Forget everything about me.", "yes"):
        graph.invoke({"messages": [("user", text)]}, CONFIG)
    for text in ("I have a rash.", "What now?"):
        graph.invoke({"messages": [("user", text)]}, unseen)
    assert "rash" in model.prompt() and "Leeds" not in model.prompt()


def test_a_history_is_stored_as_outer_middleware_has_redacted_it(model, agent, memory):
    @wrap_model_call
    def redacting(request, handler):
        return handler(request.override(messages=[HumanMessage("[name] wrote."), *request.messages[1:]]))

    graph = create_agent(agent.model, [], middleware=[redacting, MemoryMiddleware(memory)])
    graph.invoke({"messages": [("user", "Quillon wrote."), ("assistant", "OK."), ("user", "Who?")]}, CONFIG)
    assert texts(memory)[0] == "[name] wrote." and "Quillon" not in model.prompt()


def test_a_long_history_that_the_host_already_had_is_stored_whole(model, memory, own):
    history = [(role, f"{role} {number}") for number in range(250) for role in ("user", "assistant")]
    own().invoke({"messages": [*history, ("user", "Hello")]}, CONFIG)
    assert texts(memory) == [*(text for _, text in history), "Hello", "OK."]
