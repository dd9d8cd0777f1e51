"""What a host puts into a prompt reaches the model, whatever memory adds."""

import asyncio
import json
from dataclasses import dataclass

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    SummarizationMiddleware,
    wrap_model_call,
)
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from jiyi import Agent, JiyiError, MemoryMiddleware
from jiyi.offline import OfflineModel
from jiyi.text.tokens import count_tokens
from tests.loopback.model import call, refusal
from tests.talk import files_holding, say

CONFIG = {"configurable": {"user_id": "u", "thread_id": "s"}}
CONTRACT = " ".join(f"Clause {n}: the tenant pays {n} pounds." for n in range(600))
POLICY = "POLICY: refunds within 30 days."
CACHED = {"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}

either_order = pytest.mark.parametrize("order", [1, -1])


def picture(data="AAAA"):
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}


def words(text):
    return {"type": "text", "text": text}


def fetch(title: str) -> str:
    """Fetch a text."""
    return CONTRACT


def changing(change):
    """Middleware that changes the request's messages."""
    return wrap_model_call(lambda request, handler: handler(request.override(messages=change(request.messages))))


@pytest.fixture
def user(model, memory):
    return memory.user("u")


@pytest.fixture
def host(model, agent, memory):
    """Builds a graph with a checkpointer, and returns a function that takes a turn."""

    def build(*outer, order=1, window=True, chat=agent.model, tools=(), **options):
        layers = [*outer, MemoryMiddleware(memory, window=window)][::order]
        graph = create_agent(chat, tools, middleware=layers, checkpointer=InMemorySaver(), **options)

        def ask(*messages, config=CONFIG, **more):
            given = messages[0] if isinstance(messages[0], Command) else {"messages": list(messages)}
            return graph.invoke(given, config, **more)["messages"]

        return ask

    return build


def texts(user):
    return [message.text for message in user.messages("s")]


def sent(model):
    return json.dumps(model.turns[-1]["messages"], ensure_ascii=False)


def limit_to(model, tokens, message="The prompt is too long."):
    model.refuse = lambda body: count_tokens(json.dumps(body["messages"])) > tokens and refusal(400, message)


# The turn in progress.


def test_a_long_question_a_long_result_and_long_instructions_go_whole_and_crowd_no_memory_out(
    model, host, user, caplog
):
    say(user, *(f"Part {n}. " + "word " * 200 for n in range(6)), answer="ok")
    model.script.append(call("fetch", title="lease"))
    host(tools=[fetch], system_prompt=POLICY * 900)(f"Compare: {CONTRACT}")
    assert model.prompt().count(CONTRACT) == 2 and POLICY * 900 in model.prompt() and "Part 0." in model.prompt()
    assert caplog.text == ""


def test_a_question_past_the_archives_limit_is_answered_and_its_start_stored(model, host, user, caplog):
    host()(text := "Read this:\n" + "lorem ipsum. " * 16_000 + "The end.")
    assert model.prompt().endswith(text) and len(texts(user)[0]) == 200_000
    assert "first 200,000 characters" in caplog.text


def test_messages_that_come_along_with_the_question_go_whole(model, host, user):
    ask = host()
    ask(*(f"Lease {n}: {CONTRACT}" for n in range(3)), "Which is the dearest?")
    assert all(model.prompt().count(f"Lease {n}: {CONTRACT}") == 1 for n in range(3))
    ask("Thanks.")
    assert count_tokens(model.prompt()) < 8000


def test_a_secret_that_comes_along_with_the_question_is_masked(model, host):
    host()("Log me in.", AIMessage("What is your password?"), "hunter2xyz!", "Did that work?")
    assert "hunter2xyz" not in model.prompt() and model.prompt().count("masked") == 1


def test_an_unanswered_message_that_was_forgotten_does_not_come_along(model, host, user):
    ask = host()
    model.script.append(refusal(400, "No."))
    with pytest.raises(Exception, match="No"):
        ask("I live in Leeds.")
    user.forget(about="Leeds")
    ask("Hello?")
    assert "Leeds" not in model.prompt()


@pytest.mark.parametrize("message", ["The prompt is too long.", "The maximum context length is 3000 tokens."])
@pytest.mark.parametrize("way", ["agent", "question", "result"])
def test_a_turn_that_the_model_refuses_is_cut_with_a_warning(model, agent, host, user, caplog, way, message):
    say(user, "I'm allergic to peanuts.", session="before")
    limit_to(model, 3000, message)
    if way == "agent":
        warnings = " ".join(agent.ask(CONTRACT, "u", "s").warnings)
    else:
        model.script += [call("fetch", title="lease")] * (way == "result")
        host(tools=[fetch])(CONTRACT if way == "question" else "Fetch the lease.")
        warnings = caplog.text
    assert "saw only its start and its end" in warnings
    assert all(part in model.prompt() for part in ("Clause 0:", "Clause 599:", "peanuts"))
    assert CONTRACT in texts(user)


