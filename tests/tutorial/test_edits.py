"""The edits that a learner makes to agent_with_memory.py."""

import pytest

from tests.conftest import ROOT
from tests.loopback.model import call

TRIMMING = "history = trim_history(history, MAX_ROUNDS)"


@pytest.fixture
def edited(model):
    """The names of a copy of the file in which each old text is replaced by the new one after it."""
    names = {"__name__": "edited"}

    def edit(*texts):
        source = (ROOT / "agent_with_memory.py").read_text("utf-8")
        for old, new in zip(texts[::2], texts[1::2], strict=True):
            assert source.count(old) == 1
            source = source.replace(old, new)
        exec(source, names)
        return names

    yield edit
    names["_parts"].memory(names["MEMORY_DIR"]).close()


def talk(ask, count):
    for number in range(count):
        ask("s", f"Line {number}")


def window(model):
    return [message["content"] for message in model.turns[-1]["messages"][1:-1]]


@pytest.mark.parametrize("rounds", [0, 1, 3, 11])
@pytest.mark.parametrize("how", ["edit", "assignment", "variable"])
def test_the_model_sees_exactly_the_last_rounds(model, edited, monkeypatch, rounds, how):
    if how == "variable":
        monkeypatch.setenv("JIYI_ROUNDS", str(rounds))
    names = edited(*["= _settings.rounds", f"= {rounds}"] * (how == "edit"))
    if how == "assignment":
        names["MAX_ROUNDS"] = rounds
    talk(names["ask_agent"], rounds + 3)
    assert window(model)[::2] == [f"Line {number}" for number in range(2, rounds + 2)]
    assert len(names["load_chat_history"]("s")) == 2 * rounds


def test_the_system_prompt_can_be_changed_at_any_time(model, edited):
    names = edited("You are a helpful assistant", "You are Pebble,")
    names["ask_agent"]("s", "Hello")
    assert model.prompt().startswith("You are Pebble,")
    names["SYSTEM_PROMPT"] = "Talk like a {pirate}."
    for ask in (
        lambda text: names["ask_agent"]("s", text),
        lambda text: names["agent_executor"].invoke({"input": text}),
    ):
        ask("Hello")
        assert model.prompt().startswith("Talk like a {pirate}.")


def test_a_function_added_to_the_list_is_called_and_its_result_stays_in_the_window(model, edited):
    names = edited("tools = [", 'def roll() -> str:\n    """Roll a die."""\n    return "four"\ntools = [roll, ')
    model.script.extend([call("roll"), "A good roll."])
    assert names["ask_agent"]("s", "Roll it") == "A good roll."
    names["ask_agent"]("s", "What came up?")
    assert "four" in window(model)[2]


@pytest.mark.parametrize(("arguments", "kept"), [("history", 4), ("history, MAX_ROUNDS", 8), ("history, 3", 3)])
def test_summarising_can_take_the_place_of_trimming(model, edited, arguments, kept):
    model.default_background = "They count lines."
    names = edited(TRIMMING, f"history = summarize_early_history({arguments})")
    talk(names["ask_agent"], 8)
    assert "【对话摘要】They count lines." in model.turns[-1]["messages"][0]["content"]
    assert [text for text in window(model) if text != "…"] == [t for n in range(7) for t in (f"Line {n}", "OK.")][
        -kept:
    ]
    assert len(names["_parts"].memory(names["MEMORY_DIR"]).guest("s").messages("s")) == 16


def test_the_model_gets_the_history_and_profile_as_they_were_edited_and_the_store_does_not(model, edited):
    lines = [
        "profile['city'] = 'Oslo'",
        "history = [{**one, 'content': one['content'].upper()} for one in history]",
        "history[:0] = [('system', 'Rhyme.'), ('human', 'Example?'), ('ai', 'Example.')]",
    ]
    names = edited(TRIMMING, "; ".join(lines))
    for text in ("My name is Ada and I live in Leeds.", "Hello"):
        names["ask_agent"]("s", text)
    system = model.turns[-1]["messages"][0]["content"]
    assert "Rhyme." in system and '{"name": "Ada"}' in system and '{"city": "Oslo"}' in system and "Leeds" not in system
    assert window(model) == ["Example?", "Example.", "MY NAME IS ADA AND I LIVE IN LEEDS.", "OK."]
    assert names["load_user_profile"]()["city"] == "Leeds" and len(names["load_chat_history"]("s")) == 4


def test_a_history_from_load_chat_history_does_not_double_the_question(model, edited):
    talk(edited(TRIMMING, "history = load_chat_history(session_id)")["ask_agent"], 2)
    assert window(model) == ["Line 0", "OK."]


def test_the_demo_shows_the_edits(model, edited, capsys):
    edited("= _settings.rounds", "= 2", "You are a helpful assistant", "You are Pebble,")["run_demo"]("en")
    shown = capsys.readouterr().out
    assert "the last 2 round" in shown and "the last 3 round" not in shown and "Pebble" in model.prompt()


@pytest.mark.parametrize(("name", "value"), [("MAX_ROUNDS", "8"), ("MAX_ROUNDS", -1), ("SYSTEM_PROMPT", None)])
def test_a_bad_value_is_refused_by_name(edited, name, value):
    names = edited()
    names[name] = value
    with pytest.raises(ValueError, match=name):
        names["ask_agent"]("s", "Hello")
