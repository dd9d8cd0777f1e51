import os
import subprocess
import sys

import pytest

from jiyi import Agent

WORKER = """
import sys
from jiyi import Memory
memory = Memory(sys.argv[1], json_files=True)
for number in range(10):
    memory.user(sys.argv[2]).add([{"role": "user", "content": f"line {number}"}], "s")
    if number < 9:
        memory.flush()
"""


def test_the_files_hold_each_window_and_profile(folder):
    memory = folder.open()
    for number in range(10):
        folder.say(memory.guest("a"), f"第{number}轮", "a")
    Agent(memory).ask("What is 2 + 3?", user="ming", session="monday")
    memory.user("alone").set_profile({"city": "郑州"})
    memory.flush()
    history = folder.load(folder.history)
    assert (len(history["a"]), history["a"][0]) == (16, {"role": "human", "content": "第2轮"})
    assert [entry["role"] for entry in history["@ming/monday"]] == ["human", "ai"]
    assert folder.load(folder.profiles) == {"session:a": {}, "ming": {}, "alone": {"city": "郑州"}}
    assert "郑州".encode() in folder.profiles.read_bytes()
    assert os.name == "nt" or {path.stat().st_mode & 0o777 for path in folder.path.iterdir()} == {0o600}


@pytest.mark.parametrize("json_files", [None, False])
def test_no_file_is_made_unasked(folder, json_files):
    with folder.open(json_files) as memory:
        folder.say(memory.user("ming"), "hello")
        memory.user("ming").forget(about="hello")
    assert not list(folder.path.glob("*.json*"))


def test_a_file_that_cannot_be_written_is_a_warning(folder):
    (folder.path / "chat_history.json.jiyi-tmp").mkdir()
    memory = folder.open()
    agent = Agent(memory)
    agent.ask("hello", user="ming")
    memory.flush()
    assert any("cannot be written" in warning for warning in agent.ask("again", user="ming").warnings)
    (folder.path / "chat_history.json.jiyi-tmp").rmdir()
    memory.flush()
    assert "again" in folder.history.read_text("utf-8")


@pytest.mark.usefixtures("warm_python")
def test_processes_that_write_at_once_and_exit_lose_nothing(folder):
    workers = [subprocess.Popen([sys.executable, "-c", WORKER, folder.path, name]) for name in "abcd"]
    assert [worker.wait() for worker in workers] == [0] * 4
    last = {key: entries[-1]["content"] for key, entries in folder.load(folder.history).items()}
    assert last == {f"@{name}/s": "line 9" for name in "abcd"}
    assert sorted(path.name for path in folder.path.glob("*.json*")) == ["chat_history.json", "user_profile.json"]