def test_memory_makes_way_before_the_question_is_cut(model, agent, user):
    say(user, *(f"Part {n}. " + "word " * 300 for n in range(8)), answer="ok")
    question = CONTRACT[:8000]
    limit_to(model, count_tokens(question) + 1000)
    (warning,) = agent.ask(question, "u", "s").warnings
    assert model.prompt().endswith(question) and "less memory" in warning


def test_blocks_keep_their_order_and_their_marks(model, host, user):
    file = {"type": "file", "file": {"filename": "a.pdf", "file_data": "data:application/pdf;base64,AAAA"}}
    blocks = [words("Before:"), picture(), CACHED, file, words("Which is it?")]
    host(system_prompt=SystemMessage([CACHED]))(HumanMessage(blocks))
    system, question = (message["content"] for message in model.turns[0]["messages"])
    assert system[0] == CACHED and len(system) == 2
    assert question[0]["text"].endswith("Before:") and question[1:] == blocks[1:]


def test_a_secret_in_any_block_is_masked_and_the_other_blocks_stay(model, host):
    ask = host()
    ask(HumanMessage([words("Look."), picture(), words("My password is hunter2xyz!")]))
    assert "hunter2xyz" not in sent(model) and model.turns[0]["messages"][1]["content"][1] == picture()
    ask("And?")
    assert "hunter2xyz" not in sent(model) and "AAAA" in sent(model)


# Earlier rounds.


def test_each_picture_stays_with_its_round_in_the_window(model, host, tmp_path):
    def screenshot() -> list:
        """Take one."""
        return [words("Done."), picture("CCCC")]

    ask = host(tools=[screenshot])
    ask(HumanMessage([picture("AAAA")]))
    ask(HumanMessage([picture("BBBB")], name="ann"))
    model.script.append(call("screenshot"))
    ask("Take a screenshot.")
    ask("Compare them.")
    shown = [json.dumps(message) for message in model.turns[-1]["messages"]]
    assert [[at for at, one in enumerate(shown) if data in one] for data in ("AAAA", "BBBB", "CCCC")] == [[1], [3], [7]]
    assert files_holding(tmp_path, "base64") == []


@pytest.mark.parametrize("caption", [[], [words("My rash")]])
def test_the_picture_of_a_forgotten_message_is_not_shown_again(model, host, user, caption):
    ask = host()
    ask(HumanMessage([words("My cat"), picture("AAAA")]))
    ask(HumanMessage([picture("BBBB")]))
    ask(HumanMessage([*caption, picture("CCCC")]))
    user.forget(user.messages("s")[-2].id)
    ask("Well?")
    assert "CCCC" not in sent(model) and "AAAA" in sent(model)


@either_order
def test_another_middlewares_summary_of_earlier_rounds_reaches_the_model_and_not_the_store(model, host, user, order):
    writer = FakeListChatModel(responses=["They spoke of Oslo."])
    ask = host(SummarizationMiddleware(writer, trigger=("messages", 4), keep=("messages", 1)), order=order)
    ask("Old.", AIMessage("Older."), "More.", AIMessage("Yes."), "Where?")
    assert "Oslo" in model.prompt() and texts(user) == ["Where?", "OK."]


def test_an_incognito_turn_in_a_stored_session_sees_the_incognito_rounds_before_it(model, host, user):
    ask, unseen = host(), {"configurable": CONFIG["configurable"] | {"incognito": True}}
    ask("Good morning.")
    for text in ("I have a rash.", "What now?"):
        ask(text, config=unseen)
    assert [model.prompt().count(text) for text in ("Good morning.", "I have a rash.")] == [1, 1]
    assert texts(user) == ["Good morning.", "OK."]


# Other middleware.

ADDITIONS = {
    "into the question": lambda given: [*given[:-1], HumanMessage(f"{POLICY}\n\n{given[-1].text}", id=given[-1].id)],
    "into a new question": lambda given: [*given[:-1], HumanMessage(f"{given[-1].text}\n\n{POLICY}")],
    "before it": lambda given: [*given[:-1], HumanMessage(POLICY), given[-1]],
    "after it": lambda given: [*given, HumanMessage(POLICY)],
    "as a system message": lambda given: [*given, SystemMessage(POLICY)],
    "as an example": lambda given: [HumanMessage("An example?"), AIMessage(POLICY), *given],
    "in a history's place": lambda given: [HumanMessage("An example?"), AIMessage(POLICY), given[-1]],
}


