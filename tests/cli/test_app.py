import json
import os
import re
from pathlib import Path

import pytest

from docs.generate import pages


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


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (("ask", " "), "消息不能为空。"),
        (("import", "{0}%s.json"), "无法导入“{0}%s.json”。文件或文件夹不存在。没有导入任何内容。"),
        (("export", "--all", "--user", "a"), "--user 和 --all 不能同时使用。"),
    ],
)
def test_an_error_is_in_the_locales_language(jiyi, monkeypatch, arguments, told):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    assert jiyi(*arguments) == (1, "", f"jiyi: {told}\n")


def test_a_bad_setting_is_explained_in_chinese(jiyi, monkeypatch):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    monkeypatch.setenv("JIYI_BUDGET", "3")
    assert jiyi("trace").err == "jiyi: 设置 JIYI_BUDGET 无效：不能小于 500。\n"


def test_the_generated_docs_are_current():
    for page, text in pages().items():
        assert page.read_text("utf-8") == text, f"Run `make docs` to update {page.name}."
