import json
import re
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from jiyi.memory import facts
from jiyi.memory.memory import services_of
from jiyi.memory.user import handle_of
from jiyi.records import Statement
from jiyi.store.keys import Keys
from tests.formats.samples import chatgpt
from tests.loopback.model import call
from tests.server.serving import said

HOSTILE = (
    '<img src="/bait" onerror="alert(1)"><script>alert(2)</script><a href="/bait">here</a>'
    " ![a](/bait.png) [b](javascript:alert(3))"
)
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def test_a_fact_is_edited_and_then_forgotten_with_no_trace_in_the_browser(open_tab, model, user):
    model.script += ["Quillon is a fine town.", "In Quillon."]
    tab = open_tab()
    tab.say("I live in Quillon.")
    tab.button("Incognito").click()
    tab.say("Is it Quillon?").get_by_text("In Quillon.").wait_for()
    tab.page.locator(".learnt a").click()
    tab.button("Edit this fact").click()
    tab.dialog.get_by_role("textbox").fill("I live in Zarnby.")
    tab.button("Save").click()
    expect(tab.page.locator(".timeline li")).to_contain_text(["Zarnby", "Quillon"])
    expect(tab.page.locator(".entry")).to_be_focused()
    assert user.profile()["city"] == "Zarnby"

    tab.page.get_by_role("searchbox").fill("Quillon")
    expect(tab.page.locator(".quoted")).to_have_count(2)
    tab.button("Forget this fact").click()
    tab.button("Cancel").click()
    assert user.facts() and tab.holds("Quillon")
    tab.button("Forget this fact").click()
    tab.button("Forget", tab.dialog).click()
    expect(tab.page.get_by_text("No facts yet.")).to_be_visible()
    assert (user.facts(history=True), tab.holds("Quillon"), tab.holds("Zarnby")) == ([], False, False)
    tab.page.locator("#sessions a").click()
    expect(tab.page.locator(".question")).to_have_text(["[forgotten]."])
    assert not tab.holds("Quillon")


def test_what_is_forgotten_in_the_chat_or_elsewhere_leaves_the_page(open_tab, user):
    tab = open_tab()
    tab.say("I live in Quillon. My name is Zarnby.")
    tab.button("Incognito").click()
    expect(tab.say("Forget Quillon.")).to_contain_text("Lives in Quillon")
    expect(tab.rounds.first).not_to_contain_text("Quillon")
    assert tab.holds("Zarnby")
    user.forget(about="Zarnby")
    tab.look()
    expect(tab.page.locator("#title")).not_to_contain_text("Zarnby")
    assert not (tab.holds("Zarnby") or tab.holds("Quillon"))


def test_a_subject_a_message_a_session_and_everything_can_each_be_forgotten(open_tab, user):
    user.add(said("The boat is Quillon.", "The dog is Zarnby."), "first")
    user.add(said("The lake is Vexmere."), "second")
    tab = open_tab()

    def forget(button):
        button.click()
        tab.button("Forget", tab.dialog).click()
        expect(tab.dialog).to_have_count(0)
        return " ".join(message.text for session in user.sessions() for message in user.messages(session))

    tab.go("Memory")
    tab.page.get_by_role("searchbox").fill("Quillon")
    assert "The boat is [forgotten]. The dog" in forget(tab.button('Forget every mention of "Quillon"'))
    tab.page.get_by_role("link", name="The boat is [forgotten]").click()
    expect(tab.rounds).to_have_count(2)
    assert "Zarnby" not in forget(tab.button("Forget this message", tab.rounds.last))
    assert forget(tab.button("Forget this conversation")) == "The lake is Vexmere."
    expect(tab.page.locator(".welcome")).to_be_visible()
    tab.go("Import and export")
    assert forget(tab.button("Forget everything")) == ""


def test_a_dialog_lists_what_would_go_and_stay_and_follows_the_memory(open_tab, user):
    user.add(said("Is Quillon a kind of sword?"), "first")
    user.add([*said("I live in Quillon. I like tea."), {"role": "assistant", "content": "Noted."}], "second")
    tab = open_tab()
    tab.go("Memory")
    tab.button("Forget this fact", tab.page.locator(".entry", has_text="Quillon")).click()
    reach = tab.dialog.locator(".reach")
    expect(reach).to_contain_text("1 fact goesLives in Quillon1 message is blanked in part")
    expect(reach.locator("del")).to_have_text(["I live in Quillon"])
    expect(reach.locator(".stays li")).to_have_text(["Is Quillon a kind of sword?"])
    user.add(said("I live in Quillon."), "third")
    tab.look()
    expect(reach).to_contain_text("This reaches 2 conversations.")
    assert user.profile()["city"] == "Quillon"
    user.forget(about="Quillon")
    tab.look()
    expect(reach).to_contain_text("no fact or message")
    expect(tab.button("Forget", tab.dialog)).to_be_disabled()
    assert not tab.holds("Quillon")


