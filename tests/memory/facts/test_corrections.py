from datetime import date, timedelta

import pytest

from jiyi import Agent, Memory
from jiyi.memory.facts import with_versions
from tests.memory.speaking import texts
from tests.talk import files_holding, say


def updates(user, query):
    return {hit.text: [fact.text for fact in hit.updates] for hit in user.search(query, kind="message")}


def test_a_message_whose_fact_was_edited_is_marked_with_the_current_value(user):
    say(user, "I'm allergic to peanuts.", answer="Then I will leave peanuts out, as you are allergic.")
    say(user, "How are peanuts grown?")
    user.edit(user.edit(user.facts()[0].id, "almonds").id, "cashews")
    assert updates(user, "peanuts") == {
        "I'm allergic to peanuts.": ["Allergic to cashews"],
        "Then I will leave peanuts out, as you are allergic.": ["Allergic to cashews"],
        "How are peanuts grown?": [],
    }
    lines = user.context("What am I allergic to?").recalled_block.splitlines()
    assert any("peanuts" in line for line in lines) and all("cashews" in one for one in lines if "allergic to p" in one)


def test_the_message_that_brought_the_news_is_not_marked(clock, user):
    say(user, "I live in Leeds.")
    clock.wait(days=1)
    say(user, "I don't live in Leeds anymore, I moved to Cork.")
    assert updates(user, "Leeds") == {
        "I live in Leeds.": ["Lives in Cork"],
        "I don't live in Leeds anymore, I moved to Cork.": [],
    }


def test_only_a_question_about_the_past_gets_the_version_before(user):
    user.edit(user.remember("Works at Initech").id, "Globex")
    assert "Initech" not in str(user.context("Where do I work?"))
    (hit,) = user.context("What came before Globex?").recalled
    assert (hit.text, hit.updates[0].text) == ("Works at Initech", "Works at Globex")


def test_what_was_taken_back_is_marked_and_what_only_fell_silent_is_not(clock, user):
    say(user, "I'm allergic to kiwi.", "I like jazz.")
    clock.wait(days=100)
    say(user, "I'm not allergic to kiwi.")
    assert "no longer so" in user.context("Is kiwi safe for me?").recalled_block
    assert updates(user, "jazz") == {"I like jazz.": []}


def test_an_edit_wins_over_the_window_and_the_summary_too(memory, user):
    for text in ("I'm allergic to peanuts.", *(f"What is {n} plus 1?" for n in range(20))):
        with user.turn(text, "long") as turn:
            turn.finish("OK.")
    say(user, "I live in Leeds.", session="long")
    memory.flush()
    for fact, words in zip(user.facts(), ("cashews", "Cork"), strict=True):
        user.edit(fact.id, words)
    context = user.context("Thanks", "long")
    assert all("cashews" in line for line in context.memory_block.splitlines() if "peanuts" in line)
    assert "peanuts" in context.summary and "Lives in Cork" in context.recalled_block


@pytest.mark.parametrize("session", ["first", "next"])
def test_after_an_edit_the_offline_model_gives_the_new_value(memory, user, session):
    agent = Agent(memory)
    agent.ask("I'm allergic to peanuts.", user.id, "first")
    user.edit(user.facts()[0].id, "Allergic to cashews")
    answer = agent.ask("What am I allergic to?", user.id, session).text
    assert "cashews" in answer and "peanuts" not in answer


def test_a_change_made_by_another_process_is_seen_at_once(memory, user, tmp_path):
    say(user, "I live in Leeds.")
    assert "Leeds" in user.context("Hello").memory_block
    with Memory(tmp_path / "store") as other:
        other.user(user.id).edit(user.facts()[0].id, "Cork")
    assert "Cork" in (block := user.context("Hello").memory_block) and "Leeds" not in block


