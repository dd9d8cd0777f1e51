"""No byte of an erased row stays in SQLite's files, no live byte changes, and nobody else waits for it."""

import random
import re
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext

import pytest

from jiyi import JiyiError, Memory
from jiyi.store.sqlite import raw_file
from jiyi.store.sqlite.scrub import scrub_files
from tests.server.serving import until
from tests.store.sqlite.test_faults import posix, printed
from tests.talk import files_holding, say

pytestmark = pytest.mark.embedded

MARK = re.compile(rb"<row(\d+)>")


class Table:
    """Rows of many sizes that each repeat their own number, changed so that SQLite splits and merges their pages."""

    def __init__(self, path, seed, *pragmas):
        self.path, self.chance, self.rows, self.used = path, random.Random(seed), {}, 0
        self.connection = raw_file.Connection(path, isolation_level=None)
        for pragma in (*pragmas, "journal_mode = WAL", "synchronous = OFF"):
            self.connection.execute(f"PRAGMA {pragma}")
        self.connection.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, body TEXT)")
        self.connection.execute("CREATE INDEX by_name ON t (name)")
        self.change(add=1500)

    def change(self, add=0, delete=0):
        """Return the numbers of the rows that went."""
        self.connection.execute("BEGIN IMMEDIATE")
        for self.used in range(self.used + 1, self.used + 1 + add):  # noqa: B020
            name = f"{self.chance.random()}<row{self.used}>"
            self.rows[self.chance.getrandbits(40)] = row = name, name * self.chance.choice([1, 3, 8, 20, 20, 250])
            self.connection.execute("INSERT INTO t VALUES (?, ?, ?)", (next(reversed(self.rows)), *row))
        gone = self.chance.sample(sorted(self.rows), delete)
        self.connection.executemany("DELETE FROM t WHERE id = ?", [(key,) for key in gone])
        self.connection.execute("COMMIT")
        return {int(MARK.search(self.rows.pop(key)[0].encode())[1]) for key in gone}

    def on_disk(self):
        # Through the shared descriptor, since closing another would drop this process's locks.
        (file := self.connection.file()).seek(0)
        return set(map(int, set(MARK.findall(file.readall() + self.path.with_name("t.db-wal").read_bytes()))))

    def checkpoint(self):
        assert self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)

    def is_whole(self):
        with closing(raw_file.Connection(self.path)) as fresh:
            found = {key: (name, body) for key, name, body in fresh.execute("SELECT * FROM t")}
            return found == self.rows and fresh.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.fixture
def table(tmp_path):
    made = []
    yield lambda *how: made.append(Table(tmp_path / "t.db", *how)) or made[-1]
    made[0].connection.close()


@pytest.mark.parametrize(
    "pragmas",
    [(), ("page_size = 512",), ("page_size = 65536",), ("secure_delete = OFF",), ("auto_vacuum = INCREMENTAL",)],
    ids=["usual", "small pages", "large pages", "another program's deletes", "auto-vacuum"],
)
def test_copies_that_moved_rows_leave_behind_are_removed_and_no_row_changes(table, pragmas):
    rows, provoked = table(1, *pragmas), 0
    for _ in range(10):
        gone = rows.change(add=600, delete=650)
        rows.checkpoint()
        provoked += bool(gone & rows.on_disk())
        scrub_files(rows.path, nullcontext)
        assert gone & rows.on_disk() == set()
    assert provoked >= 3
    assert rows.is_whole()


@pytest.mark.parametrize("seed", range(3))
def test_leftovers_neither_move_away_nor_come_back_from_a_cache_while_others_write(table, seed):
    rows = table(seed)
    rows.connection.execute("PRAGMA cache_size = -50000")

    @contextmanager
    def after_other_writes():
        rows.change(add=150, delete=100)
        rows.connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        rows.connection.execute("SELECT sum(length(body)) FROM t").fetchall()
        yield

    for _ in range(6):
        gone = rows.change(add=300, delete=500)
        scrub_files(rows.path, after_other_writes)
        assert gone & rows.on_disk() == set()
    assert rows.is_whole()


