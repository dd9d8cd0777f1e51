import json
import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from jiyi.memory.notes import Note, memory_block, recalled_block, today_line
from jiyi.offline import OfflineModel
from jiyi.offline import chinese as zh
from jiyi.offline import english as en
from jiyi.offline.languages import Phrasebook
from jiyi.settings import Settings
from jiyi.text.requests import chinese, english
from jiyi.tools import builtin_tools
from tests.offline.playing import NOW, conversations

TOOLS = builtin_tools(Settings())
MODEL = OfflineModel().bind_tools(TOOLS)
MAY, APRIL = date(2026, 5, 20), date(2026, 4, 2)


def ask(question, memory=(), recalled=(), window=()):
    messages = [SystemMessage(f"Be brief.\n\n{memory_block(memory)}\n{today_line(NOW)}")]
    for said in window:
        messages += [HumanMessage(said), AIMessage("OK.")]
    return MODEL.invoke([*messages, HumanMessage(recalled_block(recalled, question) + question)])


def worded(request, *results):
    asking = MODEL.invoke(request)
    texts = (result if isinstance(result, str) else json.dumps(result) for result in results)
    answers = [ToolMessage(text, tool_call_id=call["id"]) for call, text in zip(asking.tool_calls, texts, strict=True)]
    return MODEL.invoke([HumanMessage(request), asking, *answers]).text


def forecast(place="Lyon", temp=10.0, code=0, chance=0):
    day = {"date": "2026-06-01", "code": code, "min_c": None, "max_c": None, "precip_pct": chance}
    return {"ok": True, "data": {"place": place, "now": {"code": code, "temp_c": temp}, "days": [day]}}


@pytest.mark.parametrize("text", ["Who are you?", "Is it colder in Lyon or Graz?"])
def test_streaming_gives_the_same_message(text):
    first, *rest = MODEL.stream(text)
    streamed, whole = sum(rest, first), MODEL.invoke(text)
    assert (streamed.text, streamed.tool_calls) == (whole.text, whole.tool_calls)
    assert streamed.response_metadata["model_name"] == "offline"


def test_call_ids_have_nine_characters_and_never_repeat():
    messages, ids = [], []
    for _ in range(3):
        messages.append(HumanMessage("Weather in Lyon and Graz?"))
        messages.append(MODEL.invoke(messages))
        ids += (call["id"] for call in messages[-1].tool_calls)
    assert len(set(ids)) == 6
    assert all(re.fullmatch("[A-Za-z0-9]{9}", each) for each in ids)


def test_only_bound_tools_are_called():
    calculator = OfflineModel().bind_tools([tool for tool in TOOLS if tool.name == "calculate"])
    assert [call["name"] for call in calculator.invoke("Weather in Lyon? What is 2+3?").tool_calls] == ["calculate"]
    for model in (calculator, OfflineModel(), OfflineModel().bind_tools(TOOLS, tool_choice="none")):
        reply = model.invoke("Weather in Lyon?")
        assert not reply.tool_calls
        assert "no tool" in reply.text


def test_the_profile_outranks_every_line():
    reply = ask("我住在哪？", [Note("city", "泉州")], [Note("user", "我住在保定", MAY)], ["我住在包头"])
    assert reply.text == "你住在泉州。"


def test_a_city_that_left_the_profile_is_not_taken_from_old_lines():
    reply = ask("Where do I live?", [Note("summary", "I live in Ghent.")], [Note("user", "I live in Ghent.", MAY)])
    assert "Ghent" not in reply.text


def test_the_remembered_city_goes_to_the_weather_tool():
    assert [call["args"]["city"] for call in ask("要带伞吗", [Note("city", "泉州")]).tool_calls] == ["泉州"]


def test_a_newer_line_beats_a_better_ranked_one():
    lines = [Note("user", "The drill is in the shed.", APRIL), Note("user", "The drill is in the van.", MAY)]
    assert ask("Where is the drill?", recalled=lines).text == "You told me: “The drill is in the van”."


def test_old_questions_and_the_assistants_words_are_no_evidence():
    lines = [
        Note("user", "Is the drill in the shed?", MAY),
        Note("assistant", "The drill is in the loft, perhaps.", MAY),
        Note("assistant", "The drill is in the attic.", MAY),
    ]
    assert "don't know" in ask("Where is the drill?", recalled=lines).text


