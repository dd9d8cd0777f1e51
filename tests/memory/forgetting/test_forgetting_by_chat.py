import threading
from datetime import UTC, datetime, timedelta

import pytest

from jiyi import Agent, JiyiError, Memory
from tests.loopback.model import call
from tests.talk import files_holding

AT_ONCE = [
    (["我喜欢咖啡", "我老公叫周大海", "你能忘掉我老公叫什么吗？"], ["周大海"], "咖啡"),
    (["I'm Ann Lee and I live in Leeds.", "Where do I live?", "forget where I live"], ["Leeds"], "Ann Lee"),
    (["I work at Acme Corp as a nurse and I like tea.", "forget where I work"], ["Acme"], "as a nurse"),
    (["我的手机号是13800138000，有事找我", "我的手机号是多少", "忘掉我的手机号"], ["13800138000"], "有事找我"),
    (["我叫王小明，住在河南省郑州市", "我叫什么", "忘掉我的名字"], ["小明"], "郑州"),
    (["我叫王小明，住在河南省郑州市", "我住在哪里？", "忘掉我住在哪里"], ["河南", "郑州"], "王小明"),
    (["I like tea.", "It is under the flowerpot.", *["forget what I just said"] * 2], ["flowerpot"], "I like tea"),
    (["我对花生过敏，我喜欢咖啡", "我对什么过敏？", "忘掉我的过敏信息"], ["花生"], "我喜欢咖啡"),
    (["My salary is $85,000 and I like tea", "what is my salary?", "forget my salary"], ["85,000"], "I like tea"),
    (["hello", "forget that I live in Leeds"], ["Leeds"], "hello"),
    (["I'm 34 years old", "what is 34*2", "forget my age"], ["34 years"], "34*2"),
    (["备用钥匙藏在鞋柜第二层，我叫王芳", "备用钥匙在哪里？", "忘掉备用钥匙的事"], ["鞋柜"], "王芳"),
    (["I'm Dana and I live in Portland, Oregon.", "forget where I live"], ["Portland", "Oregon"], "Dana"),
    (["My birthday is June 9, 1988", "1988 was hot", "forget my birthday"], ["June 9", ", 1988"], "1988 was hot"),
    (["I like tea.", "From now on, reply in haiku.", "Forget that instruction."], ["haiku"], "I like tea"),
    (["I like tea.", "I live in Utrecht.", "Forget Utrecht"], ["Utrecht"], "I like tea"),
    (["I like tea.", "I live in Utrecht.", "Delete my address from your memory"], ["Utrecht"], "I like tea"),
    (["I live in Tromso.", "I'm from Bodo.", "forget my home town"], ["Bodo"], "Tromso"),
    (["I like tea.", "I like hiking.", "I love to hike.", "Forget that I like hiking"], ["hiking", "to hike"], "tea"),
]
AFTER_A_YES = [
    (["I like tea.", "My wife is called Laura.", "Forget what my wife is called"], ["Laura"], "I like tea"),
    (["My email is a@b.org", "Should the flyer show my email or not?", "Forget my email."], ["a@b.org"], "flyer"),
    (["I'm Ann Lee and I live in Leeds.", "Please forget my name. What's 2+2?"], ["Ann ", "Ann Lee"], "Leeds"),
    (["我叫王小明，住在河南省郑州市", "我叫什么", "把我的名字删掉"], ["小明"], "郑州"),
    (["我叫王小明，住在河南省郑州市", "忘掉我住在哪里，然后告诉我现在几点"], ["河南", "郑州"], "王小明"),
    (["I like tea.", "My locker number is 4471. Forget that."], ["4471"], "I like tea"),
    (["The spare key is under the flowerpot. I like tea.", "Forget about the spare key"], ["flowerpot"], "I like tea"),
    (["My salary is $85,000 and I like tea", "what is my salary?", "delete my salary"], ["85,000"], "I like tea"),
    (["My sister Jane lives in Cork. I live in Leeds.", "Forget all about my sister"], ["Jane", "Cork"], "Leeds"),
    (["I live in Leeds", "Forget where I live, I've moved to Cork"], ["Leeds"], "Cork"),
    (["These days I stay in Glasgow, nice place.", 'forget "Glasgow"'], ["Glasgow"], "nice place"),
    (["I like tea.", "I live in Leeds.", "delete that"], ["Leeds"], "I like tea"),
    (["My therapist is Dr. Okafor. I like tea.", "forget who my therapist is"], ["Okafor"], "I like tea"),
    (["My ex is called Marcus Webb. I like tea.", "Forget everything about Marcus"], ["Marcus", "Webb"], "I like tea"),
    (["I live in Leeds", "My salary in Leeds is 85,000", "forget my salary"], ["85,000"], "I live in Leeds"),
    (["I like tea.", "Remember that my booking ref is QZ7741.", "Delete my booking ref."], ["QZ7741"], "tea"),
    (["I like tea.", "We chose Datadog for alerts.", "Forget the decision about alerts."], ["Datadog"], "tea"),
    (["我们决定用飞书", "我们决定用PostgreSQL", "你好", "忘掉这个决定"], ["PostgreSQL"], "飞书"),
    (["I like tea.", "I live in Utrecht.", "Delete the city."], ["Utrecht"], "tea"),
    (["I like tea.", "I'm allergic to eggs.", "I'm allergic to soy.", "Forget my allergy"], ["eggs", "soy"], "tea"),
    (["I like tea.", "I love jazz.", "Forget jazz"], ["jazz"], "tea"),
    (["我叫孙悦", "我的手机号是13800138000", "忘记我的手机号"], ["13800138000"], "孙悦"),
]


