"""What must leave a user's facts alone."""

import gzip
import json

import pytest

from jiyi.memory import summary
from jiyi.memory.facts.model_facts import Proposal
from tests.memory.speaking import propose, say, texts

KNOWN = (
    "I'm Ivo, I live in Cork and I work at Initech. I'm 41. My phone number is 021 555 0100.",
    "I live at 4 Mill Road. I'm a nurse. The deadline is Friday. Always answer in English.",
)
ORDINARY = """
I am Groot
I'm Sagittarius
i am hangry
I called Sam
I go by tram
Call me dumb
The name is Untitled
My name is blank
I live in the EU
我家在停电
我们搬到飞书了
name is undefined
Lasagna here
This is Max
I'm in Paris
We moved to Kafka
Moved to Done
Living in Oslo
I live in spreadsheets
I live near Tesco
We are based in Ohio
The city is Oslo
I don't live there
I have lived in Cork for years now
I work at speed
I'm 5
I want to retire by the time I'm 60
I'm a pretty careful driver
My number is 4455667
The deadline is tight
Answer in French
Be more concise
Stop asking and list the steps
Stop using Python 2
Always use fresh Thai basil
I hate chili and always avoid long menus
Never put metal in the oven
From now on, send the invoices to Ann
In future, add eggs to my list
Make it respond with JSON by default
Give me three short answers
Make the error messages shorter
我是白羊
我是周末
住下以后想去逛逛
我住在北京饭店
我在如家住
本人金牛
用日语回答
别再问了
以后少喝点酒
以后请把发票寄到公司
默认用UTF-8
接下来的代码用Python写
""".strip().splitlines()


@pytest.fixture
def ivo(memory):
    user = memory.user("u1")
    say(user, *((None, text) for text in KNOWN))
    return user


def harm(user, text):
    """The facts that a message retires, and the instructions that it adds."""
    before = user.facts()
    say(user, (None, text))
    after = {fact.id: fact for fact in user.facts()}
    retired = [fact.text for fact in before if not after.pop(fact.id, None)]
    return retired + [fact.text for fact in after.values() if fact.kind == "instruction"]


def test_ordinary_words_retire_no_fact_and_give_no_instruction(ivo):
    assert len(ivo.facts()) == 9
    assert {text: found for text in ORDINARY if (found := harm(ivo, text))} == {}


def test_nor_do_the_shared_ordinary_messages(ivo, shared):
    folder = shared / "cases" / "harmless"
    lines = (folder / "ordinary.jsonl").read_text(encoding="utf-8").splitlines()
    lines += gzip.decompress((folder / "requests.jsonl.gz").read_bytes()).decode().splitlines()[::10]
    assert {text: found for line in lines if (found := harm(ivo, text := json.loads(line)["text"]))} == {}


@pytest.mark.parametrize(
    "text", ["My name is Ives.", "Call me Ives.", "我叫艾福", "I moved to Tromsø.", "我搬到潮州了", "以后用中文回答"]
)
def test_a_plain_statement_still_replaces(ivo, text):
    assert harm(ivo, text)


def test_a_guess_fills_an_empty_slot_and_can_be_mended_at_once(memory):
    user = memory.user("u1")
    say(user, (None, "I'm Jon"), (None, "Sorry, I'm John"), (None, "I'm Sagittarius"))
    assert user.profile() == {"name": "John"}


@pytest.mark.parametrize(
    ("said", "proposal"),
    [
        ("我在巴黎", Proposal("住在巴黎", "我在巴黎")),
        ("I am Groot", Proposal("Name is Groot", "I am Groot")),
        ("Answer in French", Proposal("Answer in French", "Answer in French")),
    ],
)
def test_a_models_guess_changes_nothing_either(ivo, said, proposal):
    before = texts(ivo)
    say(ivo, (None, said))
    propose(ivo, proposal)
    assert texts(ivo) == before


def test_a_model_may_keep_a_lasting_wish_that_the_rules_pass_over(ivo):
    say(ivo, (None, "Never use the passive voice."))
    propose(ivo, Proposal("Never use the passive voice", "Never use the passive voice", kind="instruction"))
    assert (ivo.facts()[-1].kind, ivo.facts()[-1].text) == ("instruction", "Never use the passive voice")


def test_extracts_hold_own_words_only_and_no_guess_overtakes_one(memory):
    user = memory.user("u1")
    said = [
        "<context>I live in Oslo.</context>\nMy name is Ivo.",
        "Is this a good bio?\nMy name is Ann.",
        "I am Groot.",
        "Next step: call the plumber tomorrow.",
    ]
    say(user, *((None, text) for text in said))
    assert summary.extend("", user.messages(), 600).splitlines() == ["My name is Ivo.", *said[2:]]


@pytest.mark.parametrize(
    "text", ["My niece wrote it for class. My name is Pip. I live in Oz.", "这是他的作文，我叫豆豆"]
)
def test_a_name_after_talk_of_a_text_replaces_none(memory, text):
    user = memory.user("u")
    user.add([{"role": "user", "content": said} for said in ("My name is Ann. I live in Leeds.", text)])
    assert user.profile() == {"name": "Ann", "city": "Leeds"}


@pytest.mark.parametrize("opening", ["您好：\n", "跟你说："])
def test_a_colon_after_addressing_the_assistant_sets_nothing_aside(memory, opening):
    memory.user("u").add([{"role": "user", "content": f"{opening}我对青霉素过敏。"}])
    assert [fact.kind for fact in memory.user("u").facts()] == ["safety"]
