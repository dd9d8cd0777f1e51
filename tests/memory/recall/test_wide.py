"""How much a question gets: a few lines, many, a whole history, or the summaries of a period."""

import gzip
import json
from dataclasses import replace
from datetime import timedelta

import pytest

from jiyi.memory.context import leaving_room, within
from jiyi.memory.recall.overview import span_asked
from jiyi.text.tokens import count_tokens
from tests.talk import say

PROJECT = [
    "Atlas is the billing tool that we are building.",
    "The schema got three tables.",
    "数据库的索引已经加好了。",
    "Refunds turned out harder than expected.",
    "The ladder is in the garage.",
    *(f"Sprint {n} closed with ticket T{n}00 still open." for n in range(12)),
]


def daily(user, clock, texts, answer=None):
    for text in texts:
        say(user, text, session=f"{clock.now:%F}", answer=answer)
        clock.wait(days=1)


def lines(user, query, session="new", **options):
    return [hit.text for hit in user.context(query, session, **options).recalled]


@pytest.fixture
def short(user, clock):
    daily(user, clock, PROJECT, answer="Noted.")
    return user


@pytest.fixture
def long(user, clock):
    """Too long for any prompt: each day has one purchase among other talk."""
    for day in range(24):
        said = [f"Paid {day + 101} for coffee.", f"买花用了{day + 201}元。", f"Chapter {day} dragged on and on. " * 40]
        user.add([{"role": "user", "content": text} for text in said], session=f"day {day}")
        clock.wait(days=1)
    say(user, "The ladder is in the garage.", session="ladder")
    return user


def test_a_question_about_the_users_earlier_life_that_matches_nothing_gets_a_short_history(user, clock):
    daily(user, clock, ["I live in Leeds.", "The Fiesta is scrap.", "I live in York."], answer="Noted.")
    for question in ("What happened to my old car?", "我以前开的是什么车？"):
        assert "The Fiesta is scrap." in lines(user, question)
    for question in ("What happened at Waterloo?", "How do I reset my router?", "My old car was red."):
        assert "The Fiesta is scrap." not in lines(user, question)


def test_a_question_that_many_messages_fit_gets_them_all_in_the_order_of_time(long):
    for question, first in (("How much have I paid for coffee?", 101), ("我买花一共用了多少钱？", 201)):
        block = long.context(question).recalled_block
        places = [
            block.index(str(amount), 0)
            for amount in (f"{n}{' for' if n < 200 else '元'}" for n in range(first, first + 24))
        ]
        assert places == sorted(places) and "ladder" not in block


def test_the_same_words_on_another_day_count_again_for_a_question_that_counts(long, clock):
    daily(long, clock, ["Went swimming."] * 5)
    assert lines(long, "How many times did I go swimming?").count("Went swimming.") == 5
    assert lines(long, "I miss swimming.").count("Went swimming.") == 1


def test_a_narrow_question_a_remark_and_an_unrelated_question_stay_cheap(long):
    assert lines(long, "Where is the ladder?") == ["The ladder is in the garage."]
    assert len(lines(long, "Just paid for coffee again.")) <= 10
    assert lines(long, "Who composed Carmen?") == []


def test_a_question_about_one_number_is_wide_only_if_many_messages_hold_that(long, clock):
    assert len(lines(long, "When was it that I paid 105 for coffee?")) <= 10
    daily(long, clock, [f"Ticket T4417 is stuck at step {'x' * n}." for n in range(1, 17)])
    assert sum("T4417" in line for line in lines(long, "Where did T4417 get stuck?")) == 16


def test_a_wide_question_takes_more_room_but_not_the_windows_nor_all_that_there_is(long):
    say(long, *(f"Remark {n}. " * 60 for n in range(8)), session="now")
    narrow, wide = (long.context(query, "now") for query in ("Where is the ladder?", "Which chapters dragged on?"))
    assert (wide.window, wide.notes) == (narrow.window, narrow.notes)
    assert count_tokens(wide.recalled_block) > 2000
    assert count_tokens(long.context("Which chapters dragged on?", budget=10_000).recalled_block) <= 4000 + 50
    for question in ("Which chapters dragged on?", "Sum up our project"):
        assert all(long.context(question, "now", most).tokens <= most for most in (100, 400, 1500, 3000, 8000))


def test_a_window_from_the_client_gets_its_room_back(long):
    context = long.context("Which chapters dragged on?")
    assert leaving_room(context, 8000, 1000) == context
    assert 1000 < leaving_room(context, 8000, 5500).tokens <= 2500


