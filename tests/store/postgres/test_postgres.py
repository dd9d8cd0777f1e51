"""What is particular to PostgreSQL. `pytest --store postgres` runs the rest of the suite on it."""

import io
import multiprocessing
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine

from benchmarks.cluster import PASSWORD
from jiyi import Agent, JiyiError, Memory, formats
from jiyi.records import Message
from jiyi.store import schema
from tests.cli.conftest import english, jiyi  # noqa: F401
from tests.talk import files_holding, say

forks = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture
def opened(url):
    with Memory(url) as memory:
        yield memory


@pytest.fixture
def run(jiyi):  # noqa: F811
    return jiyi


def schema_of(url):
    return url.rpartition("=")[2]


def texts(user):
    return [message.text for message in user.messages("s")]


def in_children(work, count):
    children = [multiprocessing.get_context("fork").Process(target=work, args=(n,)) for n in range(count)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0] * count


def test_the_migrations_build_the_schema_that_the_code_uses(cluster, url, opened):
    opened.users()
    options = {"options": f"-csearch_path={schema_of(url)}"}
    engine = create_engine(cluster.url().replace("://", "+psycopg://"), poolclass=NullPool, connect_args=options)
    with engine.connect() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), schema.metadata)
    assert [(kind, table.name) for kind, table in differences] == [("remove_table", "commits")]


@forks
def test_processes_that_start_at_once_make_the_schema_and_a_new_user_once(url, opened):
    start = multiprocessing.get_context("fork").Barrier(4)
    in_children(lambda n: (start.wait(), say(Memory(url).user("u"), str(n))), 4)
    assert sorted(texts(opened.user("u"))) == list("0123")


@forks
def test_forked_children_leave_their_parents_connections_alone(cluster, opened):
    say(opened.user("u"), "parent")
    opened.flush()
    backends = "SELECT pid FROM pg_stat_activity WHERE application_name = 'jiyi' AND state = 'idle'"
    before = set(cluster.sql(backends))
    in_children(lambda n: (say(opened.user("u"), *[str(n)] * 10), opened.close()), 3)
    assert before
    assert before <= set(cluster.sql(backends))
    assert len(texts(opened.user("u"))) == 31


def test_more_threads_than_connections_queue_and_one_users_writes_take_turns(cluster, url):
    with Memory(f"{url}&pool_size=3&application_name=bounded") as memory, ThreadPoolExecutor(12) as pool:
        start = threading.Barrier(12)
        list(pool.map(lambda n: (start.wait(), say(memory.user(f"u{n % 2}"), *[str(n)] * 5)), range(12)))
        assert 1 <= len(cluster.sql("SELECT 1 FROM pg_stat_activity WHERE application_name = 'bounded'")) <= 3
        for name in ("u0", "u1"):
            said = memory.user(name).messages("s")
            assert [message.round for message in said] == list(range(1, 31))
            assert [int(message.id[1:]) for message in said] == sorted(int(message.id[1:]) for message in said)


def test_a_pool_that_stays_busy_says_how_to_enlarge_it(url, monkeypatch):
    monkeypatch.setattr("jiyi.store.postgres.database.PATIENCE", 0.05)
    with Memory(f"{url}&pool_size=1") as memory:
        with memory.user("u")._handle.store.read(), pytest.raises(JiyiError, match="Raise pool_size"):
            memory.users()
        assert memory.users() == []


def test_a_read_sees_one_moment_and_another_users_write_holds_up_nobody(opened):
    user = opened.user("u")
    say(user, "one")
    with user._handle.store.read() as rows, opened.user("other")._handle.store.write():
        say(user, "two")
        assert [message.text for message in rows.messages.after()] == ["one"]


def test_text_that_postgresql_refuses_is_stored_as_on_sqlite(opened):
    user = opened.user("a\0b\ud800")
    with user._handle.store.write() as rows:
        session = rows.sessions.open("s")
        rows.messages.add(session, 0, Message("tool", "100%s \\x00", opened._services.now(), tool_call_id="c\0d"))
    assert [(message.text, message.tool_call_id) for message in user.messages("s")] == [("100%s \\x00", "cd")]
    assert [each.id for each in opened.users()] == [user.id]


def test_an_apps_own_tables_are_left_alone(cluster):
    cluster.sql("CREATE TABLE public.users (email text); CREATE TABLE public.alembic_version (version_num text)")
    with Memory(cluster.url()) as memory:
        assert say(memory.user("u"), "hello")
    with Memory(f"{cluster.url()}?schema=public") as memory, pytest.raises(JiyiError, match="not jiyi's"):
        memory.users()
    assert cluster.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == [(2,)]


