from datetime import UTC, datetime

import pytest

from jiyi import JiyiError
from jiyi.formats import import_file
from tests.formats.samples import START, archive, chatgpt, claude, langchain, load, node, say, texts, tree, tutorial


def test_chatgpt_gives_the_branch_that_the_user_sees_with_its_times(memory):
    conversation = tree(
        {"id": "root", "parent": None, "message": None},
        node("system", "root", "system", ""),
        node("custom", "system", "user", "x", metadata={"is_visually_hidden_from_conversation": True}),
        node("q", "custom", "user", [{"asset_pointer": "file"}, "What is it?"], START),
        node("old", "q", "assistant", "A dog.", START + 1),
        node("call", "q", "assistant", "search()", recipient="browser"),
        node("result", "call", "tool", "cats"),
        node("a", "result", "assistant", [{"content_type": "audio_transcription", "text": "A cat."}]),
        node("picture", "a", "user", [{"asset_pointer": "file"}]),
    )
    report = load(memory, {"conversations": [conversation, chatgpt("x", name="d") | {"is_do_not_remember": True}, 7]})
    at = datetime.fromtimestamp(START, UTC)
    assert [(one.role, one.text, one.at) for one in archive(memory)] == [
        ("user", "What is it?", at),
        ("assistant", "A cat.", at),
    ]
    skipped = {"hidden": 2, "other_branch": 1, "tool": 2, "no_text": 1, "do_not_remember": 1, "malformed": 1}
    assert report.skipped == skipped


def test_chatgpt_with_no_current_node_takes_the_newest_leaf(memory):
    leaves = node("new", "q", "assistant", "new", START + 9), node("old", "q", "assistant", "old", START + 1)
    load(memory, [tree(node("q", None, "user", "q", START), *leaves, current_node=None)])
    assert texts(memory) == ["q", "new"]


def test_a_cycle_of_parents_ends(memory):
    load(memory, tree(node("q", "a", "user", "q"), node("a", "q", "assistant", "a")))
    assert texts(memory) == ["q", "a"]


def test_claude_gives_text_blocks_and_no_thinking(memory):
    conversation = claude("hello", "", "", "thinking aloud")
    thinking = {"type": "thinking", "thinking": "hm"}
    conversation["chat_messages"][1]["content"] = [thinking, {"type": "tool_use"}, {"type": "text", "text": "hi"}]
    conversation["chat_messages"][3]["content"] = [thinking]
    assert load(memory, [conversation]).skipped == {"no_text": 2}
    assert texts(memory) == ["hello", "hi"]
    assert archive(memory)[1].at == datetime(2024, 1, 1, 0, 0, 1, tzinfo=UTC)


def test_langchain_gives_what_was_said_and_reports_the_rest(memory):
    history = [
        {"type": "system", "data": {"content": "Be brief."}},
        {"type": "human", "data": {"content": [{"type": "text", "text": "Weather?"}], "name": "Ming"}},
        {"type": "ai", "data": {"content": "", "tool_calls": [{"name": "weather"}]}},
        {"type": "tool", "data": {"content": "sunny"}},
        {"lc": 1, "type": "constructor", "kwargs": {"type": "ai", "content": "Sunny."}},
        None,
    ]
    assert load(memory, history).skipped == {"hidden": 1, "tool": 2, "malformed": 1}
    assert [(one.name, one.text) for one in archive(memory)] == [("Ming", "Weather?"), (None, "Sunny.")]


@pytest.mark.parametrize("role", [{}, {"role": None}, {"role": ""}])
def test_a_message_with_no_role_is_reported_and_not_taken_for_the_assistant_s(memory, role):
    assert load(memory, [role | {"content": "one"}, {"role": "ai", "content": "ok"}]).skipped == {"malformed": 1}
    assert texts(memory) == ["ok"]


def test_langchain_histories_that_start_apart_are_separate_sessions(memory):
    load(memory, langchain("one", "ok"))
    load(memory, langchain("two", "ok"))
    assert texts(memory) == ["one", "ok", "two", "ok"]
    assert len(memory.user("ming").sessions()) == 2


def memories(*rows):
    at = "2024-07-20T01:30:00-07:00"
    return {"results": [{"id": text, "memory": text, "created_at": at, "user_id": user} for user, text in rows]}


def test_mem0_memories_become_facts_with_their_times(memory):
    load(memory, memories(("alice", "Is allergic to peanuts")))
    (fact,) = memory.user("ming").facts()
    assert (fact.text, fact.since) == ("Is allergic to peanuts", datetime(2024, 7, 20, 8, 30, tzinfo=UTC))
    assert fact.source == archive(memory)[0].id


def test_two_people_are_never_merged_into_one(memory):
    both = memories(("alice", "Likes tea"), ("bob", "Likes jazz"))
    with pytest.raises(JiyiError, match="holds 2 users"):
        load(memory, both)
    assert load(memory, both, user="alice").skipped == {"other_user": 1}
    assert (texts(memory, "alice"), texts(memory, "bob")) == (["Likes tea"], [])
    load(memory, both, user=None)
    assert (texts(memory, "alice"), texts(memory, "bob")) == (["Likes tea"], ["Likes jazz"])


def test_the_tutorial_s_history_keeps_its_sessions_and_summary(memory):
    history = tutorial("你好", "你好！")
    history["s"].insert(0, {"role": "system", "content": "【对话摘要】聊过天气"})
    assert load(memory, history).added == {"messages": 2, "summaries": 1}
    assert "聊过天气" in memory.user("ming").context("?", session="s").summary
    assert not load(memory, history).added


def test_a_window_that_has_slid_adds_only_its_new_rounds(memory):
    load(memory, tutorial("one", "ok", "two", "ok"))
    load(memory, tutorial("two", "ok", "three", "ok"))
    assert texts(memory) == ["one", "ok", "two", "ok", "three", "ok"]


def test_the_store_s_own_history_file_adds_nothing(memory):
    say(memory, "one", "ok")
    assert load(memory, tutorial("one", "ok")).skipped == {"heard": 2}


@pytest.mark.parametrize("wrap", [lambda profile: profile, lambda profile: {"someone": profile}])
def test_a_profile_fills_gaps_and_replaces_nothing(memory, wrap):
    say(memory, "我住在杭州。")
    load(memory, wrap({"name": "小明", "city": "郑州", "preferences": {"火锅": "喜欢"}}))
    assert memory.user("ming").profile() == {"name": "小明", "city": "杭州", "preferences": {"火锅": "喜欢"}}


@pytest.mark.parametrize(
    ("name", "count", "last"),
    [("chatgpt-2025", 10, "Forests"), ("chatgpt-branches", 6, "Sure"), ("claude-thinking", 2, "Hello there")],
)
def test_real_exports_are_read(memory, shared, name, count, last):
    assert import_file(memory, shared / "exports" / f"{name}.json", user="ming").added["messages"] == count
    assert texts(memory)[-1].startswith(last)