def test_lines_that_grow_as_they_become_few_stay_within_the_budget(user):
    user.add([{"role": "user", "name": "Ann", "content": f"Heron {n}"} for n in range(7)])
    seven = user.context("Which heron?")
    six = replace(seven, recalled=seven.recalled[:6])
    assert within(six, seven.tokens).tokens <= seven.tokens < six.tokens


def test_where_not_all_hits_fit_one_session_does_not_take_every_place(user, clock):
    daily(user, clock, [f"Saw a heron by pond {n}." for n in range(4)])
    say(user, *(f"Saw a heron by lake {n}." for n in range(40)), session="birding")
    assert sum("pond" in line for line in lines(user, "Where was it that I saw a heron?", budget=800)) >= 2


@pytest.mark.parametrize(
    "question",
    [
        "Sum up our project",
        "What have we talked about?",
        "Sum up everything I told you",
        "总结一下我们的项目",
        "我们都聊过些什么？",
        "Give me a summary of Atlas",
        "Which tickets are still open?",
    ],
)
def test_a_wide_question_gets_all_of_a_history_that_fits(short, question):
    assert sorted(lines(short, question)) == sorted(PROJECT)


@pytest.mark.parametrize(
    "query",
    [
        "Where is the ladder?",
        "thanks",
        "Summarize Hamlet",
        "List all the planets in order",
        "总结一下三国演义",
        "帮我总结一下",
        "Can I get a summary?",
        "给我们总结一下",
        "Can we talk?",
        "What should we talk about?",
        "Is the ladder on my list?",
    ],
)
def test_no_other_message_gets_a_whole_history(short, query):
    assert len(lines(short, query)) <= 2


@pytest.mark.parametrize(
    "query",
    [
        "Summarize this article: Atlas is a billing tool, and its makers are building it in the open.",
        "帮我总结这段话：数据库的索引加好以后，查询快了很多。",
        "List three ways to reverse a string in Python",
    ],
)
def test_a_request_about_pasted_text_or_what_was_only_asked_before_gets_no_whole_history(short, query):
    say(short, "How do I reverse a string in Python?", answer="To reverse a string in Python, slice it.")
    assert PROJECT[4] not in lines(short, query)


def test_a_greeting_that_asks_gets_no_whole_history_however_often_it_was_said(short, clock):
    daily(short, clock, [f"Hey, what's up with {name}?" for name in ("Ann", "Bo", "Cy", "Di", "Ed")])
    assert set(lines(short, "Hey, what's up?")).isdisjoint(PROJECT)


def test_a_longer_history_goes_whole_only_if_the_wording_asks_for_all(short, clock):
    daily(short, clock, [f"Chapter {n} dragged on and on. " * 40 for n in range(14)])
    assert PROJECT[4] in lines(short, "List the open tickets")
    assert PROJECT[4] not in lines(short, "Which tickets are still open?")


def test_a_whole_history_is_of_one_user_less_what_was_forgotten_with_corrections_marked(memory, short, clock):
    say(memory.user("other"), "Atlas ticket T77 is open, says Zed.")
    say(memory.space("team"), "Atlas ticket T88 is open, says Zed.")
    daily(short, clock, ["I live in Leeds.", "I moved to Ghent."])
    short.forget(about="Refunds")
    for question in ("Sum up our project", "Which tickets are still open?"):
        context = short.context(question, "new")
        assert "ladder" in str(context) and "Zed" not in str(context) and "Refunds" not in str(context)
        assert ["Ghent" in line for line in str(context).splitlines() if "Leeds" in line] == [True]


def test_summing_up_this_conversation_needs_no_other(short):
    say(short, "Let us plan a picnic.", session="new", answer="Where to?")
    assert lines(short, "Summarize our conversation") == []


def test_where_the_answers_are_too_long_a_whole_history_is_the_users_side(user, clock):
    daily(user, clock, PROJECT, answer="Here is a long piece of advice. " * 90)
    assert sorted(lines(user, "Sum up our project")) == sorted(PROJECT)


def test_the_users_side_of_a_history_does_not_push_out_the_answer_that_is_asked_for(user, clock):
    daily(user, clock, PROJECT, answer="Here is a long piece of advice. " * 90)
    answer = "Restaurants in Porto: Cantinho and Brasao. " + "Book well ahead of time. " * 300
    say(user, "I need restaurants in Porto.", answer=answer)
    context = user.context("List the restaurants in Porto", "new")
    assert "Cantinho" in str(context) and PROJECT[4] in str(context) and context.tokens < 2000


def test_few_ordinary_requests_are_taken_for_a_question_about_all_that_was_said(shared, clock):
    with gzip.open(shared / "cases/harmless/requests.jsonl.gz", "rt", encoding="utf-8") as file:
        said = [json.loads(line)["text"] for line in file]
    assert len([text for text in said if span_asked(text, clock.now, has_window=False)]) < len(said) / 1000