def test_a_store_from_a_newer_version_is_refused(cluster, url, opened):
    opened.users()
    cluster.sql(f"UPDATE {schema_of(url)}.alembic_version SET version_num = '9000'")
    with Memory(url) as memory, pytest.raises(JiyiError, match="newer jiyi"):
        memory.users()


def test_each_failure_to_get_in_names_its_cause_and_not_the_password(cluster, caplog):
    cluster.sql("CREATE DATABASE latin OWNER jiyi ENCODING 'LATIN1' TEMPLATE template0")
    causes = {
        cluster.url().replace(PASSWORD, f"{PASSWORD}-wrong"): "password authentication failed",
        cluster.url(database="absent"): "does not exist",
        cluster.url(database="latin"): "UTF8",
        cluster.url(database="postgres"): "must own the schema",
        f"{cluster.new_store()}&options=-cdefault_transaction_read_only%3Don": "read-only",
    }
    for url, cause in causes.items():
        with Memory(url) as memory:
            with pytest.raises(JiyiError, match=cause) as caught:
                say(memory.user("u"), "hello")
            shown = [*traceback.format_exception(caught.value), repr(vars(memory._services.database)), caplog.text]
        assert PASSWORD not in "".join(shown)


@pytest.mark.parametrize(
    "command", ["export --all", "keys revoke k1", "memory list", "plans show p1", "plans resume p1", "backup copy"]
)
def test_a_command_that_needs_a_store_makes_none_and_names_it_without_the_password(run, cluster, url, command):
    refused = run(*command.split(), "--store", url)
    assert (refused.code, "postgresql://jiyi@" in refused.err, PASSWORD in refused.err) == (1, True, False)
    assert cluster.sql(f"SELECT 1 FROM pg_namespace WHERE nspname = '{schema_of(url)}'") == []


def test_backup_names_pg_dump(run, url, opened):
    opened.users()
    advised = run("backup", "copy", "--store", url)
    assert (advised.code, "pg_dump" in advised.err, PASSWORD in advised.err) == (1, True, False)


def test_what_pg_dump_writes_is_restored_as_a_store_that_goes_on(cluster, url, opened):
    say(opened.user("u"), "I live in Leeds.")
    cluster.sql("CREATE DATABASE restored OWNER jiyi")
    cluster.run("pg_dump", "--format=custom", f"--schema={schema_of(url)}", "--file=dump", cluster.url())
    cluster.run("pg_restore", f"--dbname={cluster.url(database='restored')}", "dump")
    with Memory(url.replace("/jiyi?", "/restored?")) as restored:
        assert say(restored.user("u"), "Hello again.") == ["m2"]
        assert restored.user("u").profile() == {"city": "Leeds"}


def test_no_json_file_is_read_or_written(url, tmp_path):
    (tmp_path / "chat_history.json").write_text(history := '{"s": [{"role": "human", "content": "Leeds"}]}')
    with Memory(url, json_files=True) as memory:
        memory.user("u").remember("I live in Leeds.")
        memory.user("u").forget(about="Leeds")
        assert [user.id for user in memory.users()] == ["u"]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"chat_history.json": history}


def test_forgotten_text_is_in_no_statistics_and_leaves_the_tables_files_with_vacuum_full(cluster, url, opened):
    say(opened.user("u"), *["I live in Quuxville."] * 3)
    opened.flush()
    tables = cluster.sql(f"SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname = '{schema_of(url)}'")
    listed = ", ".join(name for (name,) in tables)
    cluster.sql(f"ANALYZE {listed}")
    opened.user("u").forget(about="Quuxville")
    cluster.sql("CHECKPOINT")
    assert files_holding(cluster.data / "base", "Quuxville")
    cluster.sql(f"VACUUM FULL {listed}")
    cluster.sql("CHECKPOINT")
    assert files_holding(cluster.data / "base", "Quuxville") == []


@pytest.mark.embedded
def test_export_and_import_move_a_whole_embedded_store(run, memory, url, opened):
    for user, session in (("小明", "周一"), ("ada", "monday"), (None, "guest")):
        for text in ("我住在郑州。", "我搬到开封了。", "What is 17 * 3?"):
            Agent(memory).ask(text, user, session)
    memory.user("ada").remember("allergic to peanuts")
    assert run("export", "--all", "--store", "store", "-o", "all.json").code == 0
    assert run("import", "all.json", "--store", url).code == 0
    before, after = io.BytesIO(), io.BytesIO()
    counts = formats.export(memory, before, everyone=True)
    formats.export(opened, after, everyone=True)
    assert (counts["user"], counts["trace"]) == (3, 9)
    assert after.getvalue() == before.getvalue()
    found = [[hit.text for hit in each.user("小明").search("住在哪里")] for each in (memory, opened)]
    assert found[0] == found[1] != []
