import io
import subprocess
import sys
from typing import NamedTuple

import pytest

from jiyi.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def english(isolated, monkeypatch):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")


@pytest.fixture
def jiyi(capsys, monkeypatch):
    """Run a command in this process."""

    def run(*arguments, stdin=b""):
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        with pytest.raises(SystemExit) as ended:
            main(arguments)
        return Result(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def process():
    """Run a command in a process of its own."""

    def run(*arguments, stdout=subprocess.PIPE):
        command = [sys.executable, "-m", "jiyi", *arguments]
        done = subprocess.run(command, input=b"", stdout=stdout, stderr=subprocess.PIPE, timeout=60)
        return Result(done.returncode, (done.stdout or b"").decode(), done.stderr.decode())

    return run
