import os
import sqlite3
import stat
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from filelock import lock_descriptor
from sqlalchemy import NullPool, create_engine

from jiyi import JiyiError, Memory
from jiyi.store import migrations, schema, sqlite
from jiyi.store.sqlite.raw_file import Connection

pytestmark = pytest.mark.embedded


def say(memory, text="hello"):
    return memory.user("u").add([{"role": "user", "content": text}])


def test_the_migrations_build_the_schema_that_the_code_uses(tmp_path):
    with Memory(tmp_path) as memory:
        say(memory)
    with create_engine(f"sqlite:///{tmp_path / 'memory.db'}", poolclass=NullPool).connect() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == migrations.REVISION


def test_nothing_is_created_until_the_store_is_used(tmp_path):
    with Memory(tmp_path / "store") as memory:
        memory.user("u")
    assert not (tmp_path / "store").exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_only_the_owner_can_read_the_store(memory, tmp_path):
    say(memory)
    paths = [tmp_path / "store", *(tmp_path / "store").iterdir()]
    assert {"memory.db", "memory.db-wal"} <= {path.name for path in paths}
    assert {path.name: stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths} == {path.name: 0 for path in paths}


def test_a_folder_of_any_name_works_and_survives_a_change_of_directory(tmp_path, monkeypatch):
    with Memory("记忆 50% #1") as memory:
        (tmp_path / "elsewhere").mkdir()
        monkeypatch.chdir(tmp_path / "elsewhere")
        say(memory)
    assert (tmp_path / "记忆 50% #1" / "memory.db").exists()


def test_a_damaged_database_is_named_and_left_as_it_is(tmp_path):
    (tmp_path / "memory.db").write_bytes(b"not a database" * 100)
    with Memory(tmp_path) as memory, pytest.raises(JiyiError, match=r"memory\.db is damaged"):
        say(memory)
    assert (tmp_path / "memory.db").read_bytes() == b"not a database" * 100


def test_a_store_from_a_newer_version_is_refused(tmp_path):
    with Memory(tmp_path) as memory:
        say(memory)
    with closing(sqlite3.connect(tmp_path / "memory.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9000'")
    with Memory(tmp_path) as memory, pytest.raises(JiyiError, match="newer jiyi"):
        memory.user("u").facts()


def test_a_store_that_comes_back_is_used_again(tmp_path):
    (tmp_path / "store").write_text("in the way")
    with Memory(tmp_path / "store") as memory:
        with pytest.raises(JiyiError, match="it is a file"):
            say(memory)
        (tmp_path / "store").unlink()
        assert len(say(memory)) == 1


def test_no_other_process_can_write_during_a_checkpoint_or_a_commit_which_may_set_one_off(tmp_path, monkeypatch):
    with Memory(tmp_path) as memory:
        say(memory)
    seen, connect = set(), Connection.__init__

    def note(statement):
        if "wal_checkpoint" in statement or statement == "COMMIT":
            with (tmp_path / "write.lock").open() as file:
                seen.add((statement, "open" if lock_descriptor(file.fileno(), blocking=False) else "locked"))

    def watched(connection, *args, **kwargs):
        connect(connection, *args, **kwargs)
        connection.set_trace_callback(note)

    monkeypatch.setattr(Connection, "__init__", watched)
    with Memory(tmp_path) as memory:
        say(memory, "I live in Leeds.")
        memory.flush()
        memory.user("u").forget(about="Leeds")
    assert {state for _, state in seen} == {"locked"}
    assert {"COMMIT", "PRAGMA wal_checkpoint(TRUNCATE)"} <= {statement for statement, _ in seen}


def test_a_turn_reaches_the_disk_in_the_background_and_holds_up_no_writer(memory, tmp_path, monkeypatch):
    say(memory)
    memory.flush()
    synced = []

    def fsync(descriptor):
        with (tmp_path / "store" / "write.lock").open() as file:
            synced.append((os.fstat(descriptor).st_ino, lock_descriptor(file.fileno(), blocking=False)))

    monkeypatch.setattr(os, "fsync", fsync)
    with memory.user("u").turn("Hello.") as turn:
        turn.finish("Hi.")
    memory.flush()
    assert synced[-1] == ((tmp_path / "store" / "memory.db-wal").stat().st_ino, True)


def test_a_log_that_readers_let_grow_is_emptied_and_one_long_read_is_waited_for_once(memory, tmp_path, monkeypatch):
    log, database, waits = tmp_path / "store" / "memory.db-wal", memory._services.database, []
    say(memory)
    memory.flush()
    monkeypatch.setattr(sqlite, "_LONGEST_LOG", limit := log.stat().st_size + 200_000)
    monkeypatch.setattr(sqlite, "_BRIEF_WAIT", 0.01)
    empty_log = sqlite._empty_log
    monkeypatch.setattr(sqlite, "_empty_log", lambda *args: waits.append(emptied := empty_log(*args)) or emptied)

    def grow_past(size):
        while log.stat().st_size <= size:
            with memory.user("u")._handle.store.write(durable=False) as rows:
                rows.tombstones.add(map(str, range(100)), memory._services.now())
        database.sync()

    with memory.user("u")._handle.read():
        grow_past(limit)
        database.sync()
    assert waits == [False]
    grow_past(log.stat().st_size + limit)
    assert (waits, log.stat().st_size) == ([False, True], 0)


def test_a_process_that_is_stuck_in_a_write_is_waited_for_once(memory, tmp_path, monkeypatch):
    say(memory)
    memory.flush()
    with (tmp_path / "store" / "write.lock").open() as file:
        lock_descriptor(file.fileno())
        for patience in (0.05, 3600):
            monkeypatch.setattr("jiyi.store.sqlite.PATIENCE", patience)
            with pytest.raises(JiyiError, match="locked"):
                say(memory)
    say(memory, "again")