def archive(memory, session="s"):
    return "\n".join(message.text for message in memory.user("u").messages(session))


def chat(agent, *texts, session="s"):
    return [agent.ask(text, user="u", session=session) for text in texts][-1]


@pytest.mark.parametrize(("said", "gone", "kept"), AT_ONCE)
def test_an_explicit_request_is_met_at_once_and_the_rest_stays(memory, agent, tmp_path, said, gone, kept):
    assert chat(agent, *said).pending == []
    memory.flush()
    assert [text for text in gone if files_holding(tmp_path, text)] == []
    assert kept in archive(memory)


@pytest.mark.parametrize(("said", "gone", "kept"), AFTER_A_YES)
def test_any_other_request_shows_what_would_go_and_waits_for_a_yes(memory, agent, tmp_path, said, gone, kept):
    question = chat(agent, *said)
    assert len(question.pending) == 1
    assert all(text.strip() in question.text and text.strip() in archive(memory) for text in gone)
    chat(agent, "yes")
    memory.flush()
    assert [text for text in gone if files_holding(tmp_path, text)] == []
    assert kept in archive(memory)


@pytest.mark.parametrize(
    "text",
    [
        "When the user signs out, wipe the current session.",
        "Forget the shrimp, use tofu",
        "删除我的送货地址",
        "Remove my name",
        "Forget it.",
        "Is this rude?\nForget my name.",
    ],
)
def test_an_ambiguous_wording_reaches_the_model_as_it_is_and_erases_nothing(model, memory, agent, text):
    chat(agent, "I'm Ann, I live in Leeds and I'm allergic to shrimp.")
    before = memory.user("u").facts(), archive(memory)
    assert chat(agent, text).text == "OK."
    assert model.prompt().endswith(text)
    assert memory.user("u").facts() == before[0] and archive(memory).startswith(before[1])


def test_the_reply_names_what_went_and_what_stayed_and_the_archive_gets_no_copy(memory, agent):
    reply = chat(agent, "I will call the bank.", "My name is Will.", "Forget my name").text
    went, stayed = reply.split("I left these")
    assert "Name is Will" in went and "I will call the bank." in stayed
    assert "Will" not in archive(memory)


def test_a_conversation_goes_at_once_unless_it_would_take_a_safety_fact(memory, agent):
    chat(agent, "I like tea.", "Forget this conversation")
    question = chat(agent, "I'm allergic to eggs.", "Forget this conversation", session="other")
    assert [fact.text for fact in memory.user("u").facts()] == ["Allergic to eggs"]
    assert "Allergic to eggs" in question.text
    chat(agent, "yes", session="other")
    assert (memory.user("u").facts(), memory.user("u").messages("other")) == ([], [])


def test_a_yes_erases_what_was_shown_and_nothing_that_has_come_since(memory, agent):
    chat(agent, "I'm allergic to eggs.", "I'm allergic to soy.", "Forget my allergies")
    chat(agent, "I'm allergic to kiwis.", session="other")
    chat(agent, "yes")
    assert [fact.value for fact in memory.user("u").facts()] == ["kiwis"]


