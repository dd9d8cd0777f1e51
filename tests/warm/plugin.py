import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.stores import redirect

HERE = Path(__file__).parent


@pytest.fixture
def warm_python(warm_executable, monkeypatch):
    """Each Python that the test starts has imported jiyi and LangChain already, if this system can fork."""
    monkeypatch.setattr(sys, "executable", warm_executable)


@pytest.fixture(scope="session")
def warm_executable(python_path):
    if not hasattr(os, "fork"):
        yield sys.executable
        return
    # A socket's path may have only about 100 bytes, which pytest's own folders can exceed.
    with TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen()
        client = shlex.join([sys.executable, "-I", "-S", str(HERE / "client.py"), f"{folder}/socket"])
        (executable := Path(folder, "python")).write_text(f'#!/bin/sh\nexec {client} "$@"\n')
        executable.chmod(0o700)
        command = [sys.executable, "-P", HERE / "server.py", str(listener.fileno()), executable]
        kept = ["PATH", "LD_LIBRARY_PATH", "PYTHONDONTWRITEBYTECODE", redirect.URL, redirect.LIST]
        env = {name: os.environ[name] for name in kept if name in os.environ}
        env |= {"PYTHONPATH": python_path, "PYTHONUTF8": "1", "PYTHON_DOTENV_DISABLED": "1"}
        with subprocess.Popen(command, env=env, cwd=folder, stdin=subprocess.PIPE, pass_fds=[listener.fileno()]):
            listener.close()  # If the server fails, its clients are then refused, and do not wait.
            yield str(executable)
