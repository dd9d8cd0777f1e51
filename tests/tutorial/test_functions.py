import asyncio
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool

from jiyi import JiyiError, Memory
from jiyi.offline import OfflineModel
from tests.loopback.model import call, refusal

EMPTY = {"name": None, "city": None, "preferences": {}}


def chat(count):
    return [kind(f"{kind.__name__} {number}") for number in range(count) for kind in (HumanMessage, AIMessage)]


def test_importing_everything_creates_nothing(tutorial):
    names = {}
    exec("from agent_with_memory import *", names)
    for name in ("get_weather", "get_current_time", "convert_currency"):
        assert names[name].name == name
    assert json.loads(names["get_current_time"].invoke(""))["ok"]
    assert list(Path().iterdir()) == []
    names["ensure_memory_dir"]()
    assert Path("agent_memory").is_dir()


def test_a_session_is_its_own_user_unless_one_is_named(model, tutorial):
    assert tutorial.ask_agent("ming", "我叫小明。") == "OK."
    tutorial.ask_agent("ming", "你好", user_id="ming")
    assert "小明" not in model.prompt()
    tutorial.ask_agent("monday", "我住在郑州。", user_id="ming")
    tutorial.ask_agent("tuesday", "你好", user_id="ming")
    assert "郑州" in model.prompt()


def test_the_files_are_current_when_opened(tutorial):
    tutorial.ask_agent("s", "我叫小明。")
    assert json.loads(tutorial.CHAT_HISTORY_FILE.read_text("utf-8"))["s"][0]["content"] == "我叫小明。"
    tutorial.ask_agent("s", "我住在郑州。")
    with open(os.path.join(tutorial.MEMORY_DIR, "user_profile.json"), encoding="utf-8") as file:  # noqa: PTH118, PTH123
        assert "郑州" in file.read()


@pytest.mark.parametrize("how", ["reassigning", "chdir", "deleting"])
def test_a_test_can_start_afresh(tutorial, monkeypatch, how):
    tutorial.ask_agent("s", "我叫小明。")
    Path("elsewhere").mkdir()
    if how == "reassigning":
        tutorial.MEMORY_DIR = "elsewhere"
    elif how == "chdir":
        monkeypatch.chdir("elsewhere")
    elif os.name == "nt":
        pytest.skip("Windows does not delete an open database")
    else:
        shutil.rmtree(tutorial.MEMORY_DIR)
    assert tutorial.load_chat_history("s") == []
    tutorial.ask_agent("s", "我叫小红。")
    assert tutorial.load_user_profile()["name"] == "小红"
    assert Path(tutorial.MEMORY_DIR, "memory.db").exists()


def test_added_tools_and_another_model_take_effect(model, tutorial):
    @tool
    def roll() -> str:
        """Roll a die."""
        return "four"

    tutorial.ask_agent("s", "Hello")
    tutorial.tools.append(roll)
    model.script.append(call("roll"))
    tutorial.ask_agent("s", "Roll it")
    assert "four" in model.prompt()
    assert [entry["role"] for entry in tutorial.load_chat_history("s")] == ["human", "ai"] * 2
    tutorial.llm = OfflineModel()
    tutorial.ask_agent("s", "Hello")
    tutorial.agent_executor.invoke({"input": "Hello"})
    assert len(model.turns) == 3


def test_a_model_failure_is_one_line_and_the_question_is_kept(model, tutorial):
    model.key = "another"
    with pytest.raises(JiyiError, match="OPENAI_API_KEY") as raised:
        tutorial.ask_agent("s", "Hello")
    assert "\n" not in str(raised.value)
    assert tutorial.load_chat_history("s") == [{"role": "human", "content": "Hello"}]


def test_an_unusable_store_costs_a_logged_warning_not_the_answer(model, tutorial, caplog):
    Path("agent_memory").touch()
    assert tutorial.ask_agent("s", "Hello") == "OK."
    assert "Nothing was saved" in caplog.text


def test_a_refused_call_does_not_change_the_last_user(tutorial):
    tutorial.ask_agent("s", "My name is Ada.")
    with pytest.raises(JiyiError, match="user id"):
        tutorial.ask_agent("s", "Hello", user_id="")
    assert tutorial.load_user_profile()["name"] == "Ada"


def test_each_thread_has_its_own_last_user(tutorial):
    def visit(name):
        tutorial.ask_agent(name, f"My name is {name}.")
        return tutorial.load_user_profile()["name"]

    names = ["Anna", "Boris", "Clara", "David", "Emma", "Felix"]
    with ThreadPoolExecutor(len(names)) as pool:
        assert list(pool.map(visit, names)) == names
    assert tutorial.load_user_profile() == EMPTY
    tutorial.save_user_profile({"city": "Leeds"})
    assert tutorial.load_user_profile(user_id="default") == EMPTY | {"city": "Leeds"}
    assert tutorial.load_user_profile(session_id="Anna") == EMPTY | {"name": "Anna"}


