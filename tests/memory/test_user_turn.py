import asyncio
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import openai
import pytest
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage

from jiyi import JiyiError
from jiyi.records import ToolCall
from tests.loopback.model import KEY, NAME, shape_fault

RANG = [("user", "Ring 12."), ("assistant", ""), ("tool", "rang"), ("assistant", "Rung.")]
FUNCTION = {"name": "ring", "arguments": '{"number": 12}'}
WITH_TOOLS = {
    "openai": [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "call00001", "function": FUNCTION}]},
        {"role": "tool", "tool_call_id": "call00001", "content": "rang"},
        {"role": "assistant", "content": "Rung."},
    ],
    "anthropic": [
        {
            "role": "assistant",
            "content": [SimpleNamespace(type="tool_use", id="call00001", name="ring", input={"number": 12})],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call00001", "content": "rang"}]},
        SimpleNamespace(
            role="assistant",
            type="message",
            content=[SimpleNamespace(type="thinking", thinking="Hm."), SimpleNamespace(type="text", text="Rung.")],
        ),
    ],
    "responses": [
        SimpleNamespace(type="reasoning", summary=[]),
        SimpleNamespace(type="function_call", id="fc_1", call_id="call00001", **FUNCTION),
        {"type": "function_call_output", "call_id": "call00001", "output": "rang"},
        SimpleNamespace(type="message", role="assistant", content=[SimpleNamespace(type="output_text", text="Rung.")]),
    ],
    "langchain": [
        HumanMessage("An earlier question."),
        AIMessage("An earlier answer."),
        HumanMessage("Ring 12."),
        AIMessage("", tool_calls=[{"id": "call00001", "name": "ring", "args": {"number": 12}}]),
        ToolMessage("rang", tool_call_id="call00001"),
        AIMessageChunk("<think>Hm.</think>Rung."),
    ],
}


def take(user, text, answer="OK.", session="default", **options):
    """Return what the model was sent, or None if it was not asked, and the turn."""
    sent = None
    with user.turn(text, session, **options) as turn:
        if turn.answer is None:
            sent = turn.messages(system="Be brief.")
            turn.finish(answer)
    return sent, turn


def said(user, session="default"):
    return [(message.role, message.text) for message in user.messages(session)]


def test_a_plain_openai_client_gets_the_facts_the_window_and_the_hits(model, user):
    client = openai.OpenAI(api_key=KEY, base_url=f"{model.url}/v1")
    lines = [("monday", "My name is Ada."), ("monday", "The ladder went behind the shed."), ("friday", "Hello.")]
    for session, text in [*lines, ("friday", "Where did the ladder go?")]:
        with user.turn(text, session=session) as turn:
            turn.finish(client.chat.completions.create(model=NAME, messages=turn.messages(system="Be brief.")))
    system, *window, question = model.turns[-1]["messages"]
    assert system["content"].startswith("Be brief.") and '{"name": "Ada"}' in system["content"]
    assert [message["content"] for message in window] == ["Hello.", "OK."]
    assert "behind the shed" in question["content"] and question["content"].endswith("Where did the ladder go?")
    assert turn.answer == "OK." and turn.recalled[0].text == "The ladder went behind the shed."
    assert user.traces()[0].answer == "OK." and user.traces()[0].details["recalled"]


