import io
import json
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import NullPool, create_engine

from jiyi import Memory
from jiyi.formats import export, import_file
from jiyi.store import Owner, migrations
from jiyi.text.dates.holding import days_of
from tests.memory.speaking import texts
from tests.talk import say

TUESDAY = datetime(2026, 2, 24, 3, tzinfo=UTC)
DENTIST = "Remember that my dentist appointment is next Tuesday at 3pm."


@pytest.mark.parametrize(
    ("text", "starts", "ends"),
    [
        ("Dentist is next Tuesday at 3pm", "2026-03-03", "2026-03-03"),
        ("下周三要去看牙医", "2026-03-04", "2026-03-04"),
        ("Has a flight on 14 April", "2026-04-14", "2026-04-14"),
        ("In Berlin for two weeks", None, "2026-03-10"),
        ("接下来两周不能下水", None, "2026-03-10"),
        ("Away on 3 April for ten days", "2026-04-03", "2026-04-13"),
        ("The lift is out until 9 March", None, "2026-03-09"),
    ],
)
def test_a_note_gets_the_days_that_its_words_give(text, starts, ends):
    assert [day and str(day) for day in days_of("note", "note:x", text, TUESDAY.date())] == [starts, ends]


@pytest.mark.parametrize(
    "text",
    [
        "Mum's birthday is 3 March",
        "Bins go out every Tuesday",
        "From next Monday the office is room 5",
        "The code changed last week",
        "Has been vegan for two weeks",
        "Has lived here for two months",
        "Works from home for two days a week",
        "下周一开始在三楼办公",
        "每周三游泳",
        "Is on lithium, blood test next Tuesday",
        "Takes warfarin for two weeks then the dose doubles",
        "长期服用阿司匹林，下个月复查",
        "结婚纪念日是5月2日",
    ],
)
def test_what_lasts_or_comes_round_again_gets_no_end(text):
    assert days_of("note", "note:x", text, TUESDAY.date()) == (None, None)


def test_an_appointment_is_shown_with_its_day_until_that_is_over(clock, user):
    clock.now = TUESDAY
    say(user, DENTIST)
    assert "2026-03-03" in user.context("What's coming up?").memory_block
    clock.now = datetime(2026, 3, 3, 15, 59, tzinfo=UTC)  # The last minute of that day in Shanghai.
    assert [fact.ends for fact in user.facts()] == [date(2026, 3, 3)]
    clock.wait(minutes=2)
    assert (user.facts(), user.context("What's coming up?").memory_block) == ([], "")
    recalled = user.context("When is my dentist appointment?").recalled_block
    assert "now past" in recalled and "2026-03-03" in recalled


def test_a_fact_that_has_lapsed_comes_back_with_the_clock(clock, user):
    clock.now = TUESDAY
    say(user, DENTIST)
    for days, is_shown in ((30, False), (0, True)):
        clock.now = TUESDAY + timedelta(days)
        assert ("Dentist" in user.context("Hello").memory_block) == is_shown


def test_the_same_words_a_month_later_mean_another_day(clock, user):
    for clock.now in (TUESDAY, TUESDAY + timedelta(28)):
        say(user, DENTIST)
    assert [fact.starts for fact in user.facts()] == [date(2026, 3, 31)]


def test_what_is_soonest_is_shown_however_many_notes_came_after_it(clock, user):
    clock.now = TUESDAY
    say(user, DENTIST, *(f"Remember that box {n} goes out on {n % 28 + 1} June." for n in range(100)))
    assert "Dentist" in user.context("What's coming up?").memory_block


def test_a_diet_and_an_allergy_outlast_silence_and_a_taste_does_not(clock, user):
    say(user, "I'm vegetarian.", "I don't eat pork.", "我不吃牛肉", "I'm allergic to kiwi.", "I like jazz.")
    clock.wait(days=3000)
    assert texts(user) == ["Vegetarian", "Does not eat pork", "不吃牛肉", "Allergic to kiwi"]
    assert all(text in user.context("Hello").memory_block for text in texts(user))


def test_days_and_successors_survive_an_export(clock, memory, user, tmp_path):
    clock.now = TUESDAY
    say(user, DENTIST, "I'm allergic to peanuts.")
    user.edit(user.facts()[1].id, "cashews")
    export(memory, file := io.BytesIO(), user=user.id)
    with Memory(tmp_path / "copy", clock=clock) as copy:
        import_file(copy, io.BytesIO(file.getvalue()))
        assert copy.user(user.id).facts(history=True) == user.facts(history=True)


def test_an_export_from_before_facts_had_days_gets_them(clock, memory, user, tmp_path):
    clock.now = TUESDAY
    say(user, DENTIST)
    export(memory, file := io.BytesIO(), user=user.id)
    old = json.loads(file.getvalue())
    old["records"] = [{k: v for k, v in one.items() if k not in ("starts", "ends")} for one in old["records"]]
    with Memory(tmp_path / "copy", clock=clock) as copy:
        import_file(copy, io.BytesIO(json.dumps(old).encode()))
        assert [fact.ends for fact in copy.user(user.id).facts()] == [date(2026, 3, 3)]


@pytest.mark.embedded
def test_an_old_store_gets_its_days_and_the_diets_that_lapsed_by_silence(clock, tmp_path):
    (folder := tmp_path / "old").mkdir()
    with create_engine(f"sqlite:///{folder / 'memory.db'}", poolclass=NullPool).begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", migrations.__path__[0])
        command.upgrade(config, "0008")
    said, day = int(TUESDAY.timestamp()) * 10**6, 86400 * 10**6
    with closing(sqlite3.connect(folder / "memory.db")) as old, old:
        old.execute("INSERT INTO users VALUES (1, ?, 'u', 0, 1, 0, NULL)", [Owner("u").key])
        old.executemany(
            "INSERT INTO facts (user_id, kind, key, value, text, since, said_at, until) VALUES (1,?,?,?,?,?,?,?)",
            [
                ("note", "note:dentist", '"dentist"', "Dentist is next Tuesday", said, said, None),
                ("preference", "diet", '"vegan"', "Vegan", said, said, said + 90 * day),
                ("preference", "preference:pork", '"dislikes"', "Does not eat pork", said, said, said + 5 * day),
                ("preference", "preference:jazz", '"likes"', "Likes jazz", said, said, said + 90 * day),
                ("identity", "city", '"Leeds"', "Lives in Leeds", said, said, None),
            ],
        )
    clock.now = TUESDAY + timedelta(200)
    with Memory(folder, clock=clock) as memory:
        say(user := memory.user("u"), "I moved to Cork.")
        assert texts(user) == ["Vegan", "Lives in Cork"]
        assert user.facts(history=True)[0].ends == date(2026, 3, 3)
