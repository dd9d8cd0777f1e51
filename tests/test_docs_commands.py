"""The shell lines in the docs. Those that install or keep running are checked against what they name; the rest run."""

import gzip
import io
import json
import re
import shlex
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest
from typer.main import get_command

from jiyi import Agent, Memory
from jiyi.cli import main
from jiyi.cli.app import app
from jiyi.settings import Settings, variables
from tests.conftest import ROOT
from tests.formats.samples import chatgpt, zipped
from tests.server.serving import ADMIN, serving
from tests.test_docs import PAGES, blocks_of

pytestmark = pytest.mark.embedded

NOT_RUN = (["serve"], ["mcp"], ["bench", "speed"], ["bench", "answers"])


def commands_of(page):
    for line in "".join(blocks_of(page, "sh")).replace("\\\n", " ").replace("&&", "\n").splitlines():
        words = shlex.split(line, comments=True)
        while words and re.match(r"\w+=", words[0]):
            del words[0]
        if words:
            yield [Path(words[0]).name, *words[1:]]


def mentions_of(page):
    """Commands in running text, which may leave their arguments out."""
    found = re.findall(r"`(?:\w+=\S+ )?((?:jiyi|make|pip install|python) [^`]+)`", page.read_text(encoding="utf-8"))
    return map(shlex.split, found)


def pages_with(program):
    found = [page for page in PAGES if any(words[0] == program for words in commands_of(page))]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


def unknown_in(words):
    program, *rest = words
    if program == "jiyi":
        command = get_command(app)
        while rest and not rest[0].startswith("-") and hasattr(command, "commands"):
            if (command := command.commands.get(name := rest.pop(0))) is None:
                return [name]
        flags = {"--help", "--", *(flag for parameter in command.params for flag in parameter.opts)}
        return [word for word in rest if re.match(r"-.", word) and word not in flags]
    if program == "make":
        targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
        return [word for word in rest if "=" not in word and word not in targets]
    if program == "pip":
        extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
        return [
            name for named in re.findall(r"\[(.+?)]", " ".join(rest)) for name in named.split(",") if name not in extras
        ]
    if program == "python" and rest[0] != "-c":
        return [] if (find_spec(rest[1]) if rest[0] == "-m" else (ROOT / rest[0]).exists()) else rest[:2]
    return []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_option_target_and_variable_that_a_page_names_exists(page):
    assert [words for words in (*commands_of(page), *mentions_of(page)) if unknown_in(words)] == []
    known = {variable for name in Settings.model_fields for variable in variables(name)}
    assert set(re.findall(r"\bJIYI_[A-Z_]+", page.read_text(encoding="utf-8"))) <= known


@pytest.mark.parametrize(
    "line", ["jiyi keys make", "jiyi serve --ports 1", "make tset", "pip install .[sever]", "python -m benchmarks.no"]
)
def test_a_mistake_in_a_command_is_noticed(line):
    assert unknown_in(line.split())


@pytest.fixture
def readers_files():
    """What the pages take a reader to have."""
    with Memory("agent_memory") as memory:
        Agent(memory).ask("I live in Leeds.")
    Path("chatgpt-export.zip").write_bytes(zipped({"conversations.json": [chatgpt("I live in York.", "Nice.")]}))
    Path("my_tools.py").write_text('def stock(item: str) -> int:\n    """How many there are."""\n    return 7\n')
    Path("handbook.md").write_text("Annual leave is 28 days.")
    Path("mcp.json").write_text('{"mcpServers": {}}')
    history = next(block for block in blocks_of(ROOT / "docs/benchmarks.md", "json") if '"evidence"' in block)
    Path("SET.jsonl.gz").write_bytes(gzip.compress(history.encode()))


@pages_with("jiyi")
def test_the_jiyi_lines_on_a_page_run_in_order(page, readers_files, monkeypatch, capsys):
    for program, *arguments in commands_of(page):
        if program == "jiyi" and not any(arguments[: len(start)] == start for start in NOT_RUN):
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b"Hello.\n"))))
            with pytest.raises(SystemExit) as ended:
                main(arguments)
            assert ended.value.code == 0, (arguments, capsys.readouterr().err)


@pages_with("curl")
def test_the_requests_on_a_page_are_answered(page, agent):
    with serving(agent) as served:
        for _, url, *rest in (words for words in commands_of(page) if words[0] == "curl"):
            options = dict(zip(rest[::2], rest[1::2], strict=True))
            assert set(options) == {"-H", "--json"}
            headers = dict([options["-H"].replace("$KEY", ADMIN).split(": ")])
            path = re.fullmatch(r"http://127\.0\.0\.1:8000(/.*)", url)[1]
            response = served.client().post(path, headers=headers, json=json.loads(options["--json"]))
            assert response.status_code == 200 and "error" not in response.text, response.text