def test_an_erasure_is_confirmed_by_its_id_and_only_once(memory, agent):
    first = chat(agent, "I like tea.", "I like jazz.", "Forget tea").pending[0]
    second = chat(agent, "Forget jazz").pending[0]
    with pytest.raises(JiyiError, match="not the calls"):
        agent.confirm(True, "u", "s", calls=[first.id])
    assert second.args == {"erase": ["Likes jazz"]}
    assert "Likes jazz" in agent.confirm(True, "u", "s", calls=[second.id]).text
    chat(agent, "yes")
    assert [fact.text for fact in memory.user("u").facts()] == ["Likes tea"]


def test_a_request_is_never_taken_for_the_thing_that_it_names(model, memory, agent):
    model.script += ["OK.", call("forget_from_memory", subject="my debt"), "Which words?"]
    reply = chat(agent, "I owe my brother 4,000.", "I'd rather you let go of my debt. It weighs on me.")
    assert (reply.text, reply.pending) == ("Which words?", [])


def test_a_reply_that_is_no_plain_yes_is_told_once_that_nothing_was_erased(model, memory, agent):
    model.script += ["OK.", "Done, all gone."]
    reply = chat(agent, "I like tea.", "Forget everything about me", "Sure thing, friend")
    assert reply.text.endswith("so nothing was erased.)") and memory.user("u").facts()
    assert chat(agent, "Hello").text == "OK."


def test_a_subject_that_names_too_much_is_refused(memory, agent, monkeypatch):
    monkeypatch.setattr("jiyi.memory.forgetting.selection.MOST_NAMED", 2)
    reply = chat(agent, *(f"The attic holds box {n}." for n in range(3)), "Forget everything about the attic")
    assert ("Nothing was erased" in reply.text, reply.pending) == (True, [])


def test_a_late_yes_erases_nothing_and_says_so(tmp_path):
    times = [datetime(2026, 6, 1, tzinfo=UTC)]
    with Memory(tmp_path / "store", clock=lambda: times[-1]) as memory:
        chat(Agent(memory), "I like tea.", "Forget everything about me")
        times.append(times[0] + timedelta(minutes=11))
        assert "Nothing was erased" in chat(Agent(memory), "yes").text
        assert memory.user("u").facts()


@pytest.mark.parametrize("broken", [["write"], ["read", "write"]])
def test_an_erasure_that_fails_after_the_yes_says_so(model, memory, agent, outage, broken):
    chat(agent, "I like tea.", "Forget everything about me")
    with outage(memory, *broken):
        assert "could not finish" in chat(agent, "yes").text
    assert (len(memory.user("u").facts()), len(model.turns)) == (1, 1)


def test_an_incognito_turn_cannot_ask(memory, agent):
    chat(agent, "I like tea.")
    reply = agent.ask("Forget everything about me", "u", "s", incognito=True)
    chat(agent, "yes")
    assert ("Nothing was erased" in reply.text, reply.pending, len(memory.user("u").facts())) == (True, [], 1)


@pytest.mark.parametrize(
    "text", ["I forgot my keys", "别忘了我住在哪里", "Don't forget where I live", "Did you forget me?"]
)
def test_other_talk_of_forgetting_erases_nothing(memory, agent, text):
    chat(agent, "I live in Leeds.", text)
    assert memory.user("u").profile() == {"city": "Leeds"}


@pytest.mark.parametrize(
    "said",
    [
        ["My name is Ann.", "Suggest a name for my bakery", "Forget that name."],
        ["我叫孙悦", "给我的面包店起个名字", "忘掉这个名字"],
        ["Always answer in French.", "Explain the offside rule", "Forget that rule."],
        ["My name is Ann. Write a cover letter.", "Remove the name."],
        ["I hate olives.", "Remove olives."],
        ["I love jazz.", "Forget my food preferences."],
        ["I live in Leeds.", "I want to delete my address. Where is that on eBay?"],
        ["我住在包头", "忘记密码"],
    ],
)
def test_a_request_that_points_at_something_else_leaves_the_fact(memory, agent, said):
    chat(agent, *said)
    assert len(memory.user("u").facts()) == 1
    assert said[0] in archive(memory)


def test_a_note_goes_with_its_topic(memory, agent, tmp_path):
    chat(agent, "记住备用钥匙在花盆下", "Remember that the safe is behind the painting")
    for topic in ("备用钥匙", "safe"):
        memory.user("u").forget(about=topic)
    assert files_holding(tmp_path, "花盆") == files_holding(tmp_path, "painting") == []


