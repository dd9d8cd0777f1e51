import json
from pathlib import Path

from playwright.sync_api import expect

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
    tab.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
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
