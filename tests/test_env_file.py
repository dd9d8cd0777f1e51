import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from jiyi import JiyiError, Settings
from jiyi.env_file import MAX_BYTES, load_env_file
from tests.conftest import ROOT

CLEAN = "# 我的模型设置，不要提交\nOPENAI_API_KEY=sk-1\nJIYI_STORE=我的记忆\n"


@pytest.fixture(autouse=True)
def environment(isolated):
    before = dict(os.environ)
    del os.environ["PYTHON_DOTENV_DISABLED"]
    yield
    os.environ.clear()
    os.environ.update(before)


def load(content):
    Path(".env").write_bytes(content if isinstance(content, bytes) else content.encode())
    load_env_file()
    return Settings.from_env()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline):
    settings = load(CLEAN.replace("\n", newline).encode(encoding))
    assert (settings.api_key, settings.store) == ("sk-1", "我的记忆")


@pytest.mark.parametrize(
    "line",
    [
        "export OPENAI_API_KEY=sk-1",
        "SET OPENAI_API_KEY=sk-1",
        'set "OPENAI_API_KEY=sk-1"',
        '$env:OPENAI_API_KEY = "sk-1"',
        "  OPENAI_API_KEY \t=\u3000sk-1\u00a0 ",
        "openai_api_key=sk-1",
        "OPENAI_API_KEY=“sk-1” # mine",
        "OPENAI_API_KEY=‘sk-1’",
        "OPENAI_API_KEY＝sk-1\u200b",
        "OPENAI_API_KEY=sk-1 # mine",
        "OPENAI_API_KEY=sk-0\nOPENAI_API_KEY=sk-1\nOPENAI_API_KEY= # later",
        "OTHER_KEY=sk-1\nOPENAI_API_KEY=${OTHER_KEY}",
        "OTHER_KEY=sk-1\nOPENAI_API_KEY=$OTHER_KEY",
        "OPENAI_API_KEY=${NO_SUCH_KEY:-sk-1}",
    ],
)
def test_a_line_reads_as_it_was_meant(line):
    assert load(line).api_key == "sk-1"


@pytest.mark.parametrize("key", ["sk-a$b$$c", "sk-a${b}c", "$no_such_key", "sk-$PATH", "sk-a#b=="])
@pytest.mark.parametrize("quote", ["", '"', "'"])
def test_signs_in_a_key_are_kept(key, quote):
    assert load(f"OPENAI_API_KEY={quote}{key}{quote}").api_key == key


def test_a_quoted_windows_path_keeps_its_backslashes():
    assert load(r'JIYI_STORE="C:\new\test"').store == r"C:\new\test"


@pytest.mark.parametrize("value", ['{"a": "b"}', """'{\n"a": "b"\n}'""", r'"{\"a\": \"b\"}"'])
def test_json_may_be_bare_quoted_or_on_several_lines(value):
    assert load(f"JIYI_EXTRA_BODY={value}").extra_body == {"a": "b"}


@pytest.mark.parametrize(
    "line",
    [
        "OPENAI_API_KEY: sk-secret",
        "OPENAI_API_KEY sk-secret",
        "OPENAI_API_KEY:sk-secret==",
        'OPENAI_API_KEY="sk-secret',
        'OPENAI_API_KEY="sk-secret\nJIYI_STORE=x"',
        "OPENAI_API_KEY=“sk-secret",
        "OPENAI_API_KEY=${secret}",
    ],
)
def test_a_bad_line_is_named_without_its_key_and_nothing_is_set(line):
    with pytest.raises(JiyiError, match=r"^\.env, line 4 ") as caught:
        load(f"MODEL_NAME=m\n\n\n{line}\n")
    assert "secret" not in str(caught.value)
    assert "MODEL_NAME" not in os.environ


def test_another_programs_lines_are_read_as_dotenv_reads_them_or_skipped_with_a_warning(caplog):
    assert load('[my settings]\nPEM="a\nset b=c"\nMODEL_NAME=m').model_name == "m"
    assert os.environ["PEM"] == "a\nset b=c"
    assert "line 1" in caplog.text


def test_the_environment_wins_unless_it_is_blank():
    os.environ.update(OPENAI_API_KEY="sk-mine", JIYI_STORE=" ")
    settings = load(CLEAN)
    assert (settings.api_key, settings.store) == ("sk-mine", "我的记忆")


def test_it_can_be_turned_off():
    os.environ["PYTHON_DOTENV_DISABLED"] = "True"
    assert load(CLEAN).offline


def test_no_file_or_a_folder_of_that_name_changes_nothing():
    before = dict(os.environ)
    load_env_file()
    Path(".env").mkdir()
    load_env_file()
    assert os.environ == before


def test_a_nul_which_no_environment_can_hold_is_refused():
    with pytest.raises(JiyiError, match="line 2 "):
        load(CLEAN.replace("sk-1", "sk-\0a"))


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps its environment in Unicode")
def test_chinese_survives_an_ascii_locale():
    Path(".env").write_text(CLEAN, "utf-8")
    code = "import os, jiyi.env_file; jiyi.env_file.load_env_file(); os.mkdir(os.environ['JIYI_STORE'])"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}, check=True)
    assert Path("我的记忆").is_dir()


def test_a_huge_file_is_refused():
    with pytest.raises(JiyiError, match="larger than"):
        load("#" * (MAX_BYTES + 1))


def test_the_example_as_it_is_leaves_the_agent_offline():
    assert load((ROOT / ".env.example").read_bytes()).offline


@pytest.mark.parametrize("provider", ["OpenAI", "DeepSeek", "Qwen", "Claude", "Gemini", "Azure", "Ollama"])
def test_each_example_names_a_model_once_it_is_filled_in(provider):
    block = (ROOT / ".env.example").read_text("utf-8").split(f"--- {provider}")[1].split("\n\n")[0]
    lines = "\n".join(re.findall(r"(?m)^# (.*)", block))
    assert not load(lines.replace("KEY=", "KEY=sk-1")).offline
    assert os.environ["MODEL_NAME"]
