from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jiyi.text.dates import periods, without_dates

WEDNESDAY = date(2025, 6, 18)


def read(text, today=WEDNESDAY):
    return [f"{p.first}" if p.first == p.last else f"{p.first} {p.last}" for p in periods(text, today)]


@pytest.mark.parametrize(
    ("days", "texts"),
    [
        ("2025-06-17", ["yesterday", "Last night", "昨天", "昨晚吃的", "a day ago", "一天前", "on Tuesday", "周二"]),
        ("2025-06-16", ["the day before yesterday", "前天", "two days ago", "两天前", "本周一", "this Monday"]),
        ("2025-06-19", ["tomorrow", "明天", "in 1 day", "1天后"]),
        ("2025-06-13", ["last Friday", "上周五", "上個禮拜五", "Friday last week", "on Friday"]),
        ("2025-06-11", ["last Wednesday", "上星期三"]),
        ("2025-06-09 2025-06-15", ["last week", "上周", "上週", "上个星期", "上一周", "上周一起吃饭"]),
        ("2025-06-14 2025-06-15", ["last weekend", "上周末", "this past weekend"]),
        ("2025-06-01 2025-06-07", ["two weeks ago", "两周前", "2个星期以前", "a couple of weeks back"]),
        ("2025-05-01 2025-05-31", ["last month", "上个月", "in May", "5月份", "五月", "last May", "May 2025"]),
        ("2025-05-07", ["on 7 May", "May 7th", "the 7th of May, 2025", "5月7日", "五月七号", "上个月7号", "５月７日"]),
        (
            "2023-05-07",
            ["2023-05-07", "2023/5/7", "2023年5月7日", "May 7, 2023", "二〇二三年五月七日", "在2023.5.7那天"],
        ),
        ("2025-05-07 2025-05-09", ["May 7-9", "5月7日至9日", "7 to 9 May"]),
        ("2024-03-01 2024-03-31", ["去年三月", "去年的3月", "March last year", "in March of 2024"]),
        ("2024-01-01 2024-12-31", ["last year", "去年", "in 2024", "2024年"]),
        ("2025-05-21 2025-05-31", ["late May", "5月底", "the end of last month", "上个月下旬"]),
        ("2024-06-01 2024-08-31", ["last summer", "去年夏天", "summer 2024"]),
        ("2025-06-11 2025-06-18", ["in the past week", "最近一周", "over the last 7 days", "过去7天"]),
        ("2024-02-29", ["29 February"]),
        ("2024-12-25", ["25/12/2024", "12/25/2024"]),
    ],
)
def test_each_way_to_name_a_period_gives_its_days(days, texts):
    assert {text: read(text) for text in texts} == {text: [days] for text in texts}


@pytest.mark.parametrize(
    "text",
    [
        "I may go, and this may help",
        "we march on",
        "these 2 may be wrong",
        "order 120250507",
        "version 3.11.7",
        "1/2 a cup",
        "30 February",
        "13月",
        "每周三跑步",
        "然后天气变了",
        "看一下周报",
        "一周三次",
        "住了三个月",
    ],
)
def test_what_only_looks_like_a_date_is_passed_over(text):
    assert read(text) == []


def test_only_a_date_with_no_year_may_be_of_any_year():
    assert [period.any_year for period in periods("7 May, or 去年5月7日", WEDNESDAY)] == [True, False]


def test_last_month_in_january_is_in_the_year_before():
    assert read("上个月", date(2025, 1, 31)) == ["2024-12-01 2024-12-31"]


def test_dates_can_be_taken_out_of_a_text():
    text = "Dinner on 7 May 和上週的会议"
    assert without_dates(text, periods(text, WEDNESDAY)).split() == ["dinner", "on", "和", "的会议"]


PIECES = "last next in 999 0 31 29 years ago may february friday 2024 - / 上 个 月 年 日 前 后 十 周 底 春节 ٣".split()  # noqa: SIM905


@given(st.lists(st.sampled_from([*PIECES, " "]), max_size=12).map("".join), st.dates())
def test_any_text_on_any_day_gives_periods_that_run_forwards(text, today):
    assert all(period.first <= period.last for period in periods(text, today))