@pytest.mark.parametrize("wider", [False, True])
def test_deleting_a_chat_deletes_that_chat_and_more_only_on_request(open_tab, user, wider):
    user.add(said("I live in Quillon."), "first")
    user.add([*said("Where do I live?"), {"role": "assistant", "content": "You live in Quillon."}], "second")
    tab = open_tab()
    tab.open_chat("I live in Quillon.")
    tab.button("Forget this conversation").click()
    expect(tab.dialog.locator(".stays li")).to_have_text(["Lives in Quillon"])
    if wider:
        tab.dialog.get_by_role("checkbox").check()
        expect(tab.dialog).to_contain_text("1 fact goes")
    tab.button("Forget", tab.dialog).click()
    expect(tab.page.locator(".welcome")).to_be_visible()
    assert (user.sessions(), bool(user.facts())) == (["second"], not wider)
    assert ("Quillon" in user.messages("second")[-1].text) == (not wider)


def test_a_hit_shows_its_passage_and_opens_there_and_an_unsaid_word_matches_nothing(open_tab, model, user):
    filler = "\n\n".join(f"Paragraph {number} is about education." for number in range(80))
    long = f"{filler}\n\nThe **heron** statue hides the key.\n\n{filler}"
    user.add([*said("Write at length."), {"role": "assistant", "content": long}], "old")
    tab = open_tab()
    tab.say("What does the heron statue hide?")
    note = tab.page.locator(".recalled .note", has=tab.page.locator("mark"))
    expect(note).to_contain_text("statue hides the key")
    tab.go("Memory")
    box = tab.page.get_by_role("searchbox")
    box.fill("cat")
    expect(tab.page.get_by_text("Nothing matches")).to_be_visible()
    expect(tab.page.locator(".entry")).to_have_count(0)
    box.fill("Herons key")
    expect(tab.page.locator(".quoted mark")).to_have_text(["heron", "key"])
    tab.page.get_by_role("link", name="Open the conversation").click()
    expect(tab.page.locator(".pointed strong mark")).to_be_in_viewport()


def test_the_view_leads_with_identity_safety_and_what_is_due_and_filters_by_kind_and_period(open_tab, user):
    now = datetime.now().astimezone()
    user.add([{"role": "user", "content": "My name is Ada. I am allergic to peanuts.", "at": "2021-03-04T12:00:00Z"}])
    days = [(now + timedelta(count)).date() for count in (40, 20)]
    later, sooner = (Statement("note", f"note:{day}", "", f"Due {day}", starts=day, ends=day) for day in days)
    notes = [Statement("note", f"note:{number}", number, f"Peanuts, note {number}") for number in range(230)]
    with handle_of(user).write() as rows:
        for statement in (sooner, later, Statement("lesson", "lesson:a", "", "The book is slow"), *notes):
            facts.learn(rows, statement, now)
    tab = open_tab()
    tab.go("Memory")
    groups, entries = tab.page.locator(".group"), tab.page.locator(".entry .said")
    expect(groups).to_have_text(["Identity1", "Safety1", "Coming up2", "Lessons1", "Note230"])
    expect(entries.nth(2)).to_contain_text(f"Due {days[1]}On {days[1]:%b} {days[1].day}")
    tab.button("220 more").click()
    expect(tab.button("20 more")).to_be_visible()

    tab.page.get_by_label("Kind").select_option("Lessons")
    expect(entries).to_have_text(["The book is slow"])
    tab.page.get_by_label("Kind").select_option("All kinds")
    tab.page.get_by_label("Period").select_option("The last 7 days")
    expect(groups).to_have_text(["Coming up2", "Lessons1", "Note230"])
    tab.page.get_by_label("Period").select_option("Between two days…")
    tab.page.get_by_label("First day").fill(str(days[0]))
    expect(entries).to_contain_text([f"Due {days[0]}"])
    expect(entries).to_have_count(1)
    tab.page.get_by_role("searchbox").fill("peanut")
    expect(tab.page.get_by_text("Nothing matches")).to_be_visible()
    tab.page.get_by_label("First day").fill("2021-03-01")
    tab.page.get_by_label("Last day").fill("2021-03-31")
    expect(groups).to_have_text(["Facts1", "Messages1"])


