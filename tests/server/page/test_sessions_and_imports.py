import json
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from jiyi.formats import arrivals
from tests.formats.samples import START, chatgpt, exported, load
from tests.server.page.test_memory import DROP, HOSTILE
from tests.server.page.test_shell import SIDEWAYS
from tests.server.serving import everything_in, said

TRIP = chatgpt("I moved to Truro.", "Noted.", "Where do the puffins nest?", "On Lundy.") | {"title": "A new start"}


def test_an_imported_chat_keeps_its_title_and_date_and_can_be_renamed(open_tab, served, user):
    user.add(said("Today's chat."), "today")
    load(served.memory, [TRIP], user.id)
    tab = open_tab()
    titles = tab.page.locator("#sessions .grow")
    expect(titles).to_have_text(["Today's chat.", "A new start"])
    expect(tab.page.locator("#sessions time").last).to_contain_text("2023")
    titles.last.click()

    def rename(title, reload=False):
        tab.button("Rename the conversation").last.click()
        tab.dialog.get_by_role("textbox").fill(title)
        if reload:
            tab.page.reload()
            expect(tab.dialog.get_by_role("textbox")).to_have_value(title)
        tab.page.keyboard.press("Enter")
        expect(tab.dialog).to_have_count(0)

    rename(HOSTILE, reload=True)
    expect(titles).to_have_text(["Today's chat.", HOSTILE])
    expect(tab.page.locator("#title")).to_contain_text(HOSTILE)
    rename("")
    expect(titles).to_have_text(["Today's chat.", "I moved to Truro."])


def test_a_chat_is_found_by_its_title_or_words_however_old_and_opens_at_the_match(open_tab, served, user):
    newer = [chatgpt(f"Chat {number}", name=f"n{number}", start=START + 100 + number) for number in range(41)]
    load(served.memory, [*newer, TRIP], user.id)
    tab = open_tab()
    listed = tab.page.locator("#sessions")
    expect(listed).to_contain_text("Chat 40")
    expect(listed).not_to_contain_text("A new start")
    tab.button("Search conversations").click()
    box = tab.page.get_by_role("searchbox", name="Search conversations")
    box.fill("walrus")
    expect(listed).to_have_text("No conversation has those words.")
    box.fill("chat")
    tab.button("Show more", listed).click()
    expect(listed.locator("a")).to_have_count(41)
    box.fill("START puff")
    listed.get_by_text("the puffins nest").click()
    expect(tab.page.locator(".pointed")).to_contain_text("Where do the puffins nest?")
    box.press("Escape")
    expect(listed).to_contain_text("Chat 40")
    tab.page.reload()
    expect(tab.page.locator("#title")).to_have_text("A new start")

    user.forget(about="start")
    tab.look()
    expect(tab.page.locator("#title")).to_have_text("A new [forgotten]")
    assert not tab.holds("A new start")


@pytest.fixture
def held_import(monkeypatch):
    """An import stores its messages, and then waits for this before it ends."""
    go_on, overtaken = threading.Event(), arrivals.overtaken
    monkeypatch.setattr(arrivals, "overtaken", lambda user: go_on.wait(30) and overtaken(user))
    yield go_on
    go_on.set()


def test_an_imports_progress_and_its_report_survive_a_reload(open_tab, held_import):
    tab = open_tab()
    report = tab.page.locator(".report")
    expect(tab.draft).to_be_visible()
    tab.page.evaluate(DROP, ["chats.json", json.dumps([TRIP])])
    for _ in range(2):
        expect(report).to_contain_text("4 messages")
        expect(report.get_by_role("progressbar")).to_be_visible()
        expect(tab.button("Undo the import")).to_have_count(0)
        tab.page.reload()
    expect(report.get_by_role("progressbar")).to_be_visible()
    held_import.set()
    expect(tab.button("Undo the import")).to_be_visible()
    expect(report.get_by_role("progressbar")).to_have_count(0)
    tab.page.evaluate(DROP, ["notes.txt", "Not JSON"])
    for _ in range(2):
        expect(report).to_contain_text(["not valid JSON", "Read as ChatGPT. Added:4 messages1 fact"])
        expect(report.locator("h3 .words")).to_have_text(["notes.txt", "chats.json"])
        tab.page.reload()


def test_an_import_is_undone_on_a_phone_after_its_reach_is_shown(open_tab, served, user):
    user.add([{"role": "user", "content": "I live in Derby.", "at": "2020-01-01T00:00:00Z"}], "own")
    load(served.memory, [TRIP | {"title": "x" * 200}], user.id, name="y" * 200)
    tab = open_tab(viewport={"width": 320, "height": 640}, has_touch=True)
    tab.button("Open the menu").tap()
    tab.go("Import and export")
    tab.button("Undo the import").tap()
    expect(tab.dialog).to_contain_text("puffins")
    user.forget(about="puffins")
    tab.look()
    expect(tab.dialog).to_contain_text("Where do the [forgotten] nest?")
    tab.page.reload()
    expect(tab.dialog.locator("section")).to_contain_text(["Lives in Truro", "4 messages goI moved to", "Derby"])
    assert tab.page.evaluate(SIDEWAYS) == []
    assert user.profile() == {"city": "Truro"}
    tab.button("Undo the import", tab.dialog).tap()
    expect(tab.page.locator("#toast")).to_contain_text("undone")
    expect(tab.page.locator(".report")).to_have_count(0)
    assert (everything_in(user), user.profile()) == ([["I live in Derby."]], {"city": "Derby"})
    assert not tab.holds("Truro")


@pytest.mark.parametrize("reloaded", [False, True])
def test_an_export_brings_back_what_was_erased_only_when_the_user_says_so(open_tab, served, user, reloaded):
    load(served.memory, [TRIP], user.id)
    before = exported(served.memory, user.id)
    tab = open_tab()
    tab.go("Import and export")
    with tab.page.expect_download() as download:
        tab.button("Download").click()
    saved = Path(download.value.path())
    user.forget(everything=True)
    tab.page.reload()
    expect(tab.button("Download")).to_be_visible()
    tab.page.locator("#file").set_input_files(saved)
    expect(tab.page.locator(".report")).to_contain_text("They were left out.")
    assert everything_in(user) == []

    if reloaded:
        tab.button("Bring them back").click()
        tab.page.reload()
        with tab.page.expect_file_chooser() as chooser:
            tab.button("Choose the file again").click()
        chooser.value.set_files(saved)
    else:
        tab.button("Bring them back").click()
        tab.button("Bring them back", tab.dialog).click()
    expect(tab.page.locator(".report").first.locator(".done")).to_be_visible()
    expect(tab.page.locator("#sessions")).to_contain_text("A new start")
    expect(tab.button("Bring them back")).to_have_count(0)
    assert exported(served.memory, user.id) == before