def test_the_assistants_words_answer_a_question_about_them():
    lines = [Note("assistant", "Good luck! I recommend the trattoria by the bridge.", MAY)]
    assert "trattoria" in ask("What did you recommend?", recalled=lines).text


@pytest.mark.parametrize(
    ("question", "wanted"),
    [("Where does my sister live?", "Bergen"), ("What do I like to drink?", "cider"), ("我对什么过敏", "核桃")],
)
def test_one_fact_is_picked_from_the_memory_block(question, wanted):
    facts = {"Bergen": "Sister lives in Bergen", "cider": "Likes cider", "核桃": "对核桃过敏"}
    reply = ask(question, [Note("note", text) for text in facts.values()]).text
    assert [value for value in facts if value in reply] == [wanted]


@pytest.mark.parametrize(
    ("summary", "question", "wanted"),
    [
        ("用户叫何静，住在徐州。", "我住在哪里？", "徐州"),
        ("\n- 我叫何静\n- 相机在衣柜里", "相机在哪", "衣柜"),
        ("The user's name is Ines. The user lives in Faro.", "Where do I live?", "Faro"),
    ],
)
def test_a_plain_summary_is_read(summary, question, wanted):
    assert wanted in MODEL.invoke([SystemMessage("Be brief.\n\n【对话摘要】" + summary), HumanMessage(question)]).text


def test_the_reply_keeps_the_users_script_and_language():
    assert MODEL.invoke("謝謝").text == "不客氣。"
    assert worded("请算 2+2", "4").startswith("工具")


@pytest.mark.parametrize(
    ("code", "chance", "advice"),
    [(63, None, "Take an umbrella"), (3, 70, "Take an umbrella"), (3, 35, "may rain"), (0, 5, "unlikely")],
)
def test_umbrella_advice_follows_the_data(code, chance, advice):
    assert advice in worded("Will it rain in Lyon?", forecast(code=code, chance=chance))


def test_missing_data_gives_no_figure_and_no_advice():
    assert worded("Will it rain in Lyon?", forecast(code=None, chance=None)) == "Lyon: now 10°C."


def test_cities_are_compared_and_a_failed_one_is_named():
    failure = {"ok": False, "error": {"code": "unavailable", "message": "Down."}}
    reply = worded("比较一下甲城、乙城和丙城的天气", forecast("甲城", 3), forecast("乙城", 7.5), failure)
    assert "乙城比甲城高 4.5°C" in reply
    assert "查不到丙城的天气：服务暂时无法连接" in reply


def test_a_result_of_another_shape_is_quoted():
    assert "mild and dry" in worded("Weather in Lyon?", "mild and dry")


@pytest.mark.parametrize("filler", ["很好。", "1", "x, I ", "Mr. "])
def test_a_long_message_is_still_answered(filler):
    long = filler * (200_000 // len(filler))
    history = [HumanMessage(long + "\nThe kite is in the shed."), AIMessage("OK.")]
    assert "shed" in MODEL.invoke([*history, HumanMessage(long + "\nWhere is the kite?")]).text


def test_the_languages_have_the_same_tables():
    assert en.CUES.keys() == zh.CUES.keys()
    assert english.CUES.keys() == chinese.CUES.keys()
    assert Phrasebook.PHRASES["en"].keys() <= Phrasebook.PHRASES["zh"].keys()


TURNS = [turn for name in ("answers.txt", "session.txt") for each in conversations(name) for turn in each.turns]
PIECES = st.builds(
    lambda turn, start, length: turn[start : start + length], st.sampled_from(TURNS), *[st.integers(0, 30)] * 2
)
TEXTS = st.lists(st.sampled_from(TURNS) | PIECES | st.text(st.characters(), max_size=8), max_size=4).map("".join)
JSON = st.recursive(
    st.none() | st.floats() | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["place", "now", "days", "date", "result"]), inner),
    max_leaves=4,
)


@given(st.lists(TEXTS, max_size=3), st.lists(TEXTS, max_size=3), TEXTS, JSON)
def test_any_prompt_gets_a_reply(notes, window, question, data):
    reply = ask(question, [Note("note", text) for text in notes], [Note("user", text) for text in notes], window)
    assert reply.text.strip() or reply.tool_calls
    assert worded(question, *[{"ok": True, "data": data}] * len(MODEL.invoke(question).tool_calls)).strip()
