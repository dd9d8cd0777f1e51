import copy
import json
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jiyi import JiyiError, Memory


def rounds(*names):
    return [{"role": role, "content": f"{role} {name}"} for name in names for role in ("human", "ai")]


def archive(memory, session="s"):
    roles = {"user": "human", "assistant": "ai"}
    return [{"role": roles[each.role], "content": each.text} for each in memory.guest(session).messages(session)]


def bare(history):
    return json.loads(json.dumps(history))


@pytest.fixture
def other(tutorial):
    """The same store, as another program has it open."""
    with Memory("agent_memory") as memory:
        yield memory


@pytest.mark.parametrize("carried", [list, copy.deepcopy, bare])
def test_load_append_save_keeps_the_archive(tutorial, other, carried):
    tutorial.save_chat_history("s", rounds(*range(20)))
    loaded = carried(tutorial.load_chat_history("s"))
    assert loaded == rounds(*range(12, 20))
    tutorial.save_chat_history("s", loaded)
    assert archive(other) == rounds(*range(20))
    other.guest("s").add(rounds("meanwhile"), "s")
    for name in ("new", "newer"):
        loaded += rounds(name)
        for _ in range(2):
            tutorial.save_chat_history("s", loaded[-9:])
    assert archive(other) == rounds(*range(20), "meanwhile", "new", "newer")


def test_any_mix_of_repeats_trimming_summaries_and_other_writers_stores_each_round_once(tutorial, other):
    turn = st.tuples(st.sampled_from("aab"), st.sampled_from(["keep", "trim", "summarise"]), st.booleans())

    @settings(max_examples=25)
    @given(st.lists(turn, max_size=14))
    def check(turns):
        session, expected = uuid.uuid4().hex, []
        for name, shortening, interrupted in turns:
            messages = tutorial.build_history_messages(tutorial.load_chat_history(session) + rounds(name))
            if interrupted:
                other.guest(session).add(rounds("other"), session)
            if shortening == "trim":
                messages = tutorial.trim_history(messages, 2)
            elif shortening == "summarise":
                messages = tutorial.summarize_early_history(messages, keep_last=3)
            tutorial.save_chat_history(session, tutorial.serialize_history(messages))
            expected += rounds(*["other"] * interrupted, name)
        assert archive(other, session) == expected

    check()


@pytest.mark.parametrize("reloads", [True, False])
def test_identical_rounds_pile_up_past_the_window(tutorial, other, reloads):
    history = rounds("first")
    tutorial.save_chat_history("s", history)
    for _ in range(12):
        history = (bare(tutorial.load_chat_history("s")) if reloads else history) + rounds("same")
        tutorial.save_chat_history("s", history)
    assert archive(other) == rounds("first") + rounds("same") * 12


def test_a_question_saved_before_its_answer_is_stored_once(tutorial, other):
    history = []
    for entry in rounds(1, 1, 2):
        history.append(entry)
        tutorial.save_chat_history("s", history)
    assert archive(other) == rounds(1, 1, 2)


@pytest.mark.parametrize(
    "unrelated", [rounds("x", "y"), rounds(0, "x"), [*rounds(18)[:1], {"role": "ai", "content": "something else"}]]
)
def test_an_unrelated_list_ends_the_history(tutorial, other, unrelated):
    tutorial.save_chat_history("s", rounds(*range(20)))
    tutorial.save_chat_history("s", unrelated)
    assert archive(other) == rounds(*range(20)) + unrelated


def test_a_history_can_be_copied_to_another_session(tutorial):
    tutorial.save_chat_history("s", rounds(1, 2))
    tutorial.save_chat_history("t", rounds(3))
    tutorial.save_chat_history("t", tutorial.load_chat_history("s"))
    assert tutorial.load_chat_history("t") == rounds(3, 1, 2)


def test_an_empty_list_forgets_that_session_alone(tutorial):
    for session in "st":
        tutorial.save_chat_history(session, rounds(1), user_id="u")
    tutorial.save_chat_history("s", [], user_id="u")
    assert [tutorial.load_chat_history(session, user_id="u") for session in "st"] == [[], rounds(1)]


@pytest.mark.parametrize("bad", [None, "", {}, [7], [{"role": "robot", "content": "x"}], [{"role": "human"}]])
def test_a_bad_history_is_refused_and_changes_nothing(tutorial, bad):
    tutorial.save_chat_history("s", rounds(1))
    with pytest.raises(JiyiError):
        tutorial.save_chat_history("s", bad)
    assert tutorial.load_chat_history("s") == rounds(1)
