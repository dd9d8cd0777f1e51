from datetime import UTC, datetime

import pytest

from jiyi import JiyiError
from jiyi.formats import ImportStoppedError, import_file
from tests.formats.samples import (
    START,
    archive,
    chatgpt,
    claude,
    deepseek,
    langchain,
    load,
    node,
    open_webui,
    say,
    texts,
    tree,
    tutorial,
)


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


def test_a_tree_that_names_only_children_is_read_whole(memory):
    conversation = chatgpt("one", "two", "three")
    for number, one in enumerate(conversation["mapping"].values(), 1):
        del one["parent"]
        one["children"] = [f"n{number}"]
    load(memory, conversation)
    assert texts(memory) == ["one", "two", "three"]


ROOT = "00000000-0000-4000-8000-000000000000"


@pytest.mark.parametrize(
    ("parents", "leaf", "shown"),
    [
        ([ROOT, "u0", ROOT, "u2"], None, "cd"),
        ([None, "u0", None, "u2"], None, "cd"),
        ([ROOT, "u0", ROOT, "u2"], "u1", "ab"),
        ([ROOT, "u0", "u1", "u0"], None, "ad"),
        ([ROOT, "u0", "not exported", "u2"], None, "abcd"),
        ([None] * 4, None, "abcd"),
    ],
)
def test_claude_gives_the_branch_that_was_shown(memory, parents, leaf, shown):
    conversation = claude(*"abcd") | {"current_leaf_message_uuid": leaf}
    for message, parent in zip(conversation["chat_messages"], parents, strict=True):
        message["parent_message_uuid"] = parent
    assert load(memory, [conversation]).skipped["other_branch"] == 4 - len(shown)
    assert texts(memory) == list(shown)


def test_deepseek_gives_the_newest_branch_without_its_thinking_and_searches(memory):
    thought = {"THINK": "想一想", "SEARCH": None, "RESPONSE": "清源山。"}
    conversation = deepseek("去哪儿？", "旧的回答", thought, {"THINK": "没想完"}, {"REQUEST": "好", "RESPONSE": "嗯"})
    conversation["mapping"]["3"]["parent"] = "1"
    report = load(memory, [conversation])
    assert (report.formats, report.skipped) == (["deepseek"], {"other_branch": 1, "hidden": 1})
    said = [(one.role, one.text) for one in archive(memory)]
    assert said == [("user", "去哪儿？"), ("assistant", "清源山。"), ("user", "好"), ("assistant", "嗯")]
    assert archive(memory)[0].at.isoformat() == "2025-06-01T10:00:01+08:00"


def test_an_answer_is_never_older_than_its_question(memory):
    conversation = deepseek("one", "two")
    conversation["mapping"]["2"]["message"]["inserted_at"] = "2025-06-01T10:00:00.9+08:00"
    load(memory, [conversation])
    assert len({one.at for one in archive(memory)}) == 1


@pytest.mark.parametrize(
    "wrap", [lambda one: [one], lambda one: one, lambda one: [one["chat"]], lambda one: one["chat"]]
)
@pytest.mark.parametrize("order", [list, reversed])
def test_open_webui_gives_the_current_branch_with_its_times_in_each_of_its_layouts(memory, wrap, order):
    conversation = open_webui("I moved to Truro.", "", "An answer that was not chosen.")
    history = conversation["chat"]["history"]
    history["messages"]["m1"]["output"] = [
        {"type": "reasoning", "content": [{"type": "output_text", "text": "Hm."}]},
        {"type": "message", "content": [{"type": "output_text", "text": "Noted."}]},
    ]
    history["messages"]["m2"] |= {"parentId": "m0", "role": "assistant"}
    history["currentId"] = "m1"
    conversation["chat"] = dict(order(conversation["chat"].items()))
    report = load(memory, wrap(conversation))
    assert (report.formats, report.skipped) == (["open_webui"], {"other_branch": 1})
    assert [(one.text, one.at.timestamp()) for one in archive(memory)] == [
        ("I moved to Truro.", START),
        ("Noted.", START + 1),
    ]


def test_a_chat_is_kept_though_open_webui_names_a_stray_node_as_its_last(memory):
    conversation = open_webui("Well?", "Yes.")
    history = conversation["chat"]["history"]
    history["messages"]["stray"], history["currentId"] = {"content": "Lost", "timestamp": START + 9}, "stray"
    load(memory, [conversation])
    assert texts(memory) == ["Well?", "Yes."]


def test_the_users_of_an_open_webui_admin_s_export_are_kept_apart(memory):
    everyone = [open_webui(f"From {user}") | {"id": user, "user_id": user} for user in ("ann", "bob", "shared-ann")]
    with pytest.raises(JiyiError, match="holds 2 users"):
        load(memory, everyone)
    assert load(memory, everyone, user="ann").skipped == {"other_user": 2}
    load(memory, everyone, user=None)
    assert {user.id: texts(memory, user.id) for user in memory.users()} == {"ann": ["From ann"], "bob": ["From bob"]}


