"""Faults that users of other memory systems have reported, each under the place of its report."""

import hashlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from langchain_core.embeddings import Embeddings

from jiyi import Agent, Memory
from jiyi.text.tokens import count_tokens
from tests.loopback.model import Say, refusal
from tests.talk import say


@pytest.fixture
def user(memory):
    return memory.user("u")


def play(agent, *texts):
    for text in texts:
        agent.ask(text, user="u", session="s")
        agent.memory._services.summaries.wait()


def stated(user):
    return [fact.text for fact in user.facts()]


def facts_reply(fact, quote):
    return json.dumps({"summary": "A summary.", "facts": [{"fact": fact, "quote": quote, "kind": "note"}]})


def given(call):
    return json.loads(call["messages"][1]["content"])


def test_mem0_4573_neither_the_system_prompt_nor_a_recalled_fact_becomes_a_fact(model, memory, user):
    user.remember("Keeps bees")
    model.default = "I am Pebble, and I know that you keep bees."
    model.default_background = facts_reply("Is Pebble", "You are Pebble")
    play(Agent(memory, system_prompt="You are Pebble"), "What about my bees?", *["ok thanks"] * 5)
    assert "Keeps bees" in model.prompt() and model.background_calls
    assert stated(user) == ["Keeps bees"]


def test_synaplan_438_the_assistants_suggestion_is_no_fact(model, agent, user):
    model.script.append("可以试试攀岩。")
    model.default_background = facts_reply("想试试攀岩", "可以试试攀岩")
    play(agent, "周末干点什么好？", *["再说吧"] * 5)
    assert model.background_calls and stated(user) == []


def test_memos_130_a_fact_that_the_words_do_not_support_is_refused(model, agent, user):
    model.default_background = facts_reply("下个月要去云南旅行", "我每周三晚上练二胡")
    play(agent, "我每周三晚上练二胡。", *["好的"] * 5)
    assert model.background_calls and stated(user) == ["每周三晚上练二胡"]


def test_graphiti_312_a_fact_keeps_the_users_language(user):
    say(user, "我最爱吃胡辣汤。")
    (hit,) = user.search("胡辣汤", kind="fact")
    assert "胡辣汤" in hit.text and not any(letter.isascii() for letter in hit.text)


def test_mem0_5867_a_move_retires_the_old_city(user):
    say(user, "I live in Leeds.", "I've moved to Cork.")
    assert [(fact.value, fact.until is None) for fact in user.facts(history=True)] == [("Leeds", False), ("Cork", True)]


def test_mem0_4536_a_change_of_heart_said_twice_is_one_fact(user):
    say(user, "我喜欢跑步", "我现在讨厌跑步", "我现在讨厌跑步")
    assert (user.profile(), len(user.facts(history=True))) == ({"preferences": {"跑步": "不喜欢"}}, 2)


def test_mem0_6515_two_threads_that_remember_the_same_make_one_fact(user):
    together = Barrier(2)

    def remember(_):
        together.wait()
        return user.remember("Drinks oolong").id

    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(remember, range(2)))) == 1
    assert len(user.facts(history=True)) == 1


def test_mem0_4884_chinese_is_found_with_no_embedder(user):
    cat, crawler = say(user, "我养了一只猫叫年糕", "我用Python写爬虫")
    assert [user.search(word, kind="message")[0].id for word in ("年糕", "猫", "python")] == [cat, cat, crawler]


class Colours(Embeddings):
    """Puts red and crimson on one axis, and blue and navy on another. Each model has its own axes."""

    def __init__(self, model, size, red, blue):
        self.model, self.size, self.axes = model, size, {"red": red, "crimson": red, "blue": blue, "navy": blue}

    def embed_query(self, text):
        axis = next((axis for word, axis in self.axes.items() if word in text), None)
        axis = 2 + hashlib.sha256(text.encode()).digest()[0] % (self.size - 2) if axis is None else axis
        return [float(position == axis) for position in range(self.size)]

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


def test_open_webui_28316_vectors_of_two_models_are_never_compared(tmp_path):
    with Memory(tmp_path) as memory:
        red, blue, *_ = say(memory.user("u"), "The door is red.", "The gate is blue.", *map(str, range(10)))
    for embedder in (Colours("a", 16, 0, 1), Colours("b", 32, 0, 1), Colours("c", 32, 1, 0)):
        with Memory(tmp_path, embeddings=embedder) as memory:
            user = memory.user("u")
            assert blue not in [hit.id for hit in user.search("crimson", k=1)]
            memory.flush()
            assert [user.search(word, kind="message")[0].id for word in ("crimson", "navy", "door")] == [red, blue, red]