def test_a_damaged_page_is_named_and_not_written_to(table):
    rows = table(1)
    scrub_files(rows.path, nullcontext)
    (file := rows.connection.file()).seek(0)
    data = file.readall()
    leaf = next(at for at in range(4096, len(data), 4096) if data[at] == 13 and data[at + 4] > 1)
    file.seek(leaf + 5)
    file.write((4090).to_bytes(2))  # Its cells now seem to lie in unused space.
    with pytest.raises(sqlite3.DatabaseError, match="malformed"):
        scrub_files(rows.path, nullcontext)
    file.seek(leaf + 7)
    assert file.read(4089) == data[leaf + 7 : leaf + 4096]


def fill(memory, users=6, rounds=60):
    """The users' rows lie mixed. Each of a user's sessions has a word of its own, and all say "Leeds"."""
    chance = random.Random(0)
    for _ in range(rounds):
        for user in range(users):
            session = chance.randrange(5)
            texts = (f"Leeds word{user}x{session}q " * chance.randint(1, 40) for _ in range(4))
            said = zip(["user", "assistant"] * 2, texts, strict=True)
            memory.user(f"u{user}").add([{"role": role, "content": text} for role, text in said], f"s{session}")


def test_sessions_are_erased_to_the_last_byte_while_another_process_writes(memory, tmp_path):
    fill(memory)
    writing = "import jiyi\nuser = jiyi.Memory('store').user('other')\nfor n in range(10**6):\n"
    writing += "    user.add([{'role': 'user', 'content': f'{n} ' * (n % 300 + 1)}], 's'); print(n, flush=True)"
    searching = "import json, pathlib, re; print(json.dumps(sorted({word.decode() for path in pathlib.Path('store')"
    searching += ".iterdir() for word in re.findall(rb'word\\dx\\dq', path.read_bytes())})))"
    left = [(user, session) for user in range(6) for session in range(5)]
    random.Random(1).shuffle(left)
    with subprocess.Popen([sys.executable, "-c", writing], stdout=subprocess.PIPE) as other:
        try:
            other.stdout.readline()
            while len(left) > 18:
                user, session = left.pop()
                memory.user(f"u{user}").forget(session=f"s{session}")
                assert printed(searching) == sorted(f"word{user}x{session}q" for user, session in left)
            assert other.poll() is None
        finally:
            other.kill()
        written = 1 + len(other.stdout.readlines())
    said = [message.text.strip() for message in memory.user("other").messages("s")]
    assert said[:written] == [(f"{n} " * (n % 300 + 1)).strip() for n in range(written)]
    with memory._services.database.read() as connection:
        assert connection.command("PRAGMA integrity_check") == ("ok",)


def test_forgetting_a_word_that_others_use_changes_few_pages(memory, tmp_path):
    def pages():
        memory.close()
        data = (tmp_path / "store" / "memory.db").read_bytes()
        return [data[at : at + 4096] for at in range(0, len(data), 4096)]

    fill(memory)
    memory.user("u0").forget(everything=True)  # A rewrite would now move every page.
    say(memory.user("tiny"), "I live in Leeds.")
    before = pages()
    memory.user("tiny").forget(about="Leeds")
    assert sum(old != new for old, new in zip(before, pages(), strict=True)) < 20 < len(before) / 5


def test_others_write_while_a_forget_waits_for_a_reader(memory, tmp_path):
    say(memory.user("a"), "I live in Quimper.")
    with ThreadPoolExecutor(1) as pool:
        with memory._services.database.read() as reader:
            reader.command("SELECT count(*) FROM messages")
            forgetting = pool.submit(memory.user("a").forget, about="Quimper")
            until(lambda: (tmp_path / "store" / "scrub.begun").exists())
            say(memory.user("b"), *map(str, range(30)))
            assert not forgetting.done()
        forgetting.result()
    assert (files_holding(tmp_path, "Quimper"), len(memory.user("b").messages("s"))) == ([], 30)


def test_readers_that_always_overlap_do_not_keep_a_forget_from_ending(memory, tmp_path):
    say(memory.user("a"), "I live in Quimper.")
    done = threading.Event()

    def read():
        while not done.is_set():
            with memory._services.database.read() as reader:
                reader.command("SELECT count(*) FROM messages")
                done.wait(0.01)

    def write():
        while not done.wait(0.002):
            say(memory.user("b"), "hello")

    with ThreadPoolExecutor(4) as pool:
        others = [pool.submit(work) for work in (read, read, read, write)]
        try:
            memory.user("a").forget(about="Quimper")
        finally:
            done.set()
    assert ([other.exception() for other in others], files_holding(tmp_path, "Quimper")) == ([None] * 4, [])


