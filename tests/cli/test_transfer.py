import json
import os
import re
import sys
from pathlib import Path
from typing import get_args

import pytest

from jiyi.cli.transfer import SKIPPED
from jiyi.formats.report import Reason
from tests.formats.samples import chatgpt, encoded, zipped


@pytest.fixture(autouse=True)
def sample(isolated):
    Path("in.zip").write_bytes(zipped({"conversations.json": [chatgpt("我住在郑州。", "好的")], "chat.html": b""}))


def test_import_says_what_it_added_and_skipped_and_calls_no_model(model, jiyi):
    code, out, err = jiyi("import", "in.zip", "--user", "ming")
    assert (code, model.requests) == (0, []) and "`jiyi memory review`" in err
    assert "ChatGPT: messages 2, facts 1" in out
    assert "1  other files" in out
    report = json.loads(jiyi("import", "in.zip", "--user", "ming", "--json").out)
    assert (report["added"]["messages"], report["skipped"]) == (0, {"other_file": 1, "known": 2})


def test_a_broken_file_fails_in_one_line_and_still_reports_as_json(jiyi):
    code, out, err = jiyi("import", "-", "--json", stdin=encoded([chatgpt("hello"), chatgpt("x")])[:-9])
    assert (code, err.count("\n"), json.loads(out)["added"]["messages"]) == (1, 1, 1)
    assert "cut short" in err


@pytest.mark.parametrize("content", ["[]", '{"name": "shop", "author": {"name": "Ann Lee"}}'])
def test_an_unknown_file_fails_and_makes_no_user(jiyi, content):
    code, out, err = jiyi("import", "-", stdin=content.encode())
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert "ChatGPT, Claude or jiyi export" in err
    assert '"type": "user"' not in jiyi("export", "--all").out


def test_export_goes_to_a_file_or_stdout_and_comes_back(jiyi):
    jiyi("import", "in.zip", "--user", "ming")
    assert "messages 2" in jiyi("export", "--user", "ming", "-o", "out.json").err
    assert jiyi("import", "out.json", "--store", "other").code == 0
    assert jiyi("export", "--all", "--store", "other").out == Path("out.json").read_text("utf-8")


def test_a_forgotten_export_says_how_to_restore_it(jiyi):
    jiyi("import", "in.zip", "--user", "ming")
    jiyi("export", "--user", "ming", "-o", "out.json")
    assert jiyi("memory", "forget", "--everything", "--yes", "--user", "ming").code == 0
    out = jiyi("import", "out.json").out
    assert "3  forgotten" in out
    assert "--restore" in out
    assert "messages 2, facts 1" in jiyi("import", "out.json", "--restore").out
    assert jiyi("export", "--user", "ming").out == Path("out.json").read_text("utf-8")


def test_export_of_nothing_is_refused_and_writes_no_file(jiyi):
    assert "no memory" in jiyi("export", "--all", "-o", "out.json").err
    jiyi("import", "in.zip", "--user", "ming")
    assert "Nothing is stored" in jiyi("export", "--user", "mign", "-o", "out.json").err
    assert "not both" in jiyi("export", "--user", "ming", "--all", "-o", "out.json").err
    assert not Path("out.json").exists()


def test_every_reason_has_words_in_both_languages():
    assert SKIPPED.keys() == set(get_args(Reason))


@pytest.mark.skipif(os.name == "nt", reason="pexpect needs a pseudo-terminal")
@pytest.mark.usefixtures("warm_python")
def test_a_terminal_shows_progress(monkeypatch):
    import pexpect

    monkeypatch.setenv("TERM", "xterm")
    shown = pexpect.run(f"{sys.executable} -m jiyi import in.zip", timeout=60).decode()
    assert "100%" in shown
    assert "messages 2" in shown


def test_a_file_that_yields_no_message_fails(jiyi):
    code, out, err = jiyi("import", "-", stdin=encoded([chatgpt("")]))
    assert (code, out, "no message" in err) == (1, "", True)


def test_an_import_is_listed_and_undone(jiyi):
    jiyi("import", str(Path("in.zip").absolute()))
    assert re.search(r"i1 .* done +2 +1 +in\.zip", jiyi("imports", "list").out)
    assert "住在郑州" in jiyi("imports", "undo", "i1", "--dry-run").out
    assert jiyi("imports", "undo", "i1", "--user", "other").code == 1
    assert json.loads(jiyi("imports", "undo", "i1", "--json").out)["messages"] == 2
    assert "no imports" in jiyi("imports", "list").err
