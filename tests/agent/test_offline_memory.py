import pytest

from jiyi import Agent, Memory


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path) as opened:
        yield opened


def test_in_mode_agent_the_offline_model_records_by_tool_and_still_answers(memory):
    reply = Agent(memory, mode="agent").ask("I'm Dana and I live in Leeds. What's 2+3?", user="u")
    assert reply.text == "Nice to meet you, Dana. Got it, you live in Leeds.\n2+3 = 5"
    assert memory.user("u").profile() == {"name": "Dana", "city": "Leeds"}


def test_beside_the_rules_it_calls_no_tool(memory):
    Agent(memory).ask("I live in Leeds.", user="u", session="s")
    assert [message.role for message in memory.user("u").messages("s")] == ["user", "assistant"]


@pytest.mark.parametrize(
    ("text", "told"), [("I take it back, lose my number", "Nothing was erased"), ("那些都作废", "没有删除")]
)
def test_a_request_that_was_not_understood_is_not_acknowledged(memory, text, told):
    assert told in Agent(memory).ask(text, user="u").text


def test_what_is_left_of_forgotten_words_is_not_quoted(memory):
    agent = Agent(memory)
    for text in ("The spare key is under the mat", "I live in Leeds", "forget the spare key", "forget Leeds"):
        agent.ask(text, user="u", session="s")
    assert "[forgotten]" not in agent.ask("Where do I live?", user="u", session="t").text
    assert "[forgotten]" not in [hit.text for hit in memory.user("u").context("forgotten", "v").recalled]
