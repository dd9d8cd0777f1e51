import json
import logging

import pytest

from jiyi import Agent, Memory, Settings
from jiyi.tutorial.scenarios import run_scenarios
from jiyi.tutorial.scenarios.format import Scenario
from tests.loopback.model import call
from tests.talk import files_holding, say

KEY = "sk-proj-Zx81KqLm29TtVb74HhWw03Aa"
CARD = "4111 1111 1111 1111"


def test_a_turn_masks_before_the_store_and_the_model_and_says_so_in_the_users_language(model, memory, agent, tmp_path):
    reply = agent.ask("我的密码是 Xk7#mP2q，我住在郑州", user="u")
    assert ("密码" in reply.warnings[0], "Xk7#mP2q" in model.prompt()) == (True, False)
    assert (files_holding(tmp_path, "Xk7#mP2q"), memory.user("u").profile()) == ([], {"city": "郑州"})


def test_a_bare_answer_to_a_question_for_the_password_is_masked(model, memory, agent, tmp_path):
    model.script.append("What is your password?")
    agent.ask("Log me in")
    assert agent.ask("Tr0ub4dor&3").warnings
    assert files_holding(tmp_path, "Tr0ub4dor") == [] and "Tr0ub4dor" not in model.prompt()


def test_tool_calls_results_traces_and_the_answers_echo_are_masked(model, memory, tmp_path):
    def log_in(user: str, password: str) -> str:
        """Log in."""
        return json.dumps({"log": "x" * 700, "api_key": KEY, "card": CARD})

    model.script += [call("log_in", user="ann", password="blue-heron-42"), f"I used blue-heron-42 and got {KEY}."]
    reply = Agent(memory, tools=[log_in]).ask("Make me an account")
    assert KEY in reply.text and reply.warnings
    assert [text for text in ("blue-heron", KEY[:14], KEY[-8:], CARD) if files_holding(tmp_path, text)] == []


@pytest.mark.parametrize(
    "store",
    [
        lambda user: say(user, f"Use {KEY}"),
        lambda user: say(user, "Which key?", answer=f"It is {KEY}"),
        lambda user: user.add([{"role": "user", "content": "Hi", "name": KEY}]),
        lambda user: user.remember(f"My key is {KEY}"),
        lambda user: user.edit(user.remember("Keeps bees").id, f"Keeps {KEY}"),
        lambda user: user.set_profile({"key": KEY, "preferences": {KEY: "likes"}}),
    ],
)
def test_every_way_in_masks_and_warns(user, tmp_path, caplog, store):
    with caplog.at_level(logging.WARNING, "jiyi"):
        store(user)
    assert files_holding(tmp_path, KEY) == []
    assert "masked" in caplog.text and KEY not in caplog.text


@pytest.mark.embedded
def test_the_json_files_are_masked_as_they_are_taken_in(tmp_path):
    (tmp_path / "chat_history.json").write_text(json.dumps({"s": [{"role": "human", "content": f"Card {CARD}"}]}))
    (tmp_path / "user_profile.json").write_text(json.dumps({"name": "Ann", "api_key": KEY}))
    with Memory(tmp_path) as memory:
        assert memory.guest("s").messages("s")[0].text == "Card [masked card]"
    holding = files_holding(tmp_path, CARD) + files_holding(tmp_path, KEY)
    assert [name for name in holding if not name.endswith(".bak")] == []


def test_a_secret_is_masked_in_the_answer_only_if_it_is_distinctive(user):
    say(user, 'My PIN is 582931 and password="postgres"', answer="582931 is fine for postgres. Order 15829310 left.")
    assert [message.text for message in user.messages("s")] == [
        'My PIN is [masked password] and password="[masked password]"',
        "[masked password] is fine for postgres. Order 15829310 left.",
    ]


@pytest.mark.parametrize("field", [{"password": "marzipan"}, {"pin": 8264}, {"note": "my PIN is 8264"}])
def test_a_profiles_secret_is_masked_though_it_is_not_distinctive(user, field):
    user.set_profile(field | {"born": "8264 BC"})
    (fact,) = (fact for fact in user.facts() if "born" not in fact.text)
    assert fact.text.endswith("[masked password]") and fact.value.endswith("[masked password]")
    assert user.profile()["born"] == "8264 BC"


def test_code_reaches_the_model_and_the_store_as_it_was_written(model, memory, agent):
    code = "def __init__(self, password: str):\n    self.password = password"
    assert agent.ask(code, user="u").warnings == []
    assert code in model.prompt() and memory.user("u").messages()[0].text == code


def test_no_tool_is_given_a_mask_but_memory_may_be_searched_for_one(model, memory):
    written = []

    def write_file(lines: list[str]) -> str:
        """Write a file."""
        written.append(lines)

    model.script += [call("write_file", lines=["KEY=[masked key]"]), call("retrieve_from_memory", query="[masked key]")]
    reply = Agent(memory, tools=[write_file]).ask(f"Put {KEY} in my file")
    assert (written, [json.loads(made.result)["ok"] for made in reply.tool_calls]) == ([], [False, True])


def test_it_can_be_turned_off(tmp_path):
    with Memory(tmp_path, settings=Settings(mask_secrets=False, embeddings="none")) as memory:
        assert Agent(memory).ask(f"Use {KEY}").warnings == []
        assert KEY in memory.user("default").messages()[0].text


def test_what_is_written_is_masked_when_only_that_is_asked_for(tmp_path):
    with Memory(tmp_path, settings=Settings(mask_secrets="stored", embeddings="none")) as memory:
        Agent(memory).ask(f"Use {KEY}")
        assert memory.user("default").messages()[0].text == "Use [masked key]"
    assert files_holding(tmp_path, KEY) == []


def test_the_report_of_the_checks_is_masked():
    scenario = Scenario.model_validate({"name": "key", "session_id": "s", "steps": [{"input": f"My key is {KEY}"}]})
    (case,) = run_scenarios([scenario], Settings.from_env())
    assert case["steps"][0]["input"] == "My key is [masked key]"


def test_with_masking_of_what_is_stored_the_model_and_tools_get_the_secret(model, monkeypatch, tmp_path):
    def log_in(password: str) -> str:
        """Log in."""
        return f"welcome, {password}"

    monkeypatch.setenv("JIYI_MASK_SECRETS", "stored")
    model.script += [call("log_in", password="tulip42x!"), "You are in with tulip42x!"]
    with Memory(tmp_path / "store") as memory:
        reply = Agent(memory, tools=[log_in]).ask("Log me in, my password is tulip42x!")
    assert "tulip42x" in model.prompt(0) and "welcome" in reply.tool_calls[0].result
    assert files_holding(tmp_path, "tulip42x") == []