@pytest.mark.parametrize(
    ("first", "kind", "words", "text", "key"),
    [
        ("I'm allergic to peanuts", "safety", "cashews", "Allergic to cashews", "allergy:cashew"),
        ("Carries an EpiPen", "safety", "Carries two EpiPens", "Carries two EpiPens", "note:carries epipen"),
        ("Works at Monzo", "identity", "With Ocado these days now", "With Ocado these days now", "employer"),
        ("Atlas is on hold", "project", "Atlas is in testing", "Atlas is in testing", None),
        ("Likes tea", "preference", "Only rooibos, never black", "Only rooibos, never black", None),
    ],
)
def test_an_edit_keeps_the_kind_the_slot_and_the_timeline(user, first, kind, words, text, key):
    old = user.remember(first, kind=kind)
    new = user.edit(old.id, words)
    assert (new.kind, user.facts()) == (kind, [new]) and new.text.endswith(text[1:])
    assert key is None or new.key in (key, old.key)
    assert [fact.id for fact in with_versions(user.facts(history=True), [new.id])] == [old.id, new.id]


def test_an_edit_keeps_the_day_unless_it_names_another(clock, user):
    fact = user.remember("The dentist is tomorrow at 3pm")
    day, clock.now = fact.starts, clock.now + timedelta(days=1)
    fact = user.edit(fact.id, "The dentist is tomorrow at 4pm")
    assert (fact.starts, fact.ends) == (day, day)
    assert user.edit(fact.id, "The dentist is on 2040-05-06").ends == date(2040, 5, 6)


def test_an_edit_that_changes_or_drops_the_length_changes_the_end(clock, user):
    fact = user.edit(user.remember("Takes the pills for 7 days").id, "Takes the pills for 14 days")
    assert (fact.ends, user.edit(fact.id, "Takes the pills").ends) == (date(2026, 1, 15), None)


def test_someone_elses_allergy_is_not_marked_with_the_users(clock, user):
    say(user, "I'm allergic to peanuts.", "My coworker Sam is allergic to peanuts too.")
    user.add([{"role": "user", "name": "Ann", "content": "I'm allergic to peanuts!"}])
    clock.wait(days=1)
    say(user, "I'm not allergic to peanuts any more.")
    assert [text for text, found in updates(user, "peanuts").items() if found] == ["I'm allergic to peanuts."]


def test_forgetting_a_fact_takes_what_it_replaced_in_another_slot(memory, user, tmp_path):
    say(user, "I'm allergic to peanuts.", "I'm allergic to kiwi.")
    user.forget(user.edit(user.facts()[0].id, "cashews").id)
    assert texts(user) == ["Allergic to kiwi"]
    assert files_holding(tmp_path, "peanut") == files_holding(tmp_path, "cashew") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The report must be formal and concise", "Report writing: concise, formal"),
        ("My rent is 1,200", "My rent is now 1,350"),
        ("The landlord is Pat Doyle", "The landlord is Sam Reed"),
        ("The review is on Monday", "The review is on Friday"),
        ("Takes the pill before dinner", "Takes the pill after dinner"),
        ("I take warfarin 5mg", "I take warfarin 3mg"),
        ("我的工资是两万", "我的工资是三万"),
        ("Allergic to peanuts", "I'm not allergic to peanuts"),
    ],
)
def test_remembering_retires_what_it_rewords_or_contradicts(user, old, new):
    first, second = user.remember(old), user.remember(new)
    assert texts(user) == [new] and user.facts(history=True)[0].replaced_by == second.id != first.id


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Order 123 is late", "Order 456 is late"),
        ("Box 3 is on shelf 1", "Box 4 is on shelf 1"),
        ("The car is red", "The car is electric"),
        ("The flat is 60 square metres", "The flat is 3 floors up"),
        ("Meeting with Ann on Monday", "Meeting with Ann on Tuesday"),
        ("Keeps red wine in the cellar", "Sister keeps red wine in the cellar"),
        ("Plan A needs more staff", "Plan B needs more staff"),
        ("The spare key is under the mat", "The spare car key is in the drawer"),
        ("Allergy: Penicillin", "Allergy: Latex"),
        ("Leo is allergic to Penicillin", "Leo is allergic to Aspirin"),
        ("Was prescribed clonazepam last spring", "Was prescribed clonidine last spring"),
        ("冰箱里有牛奶", "冰箱里有牛奶糖"),
    ],
)
def test_remembering_leaves_another_fact_in_like_words_alone(user, old, new):
    user.remember(old), user.remember(new)
    assert texts(user) == [old, new]
