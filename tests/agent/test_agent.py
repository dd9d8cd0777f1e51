import asyncio
import json

import pytest

from jiyi import Agent, JiyiError, Memory
from jiyi.offline import OfflineModel
from jiyi.text.tokens import count_tokens
from tests.loopback.model import Say, call

WHO = {"user": "u", "session": "s"}


def archive(memory):
    return [(message.role, message.text) for message in memory.user("u").messages("s")]


def test_a_turn_reaches_the_model_and_only_the_users_own_words_are_saved(model, agent, memory):
    model.script.append("你好，小明。")
    reply = agent.ask("我叫小明", **WHO)
    (request,) = model.turns
    assert (reply.text, reply.warnings, reply.tool_calls, reply.plan) == ("你好，小明。", [], [], None)
    assert request["temperature"] == 0.2
    assert len(request["tools"]) == 4 + 3
    assert request["messages"][-1]["content"] == "我叫小明"
    assert archive(memory) == [("user", "我叫小明"), ("assistant", "你好，小明。")]


def test_a_prompt_holds_its_own_users_memory_and_no_one_elses(model, agent):
    agent.ask("我叫小明，钥匙在花盆下面", user="ming", session="one")
    reply = agent.ask("钥匙在哪里？", user="ming", session="two")
    assert '{"name": "小明"}' in model.turns[-1]["messages"][0]["content"]
    assert "花盆" in model.turns[-1]["messages"][-1]["content"] and "花盆" in reply.recalled[0].text
    for who in ({"user": "hong", "session": "one"}, {"session": "ming"}, {}):
        agent.ask("钥匙在哪里？我叫什么？", **who)
        assert "小明" not in model.prompt() and "花盆" not in model.prompt()


def test_the_system_message_stays_the_same_from_turn_to_turn(model, agent):
    for text in ("I live in Leeds.", "hello", "and then?"):
        agent.ask(text, **WHO)
    assert len({request["messages"][0]["content"] for request in model.turns}) == 1


def test_tool_calls_are_reported_traced_and_kept_in_the_window(model, agent, memory):
    model.script += [call("calculate", expression="6*7"), "42."]
    (made,) = agent.ask("six sevens?", **WHO).tool_calls
    assert (made.name, made.args, json.loads(made.result)["data"]["result"]) == ("calculate", {"expression": "6*7"}, 42)
    (trace,) = memory.user("u").traces()
    assert (trace.question, trace.answer) == ("six sevens?", "42.")
    assert [(step["tokens_in"], len(step["calls"])) for step in trace.details["steps"]] == [(111, 1), (111, 0)]
    assert trace.details["steps"][0]["calls"][0]["ms"] is not None
    agent.ask("thanks", **WHO)
    window = model.turns[-1]["messages"][1:-1]
    assert [message["role"] for message in window] == ["user", "assistant", "tool", "assistant"]
    assert window[2]["tool_call_id"] == made.id


def test_a_round_with_two_calls_stays_or_goes_whole_at_every_budget(model, memory):
    kept = set()
    for budget in range(250, 900, 40):
        agent = Agent(memory, budget=budget)
        model.script += [Say(None, [("calculate", {"expression": "1+1"}), ("get_current_time", {})]), "Done."]
        for text in ("two things please", "some more words " * 10, "next"):
            agent.ask(text, session=str(budget))
        kept.add(sum(message["role"] == "tool" for message in model.turns[-1]["messages"]))
    assert kept == {0, 2}


def test_a_huge_message_goes_whole_in_its_turn_and_within_the_budget_afterwards(model, memory):
    def read_log() -> str:
        """Read the log."""
        return "日志" * 30_000

    agent = Agent(memory, tools=[read_log], budget=2000)
    model.script += [call("read_log"), "Long."]
    assert agent.ask("问题" * 30_000, **WHO).warnings == []
    assert all("问题" * 30_000 in model.prompt(index) for index in (0, 1))
    agent.ask("然后呢？", **WHO)
    assert count_tokens(model.prompt()) <= 2000
    assert len(archive(memory)[0][1]) == 60_000


def test_the_loop_stops_after_eight_tool_steps_with_what_it_found(model, agent):
    model.default = lambda body: call("calculate", expression=f"{len(body['messages'])}*1000")
    reply = agent.ask("count for ever", **WHO)
    assert len(reply.tool_calls) == 8
    assert "stopped after 8 tool steps" in reply.text and "2000" in reply.text
    model.default = "Fine."
    assert agent.ask("and now?", **WHO).text == "Fine."


