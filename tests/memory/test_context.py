import pytest

from tests.talk import say


def asked(context):
    return [message.text for message in context.window if message.role == "user"]


def test_the_window_is_the_last_eight_rounds_of_that_session(user):
    say(user, *(f"line {n}" for n in range(12)), answer="ok")
    say(user, "elsewhere", session="other")
    assert asked(user.context("next", session="s")) == [f"line {n}" for n in range(4, 12)]


def test_the_budget_is_counted_fairly_for_chinese(user):
    say(user, *["今天下雨记得带伞" * 20] * 8, answer="好")
    assert len(asked(user.context("嗯", session="s"))) == 8
    assert 1 <= len(asked(user.context("嗯", session="s", budget=1000))) <= 4


@pytest.mark.parametrize("budget", [100, 150, 300, 700, 1500, 4000, 8000])
def test_a_context_never_exceeds_its_budget(user, budget):
    say(user, "我叫小明，我住在郑州。", *(f"我喜欢{thing}" for thing in "茶酒书画棋琴"), answer="好")
    say(user, *(f'第{n}份"报告"写着<预算>超支。' * n for n in range(1, 40)), answer="收到，" * 90)
    for query in ("报告的预算", "预算" * 5000):
        context = user.context(query, session="s", budget=budget)
        assert context.tokens <= budget
        assert context.window or budget < 300


def test_an_oversized_message_is_cut_in_the_prompt_whole_in_the_archive_and_still_recalled(user):
    text = "Start. " + "Filler words go here. " * 3000 + "The vault code is 8841. " + "More filler. " * 3000 + "End."
    say(user, text, answer="ok")
    context = user.context("what is the vault code?", session="s")
    assert asked(context)[0].startswith("Start.") and "8841" not in asked(context)[0]
    assert "8841" in context.recalled[0].text
    assert user.messages("s")[0].text == text


def test_what_the_window_shows_is_not_recalled_again(user):
    say(user, "the ladder is in the garage")
    assert user.context("where is the ladder?", session="s").recalled == ()
    assert "garage" in str(user.context("where is the ladder?", session="other"))


def test_rounds_that_no_summary_covers_are_bridged_by_extracts(user):
    say(user, "I still need to book the dentist.", *["ok"] * 10, answer="Fine.")
    assert user.context("hello", session="s").summary == "I still need to book the dentist."


def test_a_long_added_session_gets_a_summary_of_extracts_with_no_overtaken_value(memory, user):
    say(user, "我住在郑州。", "下周还要交年度报告。", "我搬到上海了。", *["好"] * 40, answer="好")
    memory.flush()
    assert user.context("你好", session="s").summary.splitlines() == ["下周还要交年度报告。", "我搬到上海了。"]
