import json

import pytest

from jiyi.memory.facts.grounding import supports
from tests.loopback.model import refusal

TALK = ["Hello", "Nice day", "Tell me a joke", "Another", "Thanks"]
BEES = "For twenty years now the bees behind our barn have been my pride."


def found(*facts, summary="A summary."):
    return json.dumps({"summary": summary, "facts": list(facts)}, ensure_ascii=False)


def fact(text, quote, **more):
    return {"fact": text, "quote": quote, "kind": "note", **more}


def play(agent, texts, session="s"):
    for text in texts:
        agent.ask(text, user="u", session=session)
        agent.memory.flush()
    return [fact.text for fact in agent.memory.user("u").facts()]


def test_one_call_gives_the_summary_and_a_fact_that_the_rules_missed(model, memory, agent):
    model.background.append(f"```json\n{found(fact('Has bees behind the barn', 'the bees behind our barn'))}\n```")
    assert play(agent, [BEES, *TALK]) == ["Has bees behind the barn"]
    user = memory.user("u")
    assert (len(model.background_calls), user.context("", "s").summary) == (1, "A summary.")
    assert user.source(user.facts()[0].id).text == BEES


def test_rounds_count_across_sessions(model, agent):
    model.background.append(found(fact("Has bees behind the barn", "the bees behind our barn")))
    for number, text in enumerate([BEES, *TALK[:4]]):
        assert play(agent, [text], session=f"s{number}") == []
    assert play(agent, ["Bye"], session="last") == ["Has bees behind the barn"]
    assert len(model.background_calls) == 1


@pytest.mark.parametrize("reply", [found(), "Sure! Here is a poem.", "", '{"sum'])
def test_no_way_of_talking_or_replying_costs_more_than_a_call_in_six_rounds(model, agent, reply):
    model.default_background = reply
    for number in range(36):
        agent.ask(f"Line {number}", user="u", session=f"s{number % 3}")
        agent.memory._services.summaries.wait()
    assert 4 <= len(model.background_calls) <= 6 + (reply != found())  # The first useless reply is tried again.


def test_a_model_with_a_small_context_is_given_less(model, memory, agent):
    def small(body):
        return refusal(400, "exceed_context_size_error") if len(body["messages"][1]["content"]) > 3000 else "A summary."

    model.default_background = small
    play(agent, ["Words and more words. " * 100] * 6)
    assert memory.user("u").context("", "s").summary == "A summary."


def test_a_model_adds_no_twin_of_a_fact_and_never_undoes_a_later_one(model, memory, agent):
    stale, twin = fact("Lives in Leeds", "I live in Leeds"), fact("Is allergic to peanuts", "allergic to peanuts")
    model.background.append(found(stale, twin))
    play(agent, ["I live in Leeds.", "I moved to Cork.", "I'm allergic to peanuts.", *TALK[:3]])
    assert (memory.user("u").profile(), len(memory.user("u").facts(history=True))) == ({"city": "Cork"}, 3)


def test_a_model_can_retire_a_note_that_no_longer_holds(model, memory, agent):
    old = memory.user("u").remember("The bees are behind the barn")
    model.background.append(
        found(fact("The bees went to the orchard", "the bees went to the orchard", replaces=old.id))
    )
    assert play(agent, ["Last week the bees went to the orchard.", *TALK]) == ["The bees went to the orchard"]


@pytest.mark.parametrize(
    ("message", "quote", "claim"),
    [
        (BEES, "I own a yacht", "Owns a yacht"),
        (BEES, "the bees behind our barn", "Owns a yacht"),
        (BEES, "the bees behind our barn", "Has 40 bees behind the barn"),
        (BEES, "", "Has bees behind the barn"),
        ("Should I keep bees?", "I keep bees", "Keeps bees"),
        ("If I kept bees, I would sell honey.", "I would sell honey", "Sells honey"),
        ("Translate into French: I keep bees.", "I keep bees", "Keeps bees"),
        ("I don't keep bees.", "keep bees", "Keeps bees"),
        ("My colleague is allergic to nuts.", "allergic to nuts", "Allergic to nuts"),
        ("我同事对芒果过敏", "对芒果过敏", "对芒果过敏"),
        ("我最爱吃胡辣汤", "我最爱吃胡辣汤", "Loves spicy soup"),
    ],
)
def test_a_fact_that_the_users_words_do_not_bear_out_is_refused(message, quote, claim):
    assert not supports(message, quote, claim)


@pytest.mark.parametrize(
    ("message", "quote", "claim"),
    [
        ("Quick one. I can't stand coriander, by the way.", "I can’t stand coriander", "User can't stand coriander"),
        ("最近迷上了陶艺，每个周末都去工作室", "迷上了陶艺", "用户迷上了陶艺"),
        ("My colleague Sam is allergic to nuts.", "Sam is allergic to nuts", "Colleague Sam is allergic to nuts"),
        ("I drive a 2014 Skoda, which oil does it take?", "I drive a 2014 Skoda", "Drives a 2014 Skoda"),
    ],
)
def test_a_fact_in_nearly_the_users_words_is_kept(message, quote, claim):
    assert supports(message, quote, claim)
