import pytest

from jiyi.text.consent import read_yes_no

YES = (
    "yes|Yes please|confirm|go ahead|Yes, I'm sure.|OK!|y|yes, delete everything|确认|是的|好的|确定删除|確認刪除"
    "|嗯，删吧|ＹＥＳ"
)
NO = "no|No thanks|cancel|don't|No, keep it.|never mind|of course not|不|不要|取消|算了吧|先别删|不用了，谢谢"
NEITHER = (
    "|please|thanks|yes?|yes but not the photos|yes no|yesterday|not sure|maybe|确定吗|好的，但是留下名字|是不是"
    "|不确定|对不起|好不好"
)


@pytest.mark.parametrize(
    ("answers", "meaning"), [(YES, True), (NO, False), (NEITHER, None)], ids=["yes", "no", "neither"]
)
def test_only_a_plain_answer_counts(answers, meaning):
    assert [answer for answer in answers.split("|") if read_yes_no(answer) is not meaning] == []


@pytest.mark.parametrize(
    ("text", "meant"), [('"yes"', True), ("“确认”", True), ("好的👌", True), ("行了", None), ("对吧", None)]
)
def test_quotation_marks_change_nothing_and_a_closing_particle_may(text, meant):
    assert read_yes_no(text) is meant
