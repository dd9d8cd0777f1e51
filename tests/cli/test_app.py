import json
import os
import re
from pathlib import Path
from string import Formatter

import pytest

from docs.generate import pages
from jiyi.cli.labels import LABELS


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [("--version", "sqlalchemy"), ("--help", "sqlalchemy"), ("trace", "prompt_toolkit")],
)
@pytest.mark.embedded
def test_a_command_that_needs_no_model_loads_no_langchain(agent, process, monkeypatch, arguments, unwanted):
    agent.ask("hi")
    Path("sitecustomize.py").write_text("import atexit, sys; atexit.register(lambda: print('MODULES', *sys.modules))")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([os.environ["PYTHONPATH"], str(Path.cwd())]))
    monkeypatch.setenv("JIYI_STORE", "store")
    code, out, _ = process(arguments)
    shown, modules = out.split("MODULES")
    assert (code, bool(shown), "typer" in modules) == (0, True, True)
    assert not re.findall(f" (?:langchain|langgraph|openai|{unwanted})", modules)


def test_a_console_without_chinese_gets_escapes_and_english_labels(agent, process, monkeypatch):
    agent.ask("你好")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "Question\n  \\u4f60\\u597d" in process("trace", "--store", "store").out.replace("\r", "")
    assert json.loads(process("trace", "--store", "store", "--json").out)[0]["question"] == "你好"


def test_a_closed_pipe_is_quiet(process):
    reader, writer = os.pipe()
    os.close(reader)
    assert process("--version", stdout=writer) == (1, "", "")
    os.close(writer)


def test_commands_read_the_env_file(jiyi, monkeypatch):
    monkeypatch.delenv("PYTHON_DOTENV_DISABLED")
    Path(".env").write_text("JIYI_STORE: here")
    code, _, err = jiyi("trace")
    assert (code, err.startswith("jiyi: .env, line 1")) == (1, True)


def test_every_label_has_the_same_blanks_in_each_language():
    def blanks(table):
        return {key: {name for _, name, *_ in Formatter().parse(text) if name} for key, text in table.items()}

    assert blanks(LABELS["zh"]) == blanks(LABELS["en"])


def test_the_generated_docs_are_current():
    for page, text in pages().items():
        assert page.read_text("utf-8") == text, f"Run `make docs` to update {page.name}."