def test_mem0_3746_forgetting_one_user_leaves_the_other(memory):
    for name in "ab":
        memory.user(name).remember("Keeps bees")
        memory.user(name).remember("Drinks oolong")
    memory.user("a").forget(everything=True)
    assert (stated(memory.user("a")), memory.user("a").search("bees")) == ([], [])
    assert [memory.user("b").search(word)[0].text for word in ("bees", "oolong")] == ["Keeps bees", "Drinks oolong"]


def test_deepagents_270_calls_and_their_results_stay_or_go_together(model, agent, user):
    model.script.append(Say(None, [("calculate", {"expression": "2**90"}), ("get_current_time", {})]))
    play(agent, "Two things, please", "Thank you " * 10)
    sizes = set()
    for budget in range(100, 700):
        window = user.context("Next", "s", budget).window
        called = [call.id for message in window for call in message.tool_calls]
        assert called == [message.tool_call_id for message in window if message.role == "tool"]
        sizes.add(len(called))
    assert sizes == {0, 2}


def test_langchain_38867_a_failed_summary_changes_nothing_and_is_tried_again(model, memory, agent, user):
    model.default_background = refusal(503, "Overloaded")
    play(agent, *(f"Line {number}" for number in range(6)))
    assert (user.context("", "s").summary, len(user.messages("s"))) == ("", 12)
    model.default_background = "A summary."
    memory.flush()
    assert given(model.background_calls[-1]) == given(model.background_calls[0])
    assert user.context("", "s").summary == "A summary."


def test_lobehub_9380_each_summary_call_gets_the_last_summary_and_only_new_rounds(model, agent):
    model.background += (f"Summary {number}" for number in range(20))
    play(agent, *(f"Line {number}" for number in range(60)))
    calls = list(map(given, model.background_calls))
    assert [call["summary"] for call in calls] == ["", *(f"Summary {number}" for number in range(9))]
    heard = [line["user"] for call in calls for line in call["new_rounds"] if "user" in line]
    assert heard == [f"Line {number}" for number in range(60)]


def test_openclaw_70052_chinese_is_not_undercounted(user):
    text = "今天下雨记得带伞" * 250
    say(user, text)
    context = user.context("然后呢", "s", budget=1000)
    assert count_tokens(text) > 1000 >= context.tokens and len(context.window[0].text) < 1000


WRITER = """
import sys, jiyi
from concurrent.futures import ThreadPoolExecutor
user = jiyi.Memory(sys.argv[1]).user("u")
with ThreadPoolExecutor(4) as pool:
    list(pool.map(lambda n: user.add([{"role": "user", "content": f"Line {sys.argv[2]} {n}"}], "s"), range(100)))
"""


@pytest.mark.usefixtures("warm_python")
def test_mem0_7196_processes_and_threads_write_while_another_reads(tmp_path, user):
    location = str(tmp_path / "store")
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, location, name]) for name in "ab"]
    while any(writer.poll() is None for writer in writers):
        user.search("Line")
    assert [writer.returncode for writer in writers] == [0, 0]
    assert len({message.text for message in user.messages("s")}) == 200


def test_mem0_3646_of_a_list_of_parts_only_the_text_is_kept(user):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
    user.add([{"role": "user", "content": [{"type": "text", "text": "Look at this"}, image]}], "s")
    assert [message.text for message in user.messages("s")] == ["Look at this"]


def test_mem0_2614_reasoning_gives_no_fact_and_an_empty_reply_is_tried_again(model, memory, agent, user):
    thought = facts_reply("Owns a yacht", "a yacht")
    model.background += [f"<think>{thought}</think>" + facts_reply("Has bees behind the barn", "bees behind our barn")]
    play(
        agent, "The bees behind our barn are my pride.", "One day this will be a yacht that someone owns.", *["ok"] * 4
    )
    assert stated(user) == ["Has bees behind the barn"]
    model.background += ["", facts_reply("Has goats in the meadow", "goats in our meadow")]
    play(agent, "The goats in our meadow are a handful.", *["ok"] * 5)
    memory.flush()
    assert stated(user) == ["Has bees behind the barn", "Has goats in the meadow"]