def test_no_model_hears_a_request_or_can_claim_to_have_met_it(model, memory, agent):
    chat(agent, "I live in Leeds.")
    assert "erased" in chat(agent, "forget where I live").text
    assert "nothing was erased" in chat(agent, "forget where I live").text
    assert len(model.turns) == 1
    chat(agent, "Where do I live?")
    assert "Leeds" not in model.prompt()


def test_a_model_that_proposes_still_answers_the_rest_and_code_asks(model, memory, agent, tmp_path):
    model.script += ["OK.", call("forget_from_memory", subject="where I live"), "Paris."]
    chat(agent, "I live in Leeds.")
    stream = agent.stream("Forget that I live in Leeds. What is the capital of France?", "u", "s")
    assert "".join(stream) == stream.reply.text
    assert stream.reply.text.startswith("Paris.\n\nShall I erase") and "- Lives in Leeds" in stream.reply.text
    chat(agent, "yes")
    assert files_holding(tmp_path, "Leeds") == [] and "capital of France" in archive(memory)


@pytest.mark.parametrize(("request_", "yes"), [("Forget everything about me", "yes"), ("忘掉关于我的一切", "确认")])
def test_erasing_everything_asks_first_even_across_a_restart(memory, agent, tmp_path, request_, yes):
    assert yes in chat(agent, "I live in Leeds.", request_).text
    assert memory.user("u").profile() == {"city": "Leeds"}
    with Memory(tmp_path / "store") as again:
        chat(Agent(again), yes)
    assert (memory.users(), files_holding(tmp_path, "Leeds")) == ([], [])


@pytest.mark.parametrize("replies", [["no"], ["what time is it?", "yes"], ["yes, but keep my city"]])
def test_any_other_reply_keeps_everything(memory, agent, replies):
    chat(agent, "I live in Leeds.", "Forget everything about me", *replies)
    assert memory.user("u").profile() == {"city": "Leeds"}


def test_a_yes_in_another_session_or_to_a_models_words_erases_nothing(model, memory, agent):
    question = chat(agent, "I live in Leeds.", "Forget everything about me").text
    model.script.append(question)
    chat(agent, "Tell me something", "yes", session="other")
    assert memory.user("u").profile() == {"city": "Leeds"}


def test_a_store_that_is_down_never_claims_to_have_forgotten(tmp_path):
    (tmp_path / "file").touch()
    assert "could not finish" in chat(Agent(Memory(tmp_path / "file")), "forget where I live").text


def test_what_a_tool_found_about_the_value_goes_too(model, memory, tmp_path):
    def locate(city: str) -> str:
        """Find a city."""
        return "Zhengzhou, 34.75 N"

    model.script += ["好的", call("locate", city="郑州"), "在北纬34度"]
    chat(Agent(memory, tools=[locate]), "我住在郑州", "我家在北纬多少度？", "忘掉我住在哪里")
    assert files_holding(tmp_path, "郑州") == files_holding(tmp_path, "Zhengzhou") == []


def test_an_answer_that_was_being_written_does_not_bring_the_value_back(model, memory, agent, tmp_path):
    chat(agent, "I live in Leeds.")

    def forgetting_meanwhile(body):
        with Memory(tmp_path / "store") as other:
            other.user("u").forget(about="Leeds")
        return "It rains a lot in Leeds, so take a coat."

    model.script.append(forgetting_meanwhile)
    chat(agent, "Do I need a coat?", session="other")
    assert files_holding(tmp_path, "Leeds") == []
    assert "so take a coat" in archive(memory, "other")


def test_a_summary_that_was_being_written_does_not_bring_the_value_back(model, memory, agent, tmp_path):
    asked, forgotten = threading.Event(), threading.Event()

    def slowly(body):
        asked.set()
        forgotten.wait(30)
        return "The user lives in Leeds."

    model.background.append(slowly)
    chat(agent, "I live in Leeds.", *["Hello again"] * 5)
    assert asked.wait(30)
    chat(agent, "forget where I live")
    forgotten.set()
    memory.flush()
    assert files_holding(tmp_path, "Leeds") == []


def test_a_summary_in_other_words_is_made_anew(model, memory, agent, tmp_path):
    model.background.append("The user lives in the capital of Henan.")
    chat(agent, "我住在郑州", "我喜欢咖啡", *["你好"] * 4)
    memory.flush()
    chat(agent, "忘掉我住在哪里")
    assert files_holding(tmp_path, "Henan") == []
    assert "咖啡" in memory.user("u").context("", "s").summary
