"""A throw-away PostgreSQL cluster on a loopback port, made with the machine's own `initdb`."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

PASSWORD = "hunter2-throw-away"


def programs() -> Path | None:
    """The folder of the server's programs, which Debian keeps off the path."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


def why_absent() -> str | None:
    if not find_spec("psycopg"):
        return "psycopg is not installed"
    return None if programs() else "PostgreSQL is not installed: `initdb` was not found"


class Cluster:
    """Its role `jiyi` owns the database `jiyi`, and is no superuser. Use it as a context manager."""

    def __init__(self, **settings: object) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="jiyi-postgres-"))
        self.data = self.folder / "data"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": "", **settings}
        self._account = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # PostgreSQL refuses root.
        self._numbers = itertools.count(1)

    def __enter__(self) -> "Cluster":
        try:
            (password := self.folder / "password").write_text(PASSWORD)
            if self._account:
                shutil.chown(self.folder, self._account)
                shutil.chown(password, self._account)
            options = ["--encoding=UTF8", "--locale=C", "--auth=scram-sha-256", "--username=postgres", "--no-sync"]
            self.run("initdb", "-D", self.data, f"--pwfile={password}", *options)
            with (self.data / "postgresql.conf").open("a") as file:
                file.writelines(f"{name} = '{value}'\n" for name, value in self._settings.items())
            self.start()
            self.sql(f"CREATE ROLE jiyi LOGIN PASSWORD '{PASSWORD}'", database="postgres")
            self.sql("CREATE DATABASE jiyi OWNER jiyi", database="postgres")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def url(self, role: str = "jiyi", database: str = "jiyi") -> str:
        return f"postgresql://{role}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_store(self) -> str:
        """The URL of a store that nothing has used."""
        return f"{self.url()}?schema=store{next(self._numbers)}"

    def start(self) -> None:
        if not (self.data / "postmaster.pid").exists():
            self.run("pg_ctl", "start", "-D", self.data, "--log", self.folder / "log")

    def stop(self, mode: str = "fast") -> None:
        """`immediate` is a crash: nothing is written out, and the next start recovers from the WAL."""
        if (self.data / "postmaster.pid").exists():
            self.run("pg_ctl", "stop", "-D", self.data, "--mode", mode)

    def sql(self, statement: str, database: str = "jiyi") -> list[tuple[Any, ...]]:
        """Run as the superuser."""
        import psycopg

        with psycopg.connect(self.url("postgres", database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def run(self, program: str, *arguments: object) -> None:
        command = [str(Path(programs() or "", program)), *map(str, arguments)]
        env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        done = subprocess.run(command, user=self._account, cwd=self.folder, env=env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stdout}{done.stderr}")
