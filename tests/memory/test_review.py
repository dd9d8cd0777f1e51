import io
import json
import threading

import pytest

from jiyi import Agent, JiyiError, Memory, Settings
from jiyi.formats import import_file
from jiyi.memory import facts
from jiyi.memory.facts.grounding import supports
from jiyi.memory.facts.statements import as_statement
from tests.loopback.model import CHEAP, refusal
from tests.memory.speaking import texts
from tests.talk import say

TALK = ["Hello", "Nice day", "Tell me a joke", "Another", "Thanks"]
BEES = "For twenty years now the bees behind our barn have been my pride."


def found(*facts, summary="A summary."):
    return json.dumps({"summary": summary, "facts": list(facts)}, ensure_ascii=False)


def fact(text, quote, **more):
    return {"fact": text, "quote": quote, "kind": "note", **more}


def play(agent, lines, session="s"):
    for text in lines:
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


@pytest.mark.parametrize(
    ("said", "text", "city", "is_more"),
    [
        ("these days home is a canal boat in Leeds", "Lives in Leeds, on a canal boat", "Leeds", True),
        ("周六总算安顿在长沙岳麓区了", "住在长沙岳麓区", "长沙", True),
        ("these days home is Leeds", "Lives in Leeds", "Leeds", False),
        ("周六总算安顿在长沙了", "住在长沙", "长沙", False),
    ],
)
def test_the_prompt_has_whatever_a_fact_says_beside_the_city(model, memory, agent, said, text, city, is_more):
    model.background.append(found(fact(text, said, kind="identity", value=city)))
    assert play(agent, [said, *TALK]) == [text]
    system = str(memory.user("u").context("Hello", "new"))
    assert f'"city": "{city}"' in system and (text in system) == is_more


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


# Every way in.

KEEPS_BEES = found(fact("Has bees behind the barn", "the bees behind our barn"))


@pytest.fixture
def learning(model, clock, monkeypatch, tmp_path):
    monkeypatch.setenv("JIYI_BACKGROUND_MODEL", CHEAP)
    model.default_background = KEEPS_BEES
    with Memory(tmp_path / "learning", clock=clock) as opened:
        yield opened


def shown(model, index=-1):
    return json.loads(model.background_calls[index]["messages"][1]["content"])


def take_turn(user, text):
    with user.turn(text) as turn:
        turn.finish("OK.")


@pytest.mark.parametrize("way", ["add", "turn", "agent"])
def test_a_short_chat_is_reviewed_by_the_background_model_once_the_user_is_quiet(model, clock, learning, way):
    user = learning.user("u")
    {"add": say, "turn": take_turn, "agent": lambda _, text: Agent(learning).ask(text, "u")}[way](user, BEES)
    for minutes, kept in ((9, []), (2, ["Has bees behind the barn"]), (60, ["Has bees behind the barn"])):
        clock.wait(minutes=minutes)
        learning.flush()
        assert texts(user) == kept
    assert [body["model"] for body in model.background_calls] == [CHEAP]
    (step,) = [step for step in user.traces()[0].details["steps"] if step.get("background")]
    assert step["model"] == CHEAP and step["tokens_in"] > 0 and step["tokens_out"] > 0


def test_nothing_need_be_called_for_the_quiet_to_be_noticed(model, monkeypatch, tmp_path):
    monkeypatch.setenv("JIYI_QUIET_MINUTES", "0.001")
    asked = threading.Event()
    model.default_background = lambda body: asked.set() or KEEPS_BEES
    with Memory(tmp_path / "own", model=Agent(Memory(tmp_path / "unused")).model) as memory:
        say(memory.user("u"), BEES)
        assert asked.wait(60) and memory.flush() and texts(memory.user("u")) == ["Has bees behind the barn"]


@pytest.mark.parametrize("then", [lambda memory: say(memory.user("u"), "Back again"), Memory.clean])
def test_a_later_process_reviews_what_an_ended_one_left(clock, learning, tmp_path, then):
    say(learning.user("u"), BEES)
    learning.close()
    clock.wait(days=1)
    with Memory(tmp_path / "learning", clock=clock) as later:
        then(later)
        assert later.flush() and texts(later.user("u")) == ["Has bees behind the barn"]