def test_a_space_that_the_key_may_read_is_shown_and_searched_and_no_other(open_tab, served, user):
    team, other = (served.memory.space(f"{name} of {user.id}") for name in ("team", "other"))
    team.remember("The office is in Quillon.")
    team.add_document("Kettles are descaled on Fridays.", "handbook.md")
    other.remember("The safe is in Zarnby.")
    user.remember("I own a kettle.")
    services = services_of(served.memory)
    tab = open_tab(Keys(services.database).make(user.id, "", services.now(), {team.id: "read"})[1])
    tab.go("Memory")
    whose = tab.page.get_by_label("Whose memory")
    expect(whose.locator("option")).to_have_text(["Own memory", f"Space: {team.id}"])
    whose.select_option(team.id)
    tab.page.reload()
    expect(tab.page.locator(".entry")).to_contain_text(["Quillon", "handbook.md"])
    expect(tab.page.locator("#memory").get_by_role("button")).to_have_count(0)
    tab.page.get_by_role("searchbox").fill("kettle")
    expect(tab.page.locator(".entry")).to_contain_text([re.compile("Kettles are descaled.*handbook.md")])
    team.forget(session="handbook.md")
    tab.look()
    expect(tab.page.get_by_text("Nothing matches")).to_be_visible()
    whose.select_option("Own memory")
    expect(tab.page.locator(".entry")).to_contain_text(["I own a kettle"])
    tab.page.evaluate("(space) => (location.hash = new URLSearchParams({view: 'memory', space}))", other.id)
    expect(tab.page.get_by_text("This key cannot read that space")).to_be_visible()
    assert not tab.holds("Zarnby")


def test_a_file_is_imported_by_choosing_or_dropping_and_the_memory_is_exported(open_tab, user, tmp_path):
    content = json.dumps([chatgpt("I am allergic to peanuts.", "Noted.")])
    (file := tmp_path / "conversations.json").write_text(content)
    tab = open_tab()
    reports = tab.page.locator(".report")
    tab.go("Import and export")
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Choose a file").click()
    chooser.value.set_files(file)
    expect(reports).to_contain_text("Read as ChatGPT. Added:2 messages1 fact")
    tab.page.get_by_role("link", name="See the memory").click()
    expect(tab.page.locator(".entry")).to_contain_text("peanuts")

    tab.page.evaluate(DROP, ["again.json", content])
    expect(reports.first.get_by_text("Skipped 2: already here.")).to_be_visible()
    tab.page.evaluate(DROP, ["notes.txt", "Not JSON"])
    expect(reports.first).to_contain_text("not valid JSON")
    with tab.page.expect_download() as download:
        tab.button("Download").click()
    assert "I am allergic to peanuts." in Path(download.value.path()).read_text()


def test_hostile_text_stays_text_wherever_it_is_shown(open_tab, model, user):
    user.add([{"role": "user", "content": f"Walrus {HOSTILE}", "name": "<img src=/bait>"}], HOSTILE)
    user.remember(HOSTILE)
    model.script += [call("look_up", word=HOSTILE), f"**{HOSTILE}**\n- {HOSTILE}", call("send_mail", to=HOSTILE)]
    tab = open_tab()

    def shown(*selectors):
        for selector in selectors:
            expect(tab.page.locator(selector).first).to_contain_text('<img src="/bait"')
        assert tab.page.locator("body :is(script, img:not(.brand img), a:not([href^='#']))").count() == 0

    tab.say(f"{HOSTILE} Walrus?")
    tab.say("Mail it.")
    shown(".question", ".answer strong", ".answer li", ".recalled", ".calls", ".consent", "#title", "#sessions")
    expect(tab.page.locator(".answer li").first).to_contain_text("![a](/bait.png) [b](javascript:alert(3))")
    tab.go("Memory")
    tab.page.get_by_role("searchbox").fill(HOSTILE)
    tab.page.locator(".about").click()
    shown(".entry", ".quoted", ".about", "dialog")
    tab.page.keyboard.press("Escape")
    tab.page.evaluate(DROP, [HOSTILE, HOSTILE])
    shown(".report")
    assert [path for path in tab.requests if not path.startswith(("/api/", "/static/"))] == [f"/?{user.id}"]