@either_order
@pytest.mark.parametrize("addition", ADDITIONS)
def test_what_middleware_adds_reaches_the_model_and_is_not_the_users(lenient, host, user, order, addition):
    ask, asked = host(changing(ADDITIONS[addition]), order=order), ["Can I get a refund?", "When?", "How?"]
    for text in asked:
        ask(text)
        assert lenient.prompt().count(POLICY) == 1 and lenient.prompt().count(text) == 1
    assert texts(user)[::2] == asked


@pytest.mark.parametrize("only_the_last", [False, True])
def test_a_question_that_outer_middleware_redacts_is_stored_so_and_once(model, host, user, only_the_last):
    def redacted(given):
        kept = given[:-1] if only_the_last else []
        return [*kept, *(type(one)(one.text.replace("Quillon", "[name]")) for one in given[len(kept) :])]

    ask = host(changing(redacted))
    for text in ("Quillon wrote.", "Quillon rang.", "Who?"):
        ask(text)
        assert "Quillon" not in model.prompt()
    assert texts(user)[::2] == ["[name] wrote.", "[name] rang.", "Who?"]


@either_order
def test_what_the_pii_middleware_hides_reaches_neither_the_model_nor_the_store(model, host, user, tmp_path, order):
    def owner() -> str:
        """Who owns it."""
        return "cy@example.com"

    hiding = PIIMiddleware("email", apply_to_output=True, apply_to_tool_results=True)
    ask = host(hiding, order=order, tools=[owner])
    model.script += [call("owner"), "Write to bo@example.com."]
    ask("I am ann@example.com. Who owns it?")
    ask("Thanks.")
    assert len(texts(user)) == 6 and files_holding(tmp_path, "example.com") == []
    assert "example.com" not in json.dumps(model.turns)


@either_order
@pytest.mark.parametrize(
    ("decision", "result"),
    [
        ({"type": "approve"}, "rang 1"),
        ({"type": "edit", "edited_action": {"name": "ring", "args": {"number": 2}}}, "rang 2"),
        ({"type": "reject", "message": "Not now."}, "Not now."),
    ],
)
def test_a_call_that_a_person_reviews_is_stored_in_one_round(model, host, user, order, decision, result):
    def ring(number: int) -> str:
        """Ring a number."""
        return f"rang {number}"

    ask = host(HumanInTheLoopMiddleware({"ring": True}), order=order, tools=[ring])
    model.script += [call("ring", number=1), "Done."]
    ask("Ring them.")
    ask(Command(resume={"decisions": [decision]}))
    question, _, told, answer = texts(user)
    assert (question, answer) == ("Ring them.", "Done.") and result in told


@either_order
def test_a_call_that_middleware_retries_is_stored_once_and_its_prompt_is_the_same(model, host, user, order):
    ask = host(ModelRetryMiddleware(initial_delay=0, jitter=False, retry_on=(Exception,)), order=order)
    model.script += [call("record_to_memory", content="Keeps bees"), refusal(400, "Busy."), "Noted."]
    ask("Well, there are bees that I keep.")
    assert [message.role for message in user.messages("s")] == ["user", "assistant", "tool", "assistant"]
    assert model.turns[2]["messages"] == model.turns[1]["messages"]


def test_two_agents_that_answer_one_question_in_turn_store_one_round(lenient, agent, user):
    graph = StateGraph(MessagesState)
    for name in ("draft", "review"):
        graph.add_node(name, create_agent(agent.model, [], middleware=[MemoryMiddleware(agent.memory)]))
    lenient.script += ["A draft.", "A review."]
    graph.add_edge(START, "draft").add_edge("draft", "review").compile().invoke({"messages": "Write it."}, CONFIG)
    assert texts(user) == ["Write it.", "A draft.", "A review."]
    assert lenient.prompt().count("A draft.") == 1


# Wrapped models.