@pytest.fixture
def summed_up(memory, user, clock):
    """Three long sessions, a month apart."""
    for name in ("kiln", "loom", "lathe"):
        talk = [
            f"The {name} deposit is still due to Quillon{name}." if n == 1 else f"Is {name} part {n} ok? " * 12
            for n in range(60)
        ]
        user.add([{"role": role, "content": text} for text in talk for role in ("user", "assistant")], session=name)
        clock.wait(days=31)
    memory.flush()
    return user


def test_a_period_that_does_not_fit_gets_its_sessions_summaries_and_lines_from_each(summed_up, clock):
    context = summed_up.context("Sum up our project", budget=4000)
    assert [note.text.split()[1] for note in context.carried] == ["kiln", "loom", "lathe"]
    assert {hit.session for hit in context.recalled} == {"kiln", "loom", "lathe"}
    one_day = summed_up.context(f"What did we discuss on {clock.now - timedelta(days=62):%F}?", budget=600)
    assert "Quillonloom" in one_day.carried[0].text and "kiln" not in str(one_day)


def test_a_summary_brings_back_nothing_forgotten(summed_up):
    summed_up.forget(about="Quillonloom")
    context = summed_up.context("Sum up our project", budget=4000)
    assert "Quillonkiln" in str(context) and "Quillonloom" not in str(context)


def test_a_summary_with_a_corrected_value_is_marked_or_left_out(memory, user, clock):
    say(user, "I live in Leeds.", *(f"Is part {n} ok? " * 12 for n in range(60)), session="old", answer="Fine.")
    clock.wait(days=9)
    say(user, "I moved to Ghent.", session="move")
    memory.flush()
    found = [user.context("Sum up our project", budget=most).carried for most in range(500, 3000, 100)]
    stale = [note for notes in found for note in notes if "Leeds" in note.text]
    assert stale and all("Ghent" in note.update for note in stale)


@pytest.mark.parametrize(("question", "session"), [("Where did we leave off?", "new"), ("Go on", "old")])
def test_no_summary_states_a_corrected_value_for_want_of_room_for_its_mark(memory, user, question, session):
    told = "I live in Leeds.", "I work at Globex.", "I'm allergic to peanuts."
    say(user, *told, *(f"Is part {n} ok? " * 12 for n in range(20)), session="old", answer="Fine.")
    memory.flush()
    for fact in user.facts():
        user.edit(fact.id, "Quillon")
    contexts = [user.context(question, session, most) for most in (300, 500, 1000, 8000)]
    stale = [note for one in contexts for note in (*one.notes, *one.carried) if any(map(note.text.count, told))]
    assert stale and all("Quillon" in note.update for note in stale)


def test_forgetting_a_session_reaches_an_answer_that_had_only_its_summary_in_sight(summed_up):
    with summed_up.turn("Sum up our project", "new") as turn:
        assert "Quillonloom" in str(turn.messages()) and not any("Quillonloom" in hit.text for hit in turn.recalled)
        turn.finish("Three crafts. The loom deposit is still due to Quillonloom.")
    summed_up.forget(session="loom")
    answer = summed_up.messages("new")[-1].text
    assert "Three crafts" in answer and "Quillonloom" not in answer


def test_forgetting_reaches_an_answer_that_had_a_whole_history_in_sight(short):
    with short.turn("Sum up our project", "new") as turn:
        turn.finish("Mostly billing. Refunds turned out harder than expected.")
    short.forget(session=next(hit.session for hit in turn.recalled if "Refunds" in hit.text))
    assert (
        "Refunds" not in str(short.context("Sum up our project", "new")) and "Mostly" in short.messages("new")[-1].text
    )


@pytest.mark.parametrize(
    ("said", "answer", "is_echo"),
    [
        ("Use bullet points.", "To use it, point your browser at the site.", False),
        ("We need more tests.", "Two screens need work, and the tests pass.", False),
        ("I failed my driving test.", "You failed the test.", True),
        ("My wife left.", "Work on the billing tool slowed in spring, when your wife left.", True),
        ("Invoices proved harder than expected.", "You found invoices much harder to build than you expected.", True),
        ("我妻子离开了家。", "春天进度慢了，因为你妻子离开了家。", True),
    ],
)
def test_forgetting_a_line_of_a_whole_history_takes_its_echo_but_not_two_stray_words(short, said, answer, is_echo):
    say(short, said, session="aside")
    with short.turn("Sum up our project", "new") as turn:
        turn.finish(answer)
    short.forget(session="aside")
    assert (short.messages("new")[-1].text != answer) == is_echo
