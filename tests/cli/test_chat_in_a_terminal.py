"""`jiyi chat` behind a pseudo-terminal, where keys and signals are real."""

import signal
import sys
import threading
from pathlib import Path

import pytest

from jiyi import Memory
from tests.loopback.model import Say, refusal

pytest.importorskip("termios", reason="Windows has no pseudo-terminals")
pexpect = pytest.importorskip("pexpect")

CTRL_C, CTRL_D, UP, LEFT, BACKSPACE = "\x03", "\x04", "\x1b[A", "\x1b[D", "\x7f"


@pytest.fixture
def chat(model, monkeypatch, warm_python):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")

    def hear_ctrl_c():  # A test run in the background inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    arguments = ["-m", "jiyi", "chat"]
    with pexpect.spawn(sys.executable, arguments, encoding="utf-8", timeout=60, preexec_fn=hear_ctrl_c) as run:
        run.expect_exact("You>")
        yield run


def enter(chat, keys, *expected):
    chat.send(keys)
    for text in expected:
        chat.expect_exact(text)


def assert_leaves_cleanly(chat, key):
    chat.send(key)
    chat.expect(pexpect.EOF)
    assert "Traceback" not in chat.before
    assert chat.wait() == 0


def test_ctrl_c_stops_a_stalled_or_silent_answer_and_leaves_at_the_prompt(model, chat):
    asked = threading.Event()

    def silence(_body):
        asked.set()
        model.closing.wait()
        return "Too late."

    model.script.extend([Say("Onc" * 9, before_piece=lambda count: count and model.closing.wait()), silence, "Yes."])
    enter(chat, "one\r", "Onc")
    enter(chat, CTRL_C, "Stopped.", "You>")
    enter(chat, "two\r")
    assert asked.wait(60)
    enter(chat, CTRL_C, "Stopped.", "You>")
    enter(chat, "three\r", "Yes.", "You>")
    assert_leaves_cleanly(chat, CTRL_C)


@pytest.mark.embedded
def test_lines_can_be_edited_and_recalled_and_ctrl_d_leaves_no_history_file(model, chat):
    enter(chat, f"我住郑郑州{LEFT}{BACKSPACE}{LEFT}在\r", "OK.", "You>")
    enter(chat, UP, "我住在郑州")
    enter(chat, "吗\r", "OK.", "You>")
    assert_leaves_cleanly(chat, CTRL_D)
    with Memory() as memory:
        assert [message.text for message in memory.user("default").messages()[::2]] == ["我住在郑州", "我住在郑州吗"]
    assert [path.name for path in Path().iterdir()] == ["agent_memory"]


def test_a_background_warning_is_dim_and_on_a_line_of_its_own(model, chat):
    model.default_background = refusal(400, "No.")
    chat.delaybeforesend = None
    for number in range(30):
        chat.send(f"line {number}\r")
        chat.expect(r"OK\.\r\n(.*?)You>")
        if chat.match[1].startswith("\x1b[2mUpdating the summary failed"):
            return
    pytest.fail("The warning never followed an answer.")