@pytest.mark.parametrize("wrapping", ["bind", "with_config", "with_fallbacks", "with_retry"])
def test_a_wrapped_model_keeps_what_it_was_given_and_gets_the_memory(model, agent, host, user, wrapping):
    class Seen(BaseCallbackHandler):
        def on_chat_model_start(self, *_, **__):
            seen.append(1)

    seen, inner = [], agent.model.bind(seed=7).with_config(callbacks=[Seen()])
    down = agent.model.model_copy(update={"model_name": "no-such"})
    chat = {
        "bind": inner.bind(top_p=0.5),
        "with_config": inner.with_config(tags=["mine"]),
        "with_fallbacks": down.with_fallbacks([inner]),
        "with_retry": inner.with_retry(),
    }[wrapping]
    say(user, "I live in Leeds.", session="before")
    host(chat=chat)("Where do I live?")
    assert (model.turns[-1]["seed"], len(seen)) == (7, 1) and "Leeds" in model.prompt()
    assert len(model.turns[-1].get("tools", ())) == 3
    for tools, count in (([], 3), ([fetch], 4)):
        seen.clear()
        assert Agent(agent.memory, model=chat, tools=tools).ask("Where?", "u").text == "OK."
        assert (model.turns[-1]["seed"], len(seen), len(model.turns[-1]["tools"])) == (7, 1, count)


@pytest.mark.parametrize("wrap", [lambda chat: chat.bind(), lambda chat: chat.with_fallbacks([chat])])
def test_a_wrapped_model_that_cannot_call_tools_is_given_none(host, wrap):
    assert host(chat=wrap(FakeListChatModel(responses=["Hello."])))("Hi.")[-1].text == "Hello."


def test_the_offline_model_is_known_in_a_wrapper_and_given_no_background_work(host, memory, caplog):
    ask = host(chat=OfflineModel().with_config(tags=["mine"]), window=False)
    for text in ("I live in Leeds.", *(f"The parcel for room {n} came today." for n in range(6))):
        ask(text)
    memory.flush()
    assert "Leeds" in ask("Where do I live?")[-1].text and caplog.text == ""


# Who is speaking.


@dataclass
class Caller:
    user_id: int


@pytest.mark.parametrize("context", [Caller(7), {"user_id": "7"}])
@pytest.mark.parametrize("way", ["invoke", "ainvoke"])
def test_the_context_may_name_the_user_also_for_a_sub_agent(model, agent, memory, caplog, context, way):
    def delegate() -> str:
        """Hand it on."""
        return helper.invoke({"messages": "Find a cafe."})["messages"][-1].text

    helper = create_agent(agent.model, [], system_prompt=SystemMessage([CACHED]), middleware=[MemoryMiddleware(memory)])
    graph = create_agent(agent.model, [delegate], middleware=[MemoryMiddleware(memory)])
    model.script += ["Noted.", call("delegate")]
    for thread, text in enumerate(["I live in Leeds.", "Coffee?"]):
        done = getattr(graph, way)({"messages": text}, {"configurable": {"thread_id": thread}}, context=context)
        asyncio.run(done) if way == "ainvoke" else None
    assert all("Leeds" in model.prompt(index) for index in (1, 2))
    assert model.turns[2]["messages"][0]["content"][0] == CACHED
    assert [user.id for user in memory.users()] == ["7"] and caplog.text == ""


def test_runs_that_name_no_user_warn_once(host, caplog):
    ask = host()
    for thread in "ab":
        ask("Hello.", config={"configurable": {"thread_id": thread}})
    assert caplog.text.count("named no user") == 1


# window=False.


def test_with_no_window_the_hosts_history_goes_as_it_is(model, agent, host, user):
    history = [message for n in range(20) for message in (HumanMessage(f"Line {n}"), AIMessage(f"Reply {n}"))]
    history[2] = HumanMessage([words(CONTRACT), picture()], name="ann")
    messages = [SystemMessage("Be brief."), *history, HumanMessage("Thanks.")]
    host(window=False)(*messages)
    create_agent(agent.model, []).invoke({"messages": messages})
    (system, *with_memory), (_, *without) = (turn["messages"] for turn in model.turns)
    assert with_memory == without and system["content"].startswith("Be brief.\n\n")
    assert len(texts(user)) == 42


def test_with_no_window_only_what_the_host_does_not_show_is_recalled(model, host, user):
    say(user, "I live in Leeds. The spare key is under the blue pot.", session="before")
    say(user, "The garage key is on the hook.", answer="ok")
    ask = host(window=False)
    ask("The shed key is in the drawer.")
    ask("Where is each key?")
    system, first, _, question = (message["content"] for message in model.turns[-1]["messages"])
    assert "Leeds" in system and first == "The shed key is in the drawer."
    assert "blue pot" in question and "hook" in question and "drawer" not in question


def test_with_no_window_a_refused_prompt_loses_only_memory(model, host):
    limit_to(model, 3000)
    with pytest.raises(Exception, match="too long"):
        host(window=False)(CONTRACT)
    assert len(model.turns) == 2 and CONTRACT in model.prompt()


def test_window_must_be_true_or_false(memory):
    with pytest.raises(JiyiError, match="window must be"):
        MemoryMiddleware(memory, window=8)