def test_a_reader_that_stays_is_named_and_clean_finishes_once_it_has_gone(memory, tmp_path, monkeypatch):
    monkeypatch.setattr("jiyi.store.sqlite.scrub.PATIENCE", 0.2)
    say(memory.user("a"), "I live in Quimper.")
    with memory._services.database.read() as reader:
        reader.command("SELECT count(*) FROM messages")
        with pytest.raises(JiyiError, match=r"bytes are still in .* is reading .* `jiyi memory clean`"):
            memory.user("a").forget(about="Quimper")
    memory.clean()
    assert files_holding(tmp_path, "Quimper") == []


def test_forgets_at_the_same_time_each_leave_nothing(memory, tmp_path):
    def forget(number):
        with Memory(tmp_path / "store") as own:
            say(own.user(str(number)), f"The word is zq{number}x.")
            own.user(str(number)).forget(about=f"zq{number}x")
        search = f"import json, pathlib; print(json.dumps(b'zq{number}x' in b''.join(path.read_bytes() for path in"
        return printed(search + " pathlib.Path('store').glob('memory.db*'))))")

    say(memory.user("first"), "hello")
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(forget, range(12))) == [False] * 12


IS_LOCKED = """
import fcntl, json
try:
    fcntl.lockf(open("store/memory.db", "r+b"), fcntl.LOCK_EX | fcntl.LOCK_NB)
    print("false")
except OSError:
    print("true")
"""


@posix
def test_a_forget_keeps_the_locks_of_the_process_and_leaves_no_descriptor_open(memory, tmp_path):
    say(memory.user("a"), "I live in Quimper.")
    with Memory(tmp_path / "store") as other:
        other.user("a").forget(about="Quimper")
    assert printed(IS_LOCKED)
    with closing(sqlite3.connect(tmp_path / "store" / "memory.db")) as own:
        own.execute("SELECT count(*) FROM messages").fetchall()
        memory.close()
        assert printed(IS_LOCKED)
    memory.user("a").facts()
    memory.close()
    assert not printed(IS_LOCKED)
    assert [file for file in raw_file._opened.files.values() if tmp_path in file.name.parents] == []


# Only root can mount a small disk. With a limit on the size of files, the kernel refuses a write in the same way.
NO_ROOM = """
import json, os, resource, jiyi
memory = jiyi.Memory("store")
resource.setrlimit(resource.RLIMIT_FSIZE, (int(os.environ["ROOM"]), resource.RLIM_INFINITY))
try:
    said = str(memory.user(os.environ["WHO"]).forget(everything=True))
except jiyi.JiyiError as error:
    said = str(error)
print(json.dumps([said, os.path.getsize("store/memory.db-wal")]), flush=True)
os._exit(0)
"""


@posix
@pytest.mark.parametrize("fails_in", ["the rows", "the rewrite"])
@pytest.mark.usefixtures("warm_python")
def test_a_forget_that_runs_out_of_room_says_so_and_gives_the_room_back(memory, tmp_path, monkeypatch, fails_in):
    say(memory.user("small"), "I live in Quimper.")
    fill(memory, users=1, rounds=200)
    memory.close()
    path = tmp_path / "store" / "memory.db"
    with closing(sqlite3.connect(path)) as other:
        other.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    # The log needs a little more than the file for the same pages, so only the log meets the first limit.
    who, room = ("small", path.stat().st_size) if fails_in == "the rewrite" else ("u0", 100_000)
    monkeypatch.setenv("WHO", who)
    monkeypatch.setenv("ROOM", str(room))
    said, log_size = printed(NO_ROOM)
    assert ("full" in said, "The rows were erased" in said, log_size) == (True, fails_in == "the rewrite", 0)
    memory.clean()
    assert len(memory.user("u0").sessions()) == 5
    assert bool(files_holding(tmp_path, "Quimper")) == (fails_in == "the rows")
