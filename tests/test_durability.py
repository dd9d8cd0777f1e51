"""Real processes that share a store, and are killed."""

import json
import multiprocessing
import random
import subprocess
import sys
import time

import pytest

from jiyi import Memory
from tests.talk import say

TALKER = """
import sys
from jiyi import Agent, Memory

folder, tag, session, turns = sys.argv[1:]
agent = Agent(Memory(folder, json_files=True))
for n in range(int(turns)):
    reply = agent.ask(f"{tag} {n}", user="u", session=session)
    assert not reply.warnings, reply.warnings
    print(f"{tag} {n}", flush=True)
"""


@pytest.fixture
def talker(model, tmp_path, warm_python):
    model.default = lambda body: "re: " + body["messages"][-1]["content"].rpartition("\n")[2]
    started = []

    def start(tag, session, turns):
        command = [sys.executable, "-c", TALKER, str(tmp_path / "store"), tag, session, str(turns)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def answered(folder):
    """The questions that stand in the archive with their own answer next to them."""
    with Memory(folder) as memory:
        user = memory.user("u")
        texts = [message.text for session in user.sessions() for message in user.messages(session)]
    return [text for text, following in zip(texts, [*texts[1:], ""], strict=True) if following == f"re: {text}"]


@pytest.mark.parametrize("shared_session", [False, True])
def test_four_processes_lose_none_of_their_fifty_turns(model, talker, tmp_path, shared_session, pytestconfig):
    processes = [talker(tag, "s" if shared_session else tag, 50) for tag in "abcd"]
    assert [process.wait() for process in processes] == [0] * 4
    found = answered(tmp_path / "store")
    for tag in "abcd":
        assert [text for text in found if text[0] == tag] == [f"{tag} {n}" for n in range(50)]
    assert len(model.background_calls) <= 200 // 6
    if pytestconfig.option.store == "sqlite":
        windows = json.loads((tmp_path / "store" / "chat_history.json").read_text(encoding="utf-8"))
        assert [len(window) for window in windows.values()] == [16] * (1 if shared_session else 4)


def test_a_kill_at_any_moment_loses_no_answered_turn(talker, tmp_path):
    chance, promised = random.Random(1), []
    for wave in range(3):
        for process in [talker(f"{tag}{wave}", "s", 2000) for tag in "ab"]:
            promised.append(process.stdout.readline().strip())
            time.sleep(chance.uniform(0, 0.8))
            process.kill()
            promised += process.stdout.read().splitlines()
    assert set(promised) <= set(answered(tmp_path / "store"))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_children_can_go_on_with_their_parents_memory(memory):
    say(memory.user("u"), "parent")
    children = [
        multiprocessing.get_context("fork").Process(target=say, args=(memory.user("u"), *[tag] * 25)) for tag in "abcd"
    ]
    for child in children:
        child.start()
    memory.close()
    for child in children:
        child.join()
    assert len(memory.user("u").messages("s")) == 101