def test_it_loads_no_langchain_and_no_client():
    code = (
        "import sys, jiyi\n"
        "with jiyi.Memory('store').user('u').turn('I live in Leeds.') as turn: turn.messages(); turn.finish('OK.')\n"
        "print([name for name in sys.modules if name.startswith(('langchain', 'langgraph', 'openai'))])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize("sdk", WITH_TOOLS)
def test_tool_calls_are_stored_in_any_sdks_shape_and_sent_back_only_if_asked_for(user, sdk):
    take(user, "Ring 12.", WITH_TOOLS[sdk])
    assert said(user) == RANG
    assert user.messages()[1].tool_calls == (ToolCall("call00001", "ring", {"number": 12}),)
    with user.turn("Again.") as turn:
        plain, whole = turn.messages(), turn.messages(tool_calls=True)
    assert plain[1:-1] == [{"role": "user", "content": "Ring 12."}, {"role": "assistant", "content": "Rung."}]
    assert whole[3]["content"] == "rang" and shape_fault({"messages": whole}) is None


def test_memory_answers_a_request_to_forget_and_that_answer_stands(user):
    take(user, "I live in Leeds.")
    sent, turn = take(user, "Forget where I live.")
    assert sent is None and "erased" in turn.answer and user.profile() == {}
    assert turn.finish("I never forget.") == turn.answer
    assert "Leeds" not in str(said(user)) and len(said(user)) == 4


@pytest.mark.parametrize(("reply", "is_erased"), [("yes", True), ("no", False), ("Sure thing, pal", False)])
def test_forgetting_everything_waits_for_a_plain_yes(user, reply, is_erased):
    take(user, "I live in Leeds.")
    assert '"yes"' in take(user, "Forget everything about me.")[1].answer and user.profile()
    answer = take(user, reply, "It is gone.")[1].answer
    assert (user.profile() == {}) == is_erased == ("nothing was erased" not in answer.lower())


@pytest.mark.parametrize("lost", ["while entering", "in the block"])
def test_a_yes_erases_nothing_if_the_question_was_lost(user, lost):
    async def give_up():
        entering = asyncio.create_task(user.turn("Forget everything about me.").__aenter__())
        await asyncio.sleep(0)
        entering.cancel()

    take(user, "I live in Leeds.")
    if lost == "while entering":
        asyncio.run(give_up())
    else:
        with pytest.raises(ConnectionError), user.turn("Forget everything about me."):
            raise ConnectionError
    take(user, "yes")
    assert user.profile() == {"city": "Leeds"} and ("user", "Forget everything about me.") in said(user)


def test_a_secret_reaches_neither_the_model_nor_the_store(user, caplog):
    sent, turn = take(user, "My password is hunter2!x9", "I will keep hunter2!x9 safe.")
    assert "hunter2" not in str(sent) + str(said(user))
    assert "masked" in turn.warnings[0] and "masked" in caplog.text


def test_a_long_question_goes_whole(user):
    text = "Proofread this. " + "The quick brown fox. " * 3000
    assert take(user, text)[0][-1]["content"].endswith(text)


def test_a_model_that_fails_leaves_the_question_for_the_next_try(user):
    with pytest.raises(TimeoutError), user.turn("Hello."):
        raise TimeoutError
    assert user.traces()[0].details["error"] == "TimeoutError"
    assert len(take(user, "Hello.")[0]) == 2
    assert said(user) == [("user", "Hello."), ("assistant", "OK.")]


def test_a_block_that_forgets_to_finish_is_told_so(user, caplog):
    with user.turn("Hello."):
        pass
    assert "finish" in caplog.text and said(user) == [("user", "Hello.")]


def test_an_incognito_turn_reads_and_adds_nothing(user):
    take(user, "My name is Ada.")
    assert "Ada" in take(user, "I live in Leeds.", incognito=True)[0][0]["content"]
    assert user.profile() == {"name": "Ada"} and len(said(user)) == 2


def test_an_outage_costs_a_warning_and_the_turn_is_saved_afterwards(memory, user, outage):
    with outage(memory, "read", "write"):
        sent, turn = take(user, "I live in Leeds.")
    assert sent[-1]["content"].endswith("I live in Leeds.") and "store is back" in turn.warnings[0]
    assert memory.flush() and user.profile() == {"city": "Leeds"} and len(said(user)) == 2


def test_what_is_forgotten_while_the_model_writes_is_not_stored_with_its_answer(user):
    take(user, "I live in Leeds.")
    with user.turn("Where do I live?") as turn:
        user.forget(about="Leeds")
        turn.finish("In Leeds.")
    assert "Leeds" not in str(said(user))


@pytest.mark.parametrize("fails", [False, True])
def test_async_with_saves_the_answer_even_if_the_block_then_fails(user, fails):
    async def talk():
        async with user.turn("I live in Leeds.") as turn:
            assert "Leeds" in turn.messages()[0]["content"]
            turn.finish("Noted.")
            if fails:
                asyncio.current_task().cancel()
                await asyncio.sleep(1)

    with pytest.raises(asyncio.CancelledError) if fails else nullcontext():
        asyncio.run(talk())
    assert said(user) == [("user", "I live in Leeds."), ("assistant", "Noted.")]


@pytest.mark.parametrize(
    "answer",
    [
        ["Hel", None, "lo", " there"],
        [AIMessageChunk("Hello"), AIMessageChunk(" there")],
        {"messages": [HumanMessage("Hi"), AIMessage("Hello there")]},
        SimpleNamespace(
            object="response", output=[{"role": "assistant", "content": [{"text": "Hello "}, {"text": "there"}]}]
        ),
    ],
)
def test_a_streams_pieces_a_graphs_state_and_a_response_are_each_one_answer(user, answer):
    assert take(user, "Hi", answer)[1].answer == "Hello there"
    assert said(user) == [("user", "Hi"), ("assistant", "Hello there")]


@pytest.mark.parametrize("empty", [None, "", " ", [], AIMessage(""), SimpleNamespace(object="response", output=[])])
def test_a_model_that_says_nothing_does_not_fail_the_app(user, caplog, empty):
    assert take(user, "Hi", empty)[1].answer is None
    assert said(user) == [("user", "Hi")] and "no answer" in caplog.text


@pytest.mark.parametrize("bad", [7, b"OK.", [HumanMessage("Hi")], WITH_TOOLS["openai"][:1], {"a": 1}])
def test_a_bad_answer_is_refused_and_a_good_one_can_follow(user, bad):
    with user.turn("Hello.") as turn:
        with pytest.raises(JiyiError):
            turn.finish(bad)
        turn.finish("Hi.")
    assert said(user) == [("user", "Hello."), ("assistant", "Hi.")]


def test_a_turn_is_entered_once_and_finished_once(user):
    turn = user.turn("Hello.")
    with pytest.raises(JiyiError, match="with user"):
        turn.messages()
    assert user.sessions() == []
    with turn:
        turn.finish("Hi.")
        with pytest.raises(JiyiError, match="once"):
            turn.finish("Hi again.")
    with pytest.raises(JiyiError, match="once"), turn:
        pass
    assert len(said(user)) == 2


@pytest.mark.parametrize("rounds", [0, 2, 12])
def test_the_setting_says_how_many_rounds_a_prompt_holds(monkeypatch, request, rounds):
    monkeypatch.setenv("JIYI_ROUNDS", str(rounds))
    user = request.getfixturevalue("user")
    user.add([{"role": role, "content": f"{role} {n}"} for n in range(15) for role in ("user", "assistant")])
    assert len(user.context("Hello.", "default").window) == 2 * rounds
    assert len(take(user, "Hello.")[0]) == 2 * rounds + 2
