import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from jiyi import Memory
from tests.conftest import ROOT
from tests.loopback.providers import Providers

READMES = sorted(ROOT.glob("README*.md"))
PAGES = [*READMES, ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def pages_with_blocks(language):
    found = [page for page in PAGES if blocks_of(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pytest.mark.parametrize("readme", READMES, ids=lambda page: page.name)
@pytest.mark.usefixtures("warm_python")
def test_the_conversation_in_a_readme_gets_the_answers_shown(readme, tmp_path):
    (conversation,) = blocks_of(readme, "pycon")
    (tmp_path / "conversation.txt").write_text(conversation, encoding="utf-8")
    command = [sys.executable, "-m", "doctest", "conversation.txt"]
    ran = subprocess.run(command, env=os.environ | {"PYTHONUTF8": "1"}, capture_output=True, encoding="utf-8")
    assert ran.returncode == 0, ran.stdout


def run_python_of(page):
    Path("page.py").write_text("\n".join(blocks_of(page, "python")), encoding="utf-8")
    ran = subprocess.run([sys.executable, "page.py"], capture_output=True, encoding="utf-8")
    assert ran.returncode == 0, ran.stderr


@pytest.fixture
def providers(monkeypatch):
    with Providers() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pages_with_blocks("python")
@pytest.mark.usefixtures("warm_python")
def test_the_python_on_a_page_runs(page, request):
    if "from openai import" in page.read_text(encoding="utf-8"):
        request.getfixturevalue("providers")
    run_python_of(page)


@pytest.mark.embedded
@pytest.mark.usefixtures("warm_python")
def test_each_client_on_the_api_page_is_shown_the_memory_and_has_its_answer_saved(providers):
    run_python_of(ROOT / "docs/api.md")
    assert all("Leeds" in json.dumps(request.body) for request in providers.requests)
    with Memory("agent_memory") as memory:
        for session in ("openai", "anthropic", "graph", "chain"):
            said = [message.text for message in memory.user("ada").messages(session)]
            assert said == ["Where do I live?", providers.default], session


@pages_with_blocks("json")
def test_the_json_on_a_page_parses(page):
    assert all(json.loads(block) for block in blocks_of(page, "json"))


def test_a_link_to_a_section_finds_its_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text(encoding="utf-8")):
            assert anchor in anchors(page.parent / target if target else page), page.name


def test_every_link_between_pages_leads_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert [link for link in links if not link.exists()] == []


def test_both_readmes_link_every_page():
    for readme in READMES:
        text = readme.read_text(encoding="utf-8")
        assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in text] == []
