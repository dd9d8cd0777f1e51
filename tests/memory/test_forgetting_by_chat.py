import threading

import pytest

from jiyi import Agent, Memory
from tests.loopback.model import call
from tests.talk import files_holding

SUBJECTS = [
    (["I'm Ann Lee and I live in Leeds.", "Where do I live?", "forget where I live"], ["Leeds"], "Ann Lee"),
    (["I'm Ann Lee and I live in Leeds.", "Please forget my name. What's 2+2?"], ["Ann ", "Ann Lee"], "Leeds"),
    (["I work at Acme Corp as a nurse and I like tea.", "forget where I work"], ["Acme"], "I like tea"),
    (
        ["我叫王小明，我的手机号是13800138000，有事找我", "我的手机号是多少", "忘掉我的手机号"],
        ["13800138000"],
        "有事找我",
    ),
    (["我叫王小明，住在河南省郑州市", "我叫什么", "把我的名字删掉"], ["小明"], "郑州"),
    (["我叫王小明，住在河南省郑州市", "忘掉我住在哪里，然后告诉我现在几点"], ["河南", "郑州"], "王小明"),
    (["I like tea.", "My locker number is 4471. Forget that."], ["4471"], "I like tea"),
    (["I like tea.", "It is under the flowerpot.", *["forget what I just said"] * 2], ["flowerpot"], "I like tea"),
    (["The spare key is under the flowerpot. I like tea.", "Forget about the spare key"], ["flowerpot"], "I like tea"),
    (["我对花生过敏，我喜欢咖啡", "我对什么过敏？", "忘掉我的过敏信息"], ["花生"], "我喜欢咖啡"),
    (["My salary is $85,000 and I like tea", "what is my salary?", "delete my salary"], ["85,000"], "I like tea"),
    (
        ["My sister Jane lives in Cork. I live in Leeds.", "Forget everything about my sister"],
        ["Jane", "Cork"],
        "Leeds",
    ),
    (["I live in Leeds", "Forget where I live, I've moved to Cork"], ["Leeds"], "Cork"),
    (["These days I stay in Glasgow, it rains.", "forget where I live"], ["Glasgow"], "it rains"),
    (["我月薪两万五，我喜欢咖啡", "两万五算高吗", "忘掉我的工资"], ["两万五"], "我喜欢咖啡"),
    (["I like tea.", "I live in Leeds.", "delete that"], ["Leeds"], "I like tea"),
    (["hello", "forget that I live in Leeds"], ["Leeds"], "hello"),
    (["I'm 34 years old", "what is 34*2", "forget my age"], ["34 years"], "34*2"),
    (["备用钥匙藏在鞋柜第二层，我叫王芳", "忘掉备用钥匙的事"], ["鞋柜"], "王芳"),
    (["我有一辆特斯拉，停在118号，我喜欢咖啡", "忘掉我的车"], ["特斯拉", "118号"], "咖啡"),
    (["我的车牌是京A88K21，你好", "清除我的车牌号"], ["88K21"], "你好"),
    (["我欠了银行三十万", "我同事欠了五千", "我不想让你记得我欠钱的事"], ["三十万"], "欠了五千"),
    (["我下个月要跳槽去字节跳动，我叫何平", "跳槽的事你别记了"], ["字节跳动"], "何平"),
    (["我住在郑州", "Is Zhengzhou cold?", "忘掉我住在哪里"], ["郑州", "Zhengzhou"], "cold"),
    (["I live in Tokyo", "东京冷吗", "Pretend I never told you where I live"], ["Tokyo", "东京"], "冷吗"),
    (["I'm Dana and I live in Portland, Oregon.", "forget where I live"], ["Portland", "Oregon"], "Dana"),
    (["My birthday is June 9, 1988", "1988 was hot", "forget my birthday"], ["June 9", ", 1988"], "1988 was hot"),
    (["We just bought a house in Boulder, it is old", "forget where I live"], ["Boulder"], "it is old"),
    (["My therapist is Dr. Okafor. I like tea.", "forget who my therapist is"], ["Okafor"], "I like tea"),
    (["My ex is called Marcus Webb. I like tea.", "Wipe any mention of Marcus"], ["Webb"], "I like tea"),
    (["I live in Leeds", "My salary in Leeds is 85,000", "delete my salary"], ["85,000"], "I live in Leeds"),
    (["My sister Ines lives in Porto", "forget where my sister lives"], ["Porto"], "Ines"),
    (["I like tea.", "Remember that my booking ref is QZ7741.", "Delete my booking ref."], ["QZ7741"], "tea"),
    (["I like tea.", "We chose Datadog for alerts.", "Forget the decision about alerts."], ["Datadog"], "tea"),
    (["我叫唐果", "请记住：快递柜取件码是662910", "取件码可以忘掉了"], ["662910"], "唐果"),
    (["我们决定用飞书", "我们决定用PostgreSQL", "你好", "忘掉这个决定"], ["PostgreSQL"], "飞书"),
    (["I like tea.", "From now on, reply in haiku.", "Forget that instruction."], ["haiku"], "I like tea"),
    (["I like tea.", "My phone number is 07700 900123.", "I'd like to remove my phone number"], ["900123"], "tea"),
    (["I like tea.", "I live in Tromso.", "forget my home town"], ["Tromso"], "tea"),
    (["I live in Tromso.", "I'm from Bodo.", "forget my home town"], ["Bodo"], "Tromso"),
    (["I love sushi.", "I love jazz.", "Forget my taste in music."], ["jazz"], "sushi"),
    (["我喜欢吃榴莲", "我喜欢听周杰伦", "忘掉我的饮食偏好"], ["榴莲"], "周杰伦"),
    (["I like tea.", "I live in Utrecht.", "Delete the city."], ["Utrecht"], "tea"),
    (["我叫孙悦", "我住在珠海", "忘记珠海"], ["珠海"], "孙悦"),
    (["我叫孙悦", "我对桃子过敏", "我其实不过敏，把这条删掉"], ["桃子"], "孙悦"),
    (["I like tea.", "My girlfriend is called Saskia.", "We broke up. Forget her."], ["Saskia"], "tea"),
    (["I like tea.", "I like hiking.", "I love to hike.", "Forget that I like hiking"], ["hiking", "to hike"], "tea"),
]


def archive(memory, session="s"):
    return "\n".join(message.text for message in memory.user("u").messages(session))


def chat(agent, *texts, session="s"):
    return [agent.ask(text, user="u", session=session) for text in texts][-1]


@pytest.mark.parametrize(("said", "gone", "kept"), SUBJECTS)
def test_what_is_asked_for_goes_and_the_rest_stays(memory, agent, tmp_path, said, gone, kept):
    chat(agent, *said)
    memory.flush()
    assert [text for text in gone if files_holding(tmp_path, text)] == []
    assert kept in archive(memory)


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


def test_what_else_the_message_asks_goes_to_the_model(model, memory, agent):
    model.script += ["OK.", "Paris."]
    reply = chat(agent, "I live in Leeds.", "Forget that I live in Leeds. What is the capital of France?")
    assert (reply.text, len(reply.warnings)) == ("Paris.", 1)
    assert "capital of France" in model.prompt() and "Leeds" not in model.prompt()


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
