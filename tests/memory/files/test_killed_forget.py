"""An erasure that a kill or a failure cuts short has either changed nothing, or is finished later."""

import itertools
import os
import shutil
import signal
import sys

import pytest

from jiyi import JiyiError, Memory
from jiyi.store.transaction import Direct

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def forget_until_killed(path, what, step):
    """Kill it as it is about to open, rename or remove a file in the folder, or to commit, for the `step`th time."""
    if not (pid := os.fork()):
        try:
            guest, steps = Memory(path).guest("a"), itertools.count()
            guest.facts()

            def count():
                if next(steps) == step:
                    os.kill(os.getpid(), signal.SIGKILL)

            def at_files(event, args):
                if event in ("open", "os.rename", "os.remove") and str(path) in str(args[0]):
                    count()

            def at_commits(transaction, sql, command=Direct.command):
                if sql == "COMMIT":
                    count()
                return command(transaction, sql)

            sys.addaudithook(at_files)
            Direct.command = at_commits
            guest.forget(**what)
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0


@pytest.fixture
def filled(folder, sessions):
    folder.save(folder.history, sessions)
    folder.save(folder.profiles, {"session:a": {"name": "小明"}})
    with folder.open() as memory:
        memory.flush()
    return folder


@pytest.mark.parametrize("what", [{"about": "小明"}, {"everything": True}])
def test_after_a_kill_at_any_step_opening_the_store_leaves_all_or_nothing(filled, sessions, tmp_path, what):
    shutil.copytree(filled.path, tmp_path / "before")
    everywhere, outcomes = filled.holding("小明"), []
    while forget_until_killed(filled.path, what, len(outcomes)):
        filled.open().close()
        with filled.open(json_files=False) as memory:
            outcomes.append(is_kept := "name" in memory.guest("a").profile())
        assert filled.holding("小明") == (everywhere if is_kept else [])
        backup = filled.load(filled.path / "chat_history.json.bak")
        assert (backup == sessions, backup["b"]) == (is_kept, sessions["b"])
        assert [*filled.path.glob("*.pending"), *filled.path.glob("*.begun")] == []
        shutil.rmtree(filled.path)
        shutil.copytree(tmp_path / "before", filled.path)
    assert outcomes.count(True) >= 3
    assert outcomes.count(False) >= 10


@pytest.mark.parametrize("later", [Memory.clean, lambda memory: memory.guest("b").forget(about="nothing of theirs")])
def test_a_file_that_cannot_be_scrubbed_is_told_and_a_process_that_is_open_finishes_it_later(filled, later):
    survivor, in_the_way = filled.open(), filled.path / "chat_history.json.broken"
    in_the_way.mkdir()
    with pytest.raises(JiyiError, match=r"a file may not have.*`jiyi memory clean`"):
        filled.open().guest("a").forget(about="小明")
    in_the_way.rmdir()
    assert "user_profile.json.bak" in filled.holding("小明")
    later(survivor)
    assert filled.holding("小明") == []
