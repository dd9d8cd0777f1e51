"""What can go wrong with the embedded store's disk, files and clock, and `jiyi backup`."""

import json
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from jiyi import Agent, Memory
from jiyi.store import Owner
from jiyi.store.session_queue import QueueTable
from tests.cli.conftest import english, jiyi  # noqa: F401
from tests.server.serving import until
from tests.talk import files_holding, say

pytestmark = pytest.mark.embedded
posix = pytest.mark.skipif(os.name == "nt", reason="Windows has neither resource limits nor permission bits")


@pytest.fixture
def run(jiyi):  # noqa: F811
    return jiyi


def texts(store):
    with Memory(store) as memory:
        return [message.text for message in memory.user("default").messages("default")]


def printed(code, *prefix):
    done = subprocess.run([*prefix, sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    return json.loads(done.stdout)


# Only root can mount a small disk. With a limit on the size of files, the kernel refuses a write in the same way.
FILLING = """
import json, resource, jiyi
agent, saved = jiyi.Agent(jiyi.Memory("store", json_files=True)), ["first"]
agent.ask("first")
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, limits[1]))
while not (reply := agent.ask(text := f"{len(saved)} " + "word " * 2000)).warnings:
    saved.append(text)
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
print(json.dumps([saved, reply.text, reply.warnings, agent.ask("last").warnings]))
"""


@posix
@pytest.mark.usefixtures("warm_python")
def test_a_full_disk_is_told_with_the_answer_and_spoils_nothing(model):
    saved, answer, warnings, afterwards = printed(FILLING)
    assert (answer, afterwards) == ("OK.", [])
    assert "saved" in warnings[0]
    assert "full" in warnings[0]
    stored = texts("store")
    assert stored[: 2 * len(saved)] == [text for question in saved for text in (question, "OK.")]
    assert stored[-2:] == ["last", "OK."]


READ_ONLY = """
import json, pathlib, jiyi
def chmod(folder, files):
    for path in pathlib.Path("store").iterdir():
        path.chmod(files)
    pathlib.Path("store").chmod(folder)
chmod(0o500, 0o400)
agent = jiyi.Agent(jiyi.Memory("store"))
refused, inside = agent.ask("refused"), jiyi.Agent(jiyi.Memory("store/inside")).ask("refused")
chmod(0o700, 0o600)
print(json.dumps([refused.text, refused.warnings[0], inside.warnings[0], agent.ask("last").warnings]))
"""


@posix
def test_a_read_only_folder_is_told_with_the_answer_and_is_used_again_once_it_is_not(model):
    bound_by_permissions = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if bound_by_permissions and not shutil.which("setpriv"):
        pytest.skip("root may write anywhere, and setpriv is not there to stop it")
    with Memory("store") as memory:
        Agent(memory).ask("first")
    answer, *warnings, afterwards = printed(READ_ONLY, *bound_by_permissions)
    assert (answer, afterwards) == ("OK.", [])
    assert all("Nothing was saved" in warning and "write access" in warning for warning in warnings)
    assert texts("store") == ["first", "OK.", "refused", "OK.", "last", "OK."]


def overwrite_pages(path):
    with path.open("rb+") as file:
        file.seek(8192)
        file.write(b"\xa5" * (path.stat().st_size - 8192))


def from_the_future(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9000'")


@pytest.mark.parametrize(
    ("spoil", "told"),
    [
        (overwrite_pages, "memory.db is damaged"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "memory.db is damaged"),
        (lambda path: path.write_bytes(b"not a database" * 100), "memory.db is damaged"),
        (from_the_future, "newer jiyi"),
    ],
    ids=["overwritten", "cut short", "replaced", "newer"],
)
def test_a_store_that_cannot_be_read_is_told_with_the_answer_and_left_as_it_is(model, run, tmp_path, spoil, told):
    with Memory("store") as memory:
        say(memory.user("default"), "first")
    spoil(path := tmp_path / "store" / "memory.db")
    before = path.read_bytes()
    asked, copied = run("ask", "hello", "--store", "store"), run("backup", "copy", "--store", "store")
    assert (asked.out, told in asked.err, copied.code, told in copied.err) == ("OK.\n", True, 1, True)
    assert (path.read_bytes() == before, (tmp_path / "copy" / "memory.db").exists()) == (True, False)


def test_a_clock_that_jumps_back_keeps_turns_in_order_and_the_last_word_on_a_fact(model):
    times = [datetime(2030, 6, 1, tzinfo=UTC)]
    with Memory("store", clock=lambda: times[-1]) as memory:
        agent, user = Agent(memory), memory.user("default")
        agent.ask("I live in Leeds.")
        say(user, "Hello.", "My name is Ada.", session="earlier")
        user.forget(about="Ada")
        times.append(times[0] - timedelta(days=400))
        replies = [agent.ask(text) for text in ("I moved to Cork.", "My name is Ada.")]
        assert [reply.warnings for reply in replies] == [[], []]
        assert (user.profile(), user.sessions()) == ({"city": "Cork", "name": "Ada"}, ["default", "earlier"])
        assert all(fact.until is None or fact.since <= fact.until for fact in user.facts(history=True))
        assert "I live in Leeds." in [hit.text for hit in user.search("Leeds")]
    assert texts("store")[::2] == ["I live in Leeds.", "I moved to Cork.", "My name is Ada."]


def test_a_queue_entry_left_from_before_the_clock_went_back_holds_up_no_turn(memory):
    table, now, lease = QueueTable(memory._services.database), datetime.now(UTC), timedelta(seconds=20)
    table.join(Owner("u"), "s", now, now + lease)
    now -= timedelta(hours=1)
    assert [table.join(Owner("u"), "s", now, now + lease)[1] for _ in range(2)] == [True, False]


def test_a_backup_made_during_writes_is_whole_and_holds_nothing_forgotten(run, memory, tmp_path):
    user, done, written = memory.user("default"), threading.Event(), []
    say(user, "I live in Leeds.", session="other")
    user.forget(about="Leeds")

    def write():
        while not done.is_set():
            written.append(say(user, str(len(written)), answer="OK.", session="default"))

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            before = until(lambda: len(written))
            result = run("backup", "副本/one", "--store", "store")
        finally:
            done.set()
    writer.result()
    assert result.code == 0
    assert [path.name for path in (tmp_path / "副本" / "one").iterdir()] == ["memory.db"]
    assert os.name == "nt" or stat.S_IMODE((tmp_path / "副本" / "one" / "memory.db").stat().st_mode) == 0o600
    copied = texts("副本/one")
    assert copied == [text for n in range(max(before, len(copied) // 2)) for text in (str(n), "OK.")]
    assert files_holding(tmp_path / "副本", "Leeds") == []


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["store", "--store", "store"], "already holds a store"),
        (["file", "--store", "store"], "Name a folder"),
        (["", "--store", "store"], "path of a folder"),
        (["copy", "--store", "absent"], "no memory at"),
    ],
)
def test_a_backup_that_cannot_be_made_says_why_and_replaces_nothing(run, memory, tmp_path, arguments, told):
    say(memory.user("default"), "first", session="default")
    (tmp_path / "file").write_text("mine")
    result = run("backup", *arguments)
    assert (result.code, told in result.err) == (1, True)
    assert (texts("store"), sorted(path.name for path in tmp_path.iterdir())) == (["first"], ["file", "store"])


def test_a_lock_that_is_kept_is_waited_for_once_and_the_turn_is_saved_afterwards(model, monkeypatch):
    monkeypatch.setattr("jiyi.store.sqlite.PATIENCE", 0.3)
    with Memory("store") as memory:
        agent = Agent(memory)
        agent.ask("first")
        memory.flush()
        with closing(sqlite3.connect("store/memory.db", isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            assert "locked" in agent.ask("second").warnings[0]
            monkeypatch.setattr("jiyi.store.sqlite.PATIENCE", 3600)  # Another full wait would not end.
            assert all("will be saved" in agent.ask(text).warnings[0] for text in ("third", "fourth"))
        assert agent.ask("last").warnings == []
    assert texts("store")[::2] == ["first", "second", "third", "fourth", "last"]