def test_updating_a_profile_is_pure_and_ignores_the_assistant(tutorial):
    before = {"name": "小红", "preferences": {"茶": "喜欢"}, "age": 30}
    after = tutorial.update_user_profile_from_conversation(before, "我住在郑州，我喜欢爬山。", "我叫小助手。")
    assert after == {"name": "小红", "city": "郑州", "preferences": {"茶": "喜欢", "爬山": "喜欢"}, "age": 30}
    assert before == {"name": "小红", "preferences": {"茶": "喜欢"}, "age": 30}
    assert tutorial.update_user_profile_from_conversation(after, "我不住在郑州了。", "")["city"] is None
    assert list(Path().iterdir()) == []
    tutorial.save_user_profile(after)
    assert tutorial.load_user_profile() == after


def test_trimming_keeps_whole_rounds_and_the_summary(tutorial):
    summary, messages = SystemMessage("【对话摘要】早先"), chat(12)
    assert tutorial.trim_history(messages) == messages[4:]
    assert tutorial.trim_history([summary, *messages[:-1]], 1) == [summary, messages[-2]]
    assert tutorial.trim_history(messages, 0) == []
    assert tutorial.build_history_messages(tutorial.serialize_history([summary, *messages])) == [summary, *messages]


def test_a_summary_replaces_the_early_messages_and_merges_the_last_one(model, tutorial):
    assert tutorial.summarize_early_history(chat(3)) == chat(3)
    shorter = tutorial.summarize_early_history(chat(5))
    assert shorter == [SystemMessage("【对话摘要】A summary."), *chat(5)[-4:]]
    tutorial.summarize_early_history(shorter + chat(3))
    assert "A summary." in model.background_calls[-1]["messages"][1]["content"]
    model.background.append(refusal(400, "No."))
    assert tutorial.summarize_early_history(chat(5)) == chat(5)


@pytest.mark.parametrize(("said", "value"), [("我住在郑州。", "郑州"), ("我叫小华。", "小华")])
def test_the_offline_model_confirms_what_it_was_told(tutorial, said, value):
    assert value in tutorial.agent_executor.invoke({"input": said, "chat_history": []})["output"]
    assert value in tutorial.ask_agent("s", said)


def test_an_offline_summary_is_made_of_extracts(tutorial):
    summary, *rest = tutorial.summarize_early_history([HumanMessage("我住在郑州。"), *chat(4)[1:]], keep_last=0)
    assert summary.content.startswith("【对话摘要】我住在郑州。") and rest == []


def test_the_executor_sends_any_history_in_a_shape_that_providers_accept(model, tutorial):
    twice = HumanMessage("again", id="same")
    history = [{"role": "ai", "content": "Hi"}, SystemMessage("【对话摘要】tea"), twice, twice]
    history.append(ToolMessage("orphan", tool_call_id="x"))
    model.script.extend([call("calculate", expression="6*7"), "It is 42."])
    assert tutorial.agent_executor.invoke({"input": "6 x 7?", "chat_history": history})["output"] == "It is 42."
    assert model.turns[-1]["messages"][0]["content"].endswith("【对话摘要】tea")
    assert model.prompt().count("again") == 2 and "42" in model.prompt()
    assert asyncio.run(tutorial.agent_executor.ainvoke({"input": "Hello"}))["output"] == "OK."
    assert len(model.turns[-1]["messages"]) == 2
    assert list(Path().iterdir()) == []


def test_with_postgresql_the_paths_hold_no_password_and_still_name_the_store(cluster, monkeypatch, request):
    url = cluster.new_store()
    monkeypatch.setenv("JIYI_STORE", url)
    tutorial, password = request.getfixturevalue("tutorial"), urlsplit(url).password
    assert password and password not in repr((tutorial.MEMORY_DIR, tutorial.CHAT_HISTORY_FILE))
    tutorial.ask_agent("s", "I live in Leeds.", user_id="ada")
    with Memory(url) as memory:
        assert memory.user("ada").profile() == {"city": "Leeds"}
    assert list(Path().iterdir()) == []


def test_ask_agent_recalls_from_the_spaces_that_it_is_given(tutorial):
    with Memory(tutorial.MEMORY_DIR) as memory:
        memory.space("team").add_document("The release is on Friday.", "plan.md")
    assert "Friday" not in tutorial.ask_agent("one", "When is the release?")
    assert "Friday" in tutorial.ask_agent("two", "When is the release?", spaces=["team"])