@pytest.mark.parametrize(
    ("make", "written", "shown"),
    [
        (chatgpt, "Dry.\ue200cite\ue202turn0search1\ue202turn0search2\ue201 Go.", "Dry. Go."),
        (chatgpt, 'See \ue200entity\ue202["city","Leeds","in England"]\ue201.', "See Leeds."),
        (chatgpt, "Ask \ue200url\ue202the council\ue202turn0search0\ue201.", "Ask the council."),
        (chatgpt, '\ue200image_group\ue202{"query":["x"]}\ue201\n\ue203Dry.\ue204\ue206', "Dry."),
        (chatgpt, "A\ue200entity\ue202[broken\ue201【4:0†source】:contentReference[oaicite:1]{index=1}.", "A."),
        (chatgpt, "【注意】带伞。", "【注意】带伞。"),
        (claude, "Here.\n\n<antThinking>A list.</antThinking>\n\nApples.", "Here.\n\nApples."),
        (claude, "Here.<antThinking>It was cut off", "Here."),
        (claude, '<antArtifact identifier="a" title="Snacks">\nApples.\n</antArtifact>', "Apples."),
        (claude, "```\nThis block is not supported on your current device yet.\n```\n\nDone.", "Done."),
        (claude, "The tag `<antThinking>` hides text.", "The tag `<antThinking>` hides text."),
        (deepseek, "晴[citation:1][citation:12]，微风[reference:0]。见[1]。", "晴，微风。见[1]。"),
        (open_webui, '<details type="reasoning" done="true">\n<summary>Hm</summary>\n> `a\n</details>\nYes.', "Yes."),
        (open_webui, 'So.\n<details type="tool_calls" result="7"></details>\nSeven.', "So.\nSeven."),
        (open_webui, "<think>Hm.</think>\n\nYes.", "Yes."),
        (open_webui, "◁think▷Hm.◁/think▷Yes.", "Yes."),
        (open_webui, "<|begin_of_thought|>Hm.<|end_of_thought|><|begin_of_solution|>Yes.<|end_of_solution|>", "Yes."),
        (open_webui, '<details id="1" type="tool_calls">7</details>Seven.', "Seven."),
        (open_webui, "A cat: ![cat](data:image/png;base64,iVBOR+/=) ![a](a.png)", "A cat:  ![a](a.png)"),
        (deepseek, "晴[!reference:3]。", "晴。"),
        (open_webui, "Use <details>a fold</details> or <think>.", "Use <details>a fold</details> or <think>."),
    ],
)
def test_an_answer_is_stored_as_it_was_shown(memory, make, written, shown):
    load(memory, [make("Well?", written)])
    assert texts(memory) == ["Well?", shown]


@pytest.mark.parametrize("make", [chatgpt, claude, deepseek, open_webui])
def test_markup_that_the_user_typed_stays(memory, make):
    typed = '<think>a</think> <antThinking>b</antThinking> [citation:1] <details type="reasoning">c</details>【1†d】'
    load(memory, [make(typed)])
    assert texts(memory) == [typed]


@pytest.mark.parametrize(
    "data",
    [
        [chatgpt("hello") | {"is_do_not_remember": True}],
        [chatgpt("", " ")],
        [claude("")],
        [deepseek({"REQUEST": "", "THINK": "hm"})],
        [open_webui("")],
        {"results": [{"id": "1", "memory": "Likes tea", "event": "DELETE"}]},
    ],
)
def test_a_file_that_yields_no_message_is_an_error(memory, data):
    with pytest.raises(ImportStoppedError, match=r"no message to store.*Nothing was added") as stopped:
        load(memory, data)
    assert stopped.value.report.skipped
    assert memory.users() == []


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


@pytest.mark.parametrize(
    "data",
    [
        {"results": [{"id": "1", "memory": "Likes tea", "expiration_date": None}]},
        {"count": 1, "next": None, "results": [{"id": "1", "memory": "Likes tea", "structured_attributes": {"a": 1}}]},
        {"relations": [{"source": "a"}], "results": [{"id": "1", "memory": "Likes tea", "history": {"a": 1}}]},
        [{"id": "1", "memory": "Likes tea", "user_id": "ann", "created_at": None, "attributed_to": "user"}],
    ],
)
def test_mem0_may_add_fields_that_are_not_known(memory, data):
    assert load(memory, data).formats == ["mem0"]
    assert texts(memory) == ["Likes tea"]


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


def test_mem0_s_metadata_is_masked_and_kept_to_filter_by(memory):
    tea = {"memory": "Likes tea", "metadata": {"app": "shop", "password": "Tr0ub4dor"}, "categories": ["food"]}
    jazz = {"memory": "Likes jazz", "metadata": None, "agent_id": "dj", "run_id": None}
    report = load(memory, {"results": [tea, jazz, {"memory": "Has a cat", "metadata": {"page": "x" * 5000}}]})
    assert (report.added["facts"], report.skipped, report.masked) == (3, {"metadata": 1}, 1)
    assert [one.metadata for one in archive(memory)] == [
        {"app": "shop", "password": "[masked password]", "categories": ["food"]},
        {"agent_id": "dj"},
        {},
    ]
    assert [one.text for one in memory.user("ming").facts(where={"categories": "food"})] == ["Likes tea"]


def test_a_list_of_messages_keeps_their_metadata(memory):
    load(memory, [{"role": "user", "content": "你好", "metadata": {"工单": 7}}, {"role": "assistant", "content": "好"}])
    assert [one.metadata for one in archive(memory)] == [{"工单": 7}, {}]