def test_small_talk_costs_no_call(model, clock, learning):
    say(learning.user("u"), "Hello", "谢谢")
    clock.wait(hours=1)
    assert learning.flush() and model.background_calls == []


def test_all_of_a_long_add_is_read(model, learning):
    lines = [BEES, *(f"Line {number} of many" for number in range(47))]
    learning.user("u").add([{"role": "user", "content": line} for line in lines])
    assert learning.flush() and texts(learning.user("u")) == ["Has bees behind the barn"]
    assert len(model.background_calls) == 4


def test_an_import_is_reviewed_only_when_asked_in_as_many_calls_as_were_named(model, clock, learning):
    lines = [BEES, *(f"Imported line {number}" for number in range(29))]
    history = [{"type": "human", "data": {"content": line}} for line in lines]
    import_file(learning, io.BytesIO(json.dumps(history).encode()), user="u")
    say(user := learning.user("u"), "Something new", session="live")
    clock.wait(hours=1)
    learning.flush()
    assert (len(model.background_calls), "Imported" in str(shown(model)), texts(user)) == (1, False, [])
    assert (user.review(dry_run=True), len(model.background_calls)) == (3, 1)
    assert (user.review(), len(model.background_calls), texts(user)) == (3, 4, ["Has bees behind the barn"])
    assert user.review(dry_run=True) == 0


def test_a_review_that_fails_leaves_the_unread_to_be_read_unasked(model, clock, learning):
    say(user := learning.user("u"), BEES)
    model.background.append(refusal(400, "No."))
    with pytest.raises(JiyiError):
        user.review()
    clock.wait(hours=1)
    assert learning.flush() and texts(user) == ["Has bees behind the barn"]


def test_a_model_that_comes_late_reads_only_the_latest_unasked(model, memory, agent):
    say(user := memory.user("u"), *(f"Old line {number}" for number in range(100)), session="old")
    model.default_background = found()
    play(agent, ["Hello again, friend"])
    assert len(model.background_calls) <= 3 and user.review(dry_run=True) == 7


def test_a_review_needs_a_model_and_a_model_must_be_one(memory, tmp_path):
    with pytest.raises(JiyiError, match="needs a model"):
        memory.user("u").review()
    with pytest.raises(JiyiError, match="model must be"):
        Memory(tmp_path, model=3)


def test_the_model_sees_dates_the_words_before_and_the_related_facts_among_thousands(model, clock, learning):
    user = learning.user("u")
    with user._handle.write() as rows:
        for text in ("Works at Initech", "The hives are painted blue", *(f"Box {n} is full" for n in range(2000))):
            facts.learn(rows, as_statement(text), clock.now)
    say(user, "Any news?", answer="Shall I note the colour?")
    clock.wait(hours=1)
    learning.flush()
    say(user, "yes, the hives are green now")
    clock.wait(hours=1)
    learning.flush()
    request = shown(model)
    assert request["other_rounds"][0] == {"assistant": "Shall I note the colour?"}
    assert request["other_rounds"][1]["date"].startswith(str(clock.now.date()))
    assert all(words in str(request["known_facts"]) for words in ("painted blue", "Initech"))
    assert len(request["known_facts"]) <= 150


def test_the_app_says_what_to_keep_and_rules_then_keep_nothing_unjudged(model, clock, tmp_path):
    settings = Settings.from_env().model_copy(update={"keep": "shoe sizes", "never_keep": "health"})
    with Memory(tmp_path / "strict", settings=settings, clock=clock, model=CHEAP) as memory:
        say(memory.user("u"), "I'm allergic to kiwi.")
        clock.wait(hours=1)
        assert memory.flush() and memory.user("u").facts(history=True) == []
    told = model.background_calls[0]["messages"][0]["content"].splitlines()[-2:]
    assert told[0].endswith("kept too: shoe sizes") and told[1].endswith("any of these: health")


def test_the_model_says_what_a_remembered_fact_makes_untrue(model, learning):
    user = learning.user("u")
    old = user.remember("Data engineer at Initech")
    learning.flush()
    model.background.append(found(fact("Retired", "Took early retirement", replaces=[old.id])))
    user.remember("Took early retirement")
    assert learning.flush() and texts(user) == ["Took early retirement"]
