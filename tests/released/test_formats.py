"""What a release stored opens whole. The folders beside this file were written by those releases, and never change.

Each store has a row in every table. Its key.txt is the key of a user of that store, and opens nothing else.
"""

import io
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from langchain_core.tools import StructuredTool

from jiyi import Agent, Memory
from jiyi.formats import export, import_file
from jiyi.store import Keys

RELEASES = sorted(Path(__file__).parent.glob("format-*"))
THEN = datetime(2026, 1, 5, 1, 1, tzinfo=UTC)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def opened(isolated, release, tmp_path):
    with Memory(shutil.copytree(release / "store", tmp_path / "old"), clock=lambda: THEN) as memory:
        yield memory


def assert_holds_all(memory, release):
    """A later version may add fields, and kinds of record."""
    export(memory, file := io.BytesIO(), everyone=True)
    then = json.loads((release / "export.json").read_bytes())["records"]
    now = [record for record in json.loads(file.getvalue())["records"] if record["type"] in {r["type"] for r in then}]
    assert [{name: new.get(name) for name in old} for old, new in zip(then, now, strict=True)] == then


@pytest.mark.embedded
def test_its_store_opens_whole(opened, release):
    assert_holds_all(opened, release)
    ming = opened.user("ming")
    assert ming.profile() == {"name": "小明", "city": "杭州", "preferences": {"咖啡": "喜欢"}}
    assert ming.search("ladder")[0].text == "The ladder is in the garage."
    assert opened.user("imported").search("Line 42")[0].text == "Line 42"
    assert Keys(opened._services.database).holder((release / "key.txt").read_text().strip()) == "ming"


@pytest.mark.embedded
def test_what_was_waiting_in_it_goes_on(opened):
    posted = []

    def post_letter(to: str) -> str:
        """Post a letter."""
        posted.append(to)
        return "posted"

    letters = Agent(opened, tools=[StructuredTool.from_function(post_letter, metadata={"confirm": True})])
    letters.confirm(True, "ming", "letters")
    assert posted == ["Jane"]
    assert Agent(opened).ask("Pounds.", "ming", "trip").plan.status == "done"


@pytest.mark.embedded
def test_what_it_had_forgotten_stays_forgotten(opened):
    ming = opened.user("ming")
    ming.add([{"role": "user", "content": "I like jazz.", "at": datetime(2026, 1, 1, tzinfo=UTC)}], "copy")
    assert ming.search("jazz") == []


def test_its_export_is_restored_whole(memory, release):
    assert not import_file(memory, release / "export.json").skipped
    assert_holds_all(memory, release)