@pytest.mark.parametrize(
    ("step", "told"),
    [
        (Say(None, [("divide", "{not json")]), "not valid JSON"),
        (call("divide", by="many"), "integer"),
        (call("divide", by=0), "ZeroDivisionError"),
        (call("multiply", by=2), "unknown_tool"),
    ],
)
def test_a_bad_tool_call_goes_back_to_the_model(model, memory, step, told):
    def divide(by: int) -> float:
        """Divide one."""
        return 1 / by

    model.script += [step, "Sorry."]
    assert Agent(memory, tools=[divide]).ask("go", **WHO).text == "Sorry."
    assert told in model.turns[-1]["messages"][-1]["content"]


def test_reasoning_is_neither_shown_nor_stored(model, agent, memory):
    model.script.append(Say("<think>secret plan</think>\n\nHello.", extra={"reasoning_content": "more plans"}))
    assert agent.ask("hi", **WHO).text == "Hello."
    assert archive(memory)[-1] == ("assistant", "Hello.")


def test_a_history_of_any_shape_makes_a_prompt_that_strict_providers_take(model, agent, memory):
    roles = ["assistant", "assistant", "user", "user", "assistant", "user"]
    memory.user("u").add(
        [{"role": role, "content": "" if n == 3 else f"line {n}"} for n, role in enumerate(roles)], "s"
    )
    assert agent.ask("hi", **WHO).text == "OK."
    assert all(f"line {n}" in model.prompt() for n in (0, 1, 2, 4, 5))


@pytest.mark.parametrize(
    ("text", "cause"), [("", "empty"), (" \n\0", "empty"), (None, "text"), ("x" * 200_001, "limit")]
)
def test_bad_input_is_refused_before_the_model_is_asked(model, agent, memory, text, cause):
    for ask in (agent.ask, agent.stream, agent.astream):
        with pytest.raises(JiyiError, match=cause):
            ask(text, **WHO)
    assert (model.requests, archive(memory)) == ([], [])


def test_nul_and_lone_surrogates_are_cleaned_both_ways(model, agent, memory):
    model.script.append("b\0\ud800")
    assert agent.ask("a\0\udfff", **WHO).text == "b\ufffd"
    assert archive(memory) == [("user", "a\ufffd"), ("assistant", "b\ufffd")]


@pytest.mark.parametrize("text", ["hello", "你好"])
def test_with_the_store_unreachable_it_answers_and_says_that_nothing_was_saved(model, tmp_path, text):
    (tmp_path / "file").write_text("")
    with Memory(tmp_path / "file" / "store") as memory:
        reply = Agent(memory).ask(text, **WHO)
    assert reply.text == "OK."
    assert "nothing was saved" in reply.warnings[0].lower() and "file" in reply.warnings[0]


def test_a_store_that_comes_back_in_mid_turn_gets_the_whole_round(model, tmp_path):
    (tmp_path / "store").write_text("")
    model.script.append(lambda _: (tmp_path / "store").unlink() or "Back.")
    with Memory(tmp_path / "store") as memory:
        warnings = Agent(memory).ask("hello", **WHO).warnings
        assert archive(memory) == [("user", "hello"), ("assistant", "Back.")]
    assert not any("saved" in warning for warning in warnings)


def test_a_session_forgotten_in_mid_turn_does_not_come_back(model, agent, memory):
    model.script.append(lambda _: memory.user("u").forget(session="s") or "Leeds, noted.")
    agent.ask("I live in Leeds.", **WHO)
    assert (archive(memory), memory.user("u").sessions()) == ([], [])


def test_tasks_that_ask_at_once_are_not_crossed(model, agent, memory):
    model.default = lambda body: body["messages"][-1]["content"].rpartition("\n")[2].upper()

    async def all_at_once():
        return await asyncio.gather(*(agent.aask(f"word{n % 6}", **WHO) for n in range(12)))

    assert [reply.text for reply in asyncio.run(all_at_once())] == [f"WORD{n % 6}" for n in range(12)]
    texts = [text for _, text in archive(memory)]
    assert [text.upper() for text in texts[::2]] == texts[1::2] and len(texts) == 24


def test_with_no_model_configured_the_offline_one_answers(agent):
    assert isinstance(agent.model, OfflineModel)
    agent.ask("My name is Ada.", user="u", session="one")
    assert "Ada" in agent.ask("What is my name?", user="u", session="two").text


def test_a_base_url_with_no_key_is_a_local_server(model, monkeypatch, tmp_path):
    monkeypatch.delenv("OPENAI_API_KEY")
    model.key = None
    with Memory(tmp_path) as memory:
        assert Agent(memory).ask("hi").text == "OK."
