import pytest
from langchain_core.messages import AIMessage, HumanMessage

from jiyi.offline import OfflineModel

CONFIRMED = {
    "我住在郑州。": "知道了，你住在郑州。",
    "我叫小华。": "很高兴认识你，小华。",
    "我叫小华，对花生过敏，喜欢喝茶": "很高兴认识你，小华。知道了，你对花生过敏，你喜欢喝茶。",
    "我是律师": "知道了，你的职业是律师。",
    "我是四川人": "知道了，你是四川人。",
    "我喜欢机器人": "知道了，你喜欢机器人。",
    "我哥哥叫李强": "知道了，你的哥哥叫李强。",
    "我养了两只猫": "知道了，你养了两只猫。",
    "我對堅果過敏": "知道了，你對堅果過敏。",
    "记住：备用钥匙在邻居家": "记下了：“备用钥匙在邻居家”。",
    "I'm Dana and I live in Leeds.": "Nice to meet you, Dana. Got it, you live in Leeds.",
    "I'm allergic to kiwi. I love jazz. I don't eat pork.": (
        "Got it, you're allergic to kiwi, you love jazz and you do not eat pork."
    ),
    "I have asthma.": "Got it, you have asthma.",
    "I can't stand cilantro.": "Got it, you cannot stand cilantro.",
    "My favourite season is autumn.": "Got it, your favourite season is autumn.",
    "My sister lives in Oslo.": "Got it, your sister lives in Oslo.",
    "I prefer trains over planes.": "Noted: “Prefers trains over planes”.",
    "Remember that the rent is due on the 5th.": "Noted: “The rent is due on the 5th”.",
    "I live in Leeds. Actually I live in York.": "Got it, you live in York.",
}

NOT_NOTED = [
    "Do I live in Leeds?",
    "如果我住在Leeds就好了",
    "I don't live in Leeds any more.",
    'Translate this: "I live in Leeds."',
    "What do you think of this mail?\n\nDear Sam,\nI live in Leeds.\nYours, Kim",
    "Remember that my password is Leeds-77x!Qp",
]


@pytest.mark.parametrize(("said", "reply"), CONFIRMED.items())
def test_a_noted_fact_is_repeated_with_memory_and_without(agent, said, reply):
    assert agent.ask(said, user="u").text == OfflineModel().invoke(said).text == reply


@pytest.mark.parametrize("said", NOT_NOTED)
def test_what_gave_no_fact_is_not_repeated(agent, said):
    assert "Leeds" not in agent.ask(said, user="u").text + OfflineModel().invoke(said).text


@pytest.mark.parametrize("said", CONFIRMED)
def test_forgetting_leaves_no_value_in_the_confirmation(agent, memory, said):
    agent.ask(said, user="u", session="s")
    user = memory.user("u")
    for fact in user.facts():
        user.forget(fact.id)
    left = user.messages("s")[-1].text
    assert "[forgotten]" in left or "[已忘记]" in left
    values = (
        "郑州 小华 花生 茶 律师 四川 机器人 李强 猫 堅果 邻居 Dana Leeds kiwi jazz pork asthma cilantro autumn Oslo"
    )
    assert [value for value in [*values.split(), "trains", "planes", "rent", "York"] if value in left] == []


def test_a_fact_is_confirmed_ahead_of_the_answer_beside_it(agent):
    assert agent.ask("I live in Leeds. What is 6*7?", user="u").text == "Got it, you live in Leeds.\n6*7 = 42"


def test_a_correction_is_confirmed_with_the_new_value():
    history = [HumanMessage("I live in Cork."), AIMessage("OK."), HumanMessage("Sorry, I meant York.")]
    assert OfflineModel().invoke(history).text == "Got it, you live in York."


def test_a_guess_that_replaced_nothing_is_not_confirmed(agent):
    agent.ask("My name is Dana.", user="u", session="first")
    assert agent.ask("I'm Kim.", user="u", session="second").text == "Got it."


def test_an_incognito_turn_confirms_nothing(agent):
    assert agent.ask("I live in Leeds.", user="u", incognito=True).text == "Got it."


def test_a_fact_that_the_store_refused_is_not_confirmed(agent, memory, outage):
    with outage(memory, "write"):
        assert agent.ask("I live in Leeds.", user="u").text == "Got it."
