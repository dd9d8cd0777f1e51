import json
import os
import signal
import subprocess
import sys

import pytest

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork"),
    pytest.mark.usefixtures("warm_python"),
    pytest.mark.embedded,
]

TELLING = """
import atexit, json, os, sys
print(json.dumps([sys.argv[1:], input(), os.environ["GIVEN"], os.getcwd(), "langchain" in sys.modules]))
atexit.register(print, "at exit", file=sys.stderr)
sys.exit(3)
"""


def test_it_has_the_callers_arguments_streams_environment_and_folder_and_exits_as_usual(tmp_path):
    command, env = [sys.executable, "-c", TELLING, "a b"], os.environ | {"GIVEN": "yes"}
    done = subprocess.run(command, input="你好\n", env=env, capture_output=True, encoding="utf-8")
    assert json.loads(done.stdout) == [["a b"], "你好", "yes", str(tmp_path), True]
    assert (done.returncode, done.stderr) == (3, "at exit\n")


@pytest.mark.parametrize(("code", "told"), [("1 / 0", "ZeroDivisionError"), ("raise SystemExit('No key')", "No key")])
def test_an_error_is_told_and_is_a_failure(code, told):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, told in done.stderr) == (1, True)


@pytest.mark.parametrize(("name", "code"), [("SIGINT", 1), ("SIGTERM", -15), ("SIGKILL", -9)])
def test_a_signal_ends_the_process_that_does_the_work(name, code):
    command = [sys.executable, "-c", "import time; print(flush=True); time.sleep(600)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.send_signal(getattr(signal, name))
        assert (process.stdout.read(), process.wait()) == (b"", code)
