"""Nothing typed is lost, and it stays with the right person."""

from playwright.sync_api import expect

from jiyi.memory.memory import services_of
from jiyi.store.keys import Keys
from tests.server.serving import ADMIN, everything_in, said, until


def sign_in(tab, text):
    tab.page.get_by_label("Key", exact=True).fill(text)
    tab.page.keyboard.press("Enter")


def revoke(served, key, tab):
    Keys(services_of(served.memory).database).revoke(key)
    tab.look()
    expect(tab.page.locator("#door-problem")).to_contain_text("refused")


def test_a_draft_stays_with_its_chat_through_a_reload_an_erasure_and_a_new_key(open_tab, served, user):
    user.add(said("An old chat."), "old")
    user.add(said("The boat is Quillon."), "boat")
    tab = open_tab(key := served.key_of(user.id))
    expect(tab.page.locator(".welcome")).to_be_visible()
    tab.draft.fill("For a new chat")
    tab.open_chat("An old chat.")
    expect(tab.draft).to_have_value("")
    tab.draft.fill("For the old one")
    user.forget(session="boat")
    tab.look()
    expect(tab.page.locator("#sessions a")).to_have_count(1)
    tab.page.reload()
    expect(tab.draft).to_have_value("For the old one")
    revoke(served, key, tab)
    tab.page.goto(f"{served.url}/?{user.id}#key={(key := served.key_of(user.id))}")
    expect(tab.draft).to_have_value("For the old one")
    tab.go("Memory")
    tab.go("New chat")
    expect(tab.draft).to_have_value("For a new chat")

    revoke(served, key, tab)
    sign_in(tab, served.key_of(f"not {user.id}"))
    expect(tab.page.locator(".welcome")).to_be_visible()
    assert not tab.holds("For a new chat")


def test_what_was_typed_in_a_chat_that_is_erased_elsewhere_waits_under_new_chat(open_tab, user):
    user.add(said("The boat is Quillon."), "boat")
    tab = open_tab()
    tab.open_chat("The boat")
    expect(tab.rounds).to_have_count(1)
    tab.draft.fill("A long thought")
    tab.go("Memory")
    expect(tab.page.get_by_text("No facts yet.")).to_be_visible()
    user.forget(session="boat")
    tab.look()
    until(lambda: tab.page.evaluate("import('./static/typed.js').then((module) => module.unfinishedChat())"))
    tab.go("New chat")
    expect(tab.draft).to_have_value("A long thought")


def test_both_searches_outlast_a_reload_and_an_erasure_elsewhere_but_not_ones_own(open_tab, user):
    user.add(said("The boat is Quillon, and the dog is Zarnby."))
    user.add(said("Another chat."), "other")
    tab = open_tab()
    tab.go("Memory")
    tab.button("Search conversations").click()
    for box in ("#sessions-query", "#query"):
        tab.page.locator(box).fill("Quillon")
    user.forget(about="Zarnby")
    for interrupt in (tab.look, tab.page.reload):
        interrupt()
        expect(tab.page.locator("#sessions a")).to_contain_text(["the dog is [forgotten]"])
        expect(tab.page.locator("#sessions a")).to_have_count(1)
        expect(tab.page.locator(".quoted")).to_contain_text("the dog is [forgotten]")
    assert not tab.holds("Zarnby")
    tab.button('Forget every mention of "Quillon"').click()
    tab.button("Forget", tab.dialog).click()
    expect(tab.dialog).to_have_count(0)
    expect(tab.page.locator("#sessions a")).to_have_count(2)
    assert not tab.holds("Quillon")


def test_each_unsent_message_outlasts_a_reload_and_an_erasure_and_can_be_sent_again(open_tab, user):
    user.add(said("The boat is Quillon."), "boat")
    tab = open_tab()
    expect(tab.page.locator(".welcome")).to_be_visible()
    tab.page.context.set_offline(True)
    for text in ("First.", "Second.", "Third.", "Fourth."):
        expect(tab.say(text)).to_contain_text("could not be reached")
    tab.page.context.set_offline(False)
    tab.page.reload()
    expect(tab.page.locator("#sessions")).to_contain_text("Quillon")
    user.forget(session="boat")
    tab.look()
    expect(tab.page.locator("#sessions a")).to_have_count(0)
    tab.go("Memory")
    tab.go("New chat")
    expect(tab.page.locator(".question")).to_have_text(["First.", "Second.", "Third.", "Fourth."])
    tab.button("Discard").nth(1).click()
    for count in (2, 4):
        tab.button("Send again").first.click()
        expect(tab.page.locator("[data-message]")).to_have_count(count)
    tab.button("Incognito").click()
    tab.button("Send again").click()
    expect(tab.page.locator(".round.incognito .answer")).to_have_text("OK.")
    assert everything_in(user) == [["First.", "OK.", "Third.", "OK."]]
    expect(tab.rounds).to_have_count(3)
    assert "First." not in tab.page.evaluate("JSON.stringify({...sessionStorage})")


def test_an_open_dialog_outlasts_an_outage_a_reload_an_erasure_and_a_new_key(open_tab, served, user):
    fact = user.remember("I live in Quillon.")
    tab = open_tab(key := served.key_of(user.id))
    tab.go("Memory")
    tab.button("Edit this fact").click()
    box = tab.dialog.get_by_role("textbox")
    box.fill("I live in Zarnby.")
    tab.page.context.set_offline(True)
    tab.button("Save").click()
    expect(tab.dialog.get_by_role("alert")).to_contain_text("cannot be reached")
    tab.page.context.set_offline(False)
    tab.page.reload()
    expect(box).to_have_value("I live in Zarnby.")
    revoke(served, key, tab)
    expect(tab.dialog).to_have_count(0)
    sign_in(tab, served.key_of(user.id))
    expect(box).to_have_value("I live in Zarnby.")
    user.forget(fact.id)
    tab.look()
    expect(tab.page.get_by_text("No facts yet.")).to_be_visible()
    tab.button("Save").click()
    expect(tab.page.locator(".entry")).to_contain_text("Zarnby")
    tab.page.reload()

    tab.button("Edit this fact").click()  # Words that were not typed go with their fact.
    user.forget(about="Zarnby")
    tab.look()
    expect(tab.dialog).to_have_count(0)
    assert not tab.holds("Zarnby")


def test_a_title_that_is_being_typed_outlasts_a_reload(open_tab, user):
    user.add(said("Hello."))
    tab = open_tab()
    tab.button("Rename the conversation").click()
    tab.dialog.get_by_role("textbox").fill("Greetings")
    tab.page.reload()
    tab.button("Save").click()
    expect(tab.page.locator("#sessions .grow")).to_have_text("Greetings")


def test_signing_out_ends_every_tab_with_its_drafts_and_incognito(open_tab, other_tab, served, user):
    tab, key = open_tab(), served.key_of(user.id)
    other_tab.page.goto(f"{served.url}/#key={key}")
    for each in (tab, other_tab):
        each.button("Incognito").click()
        each.draft.fill("Quillon")
    other_tab.page.goto(f"{served.url}/health")  # It hears nothing while it is away.
    tab.button("Sign out").click()
    other_tab.page.go_back()
    for each in (other_tab, tab):
        expect(each.page.locator("#door")).to_be_visible()
        assert not (each.holds("Quillon") or each.holds("jiyi-"))
        sign_in(each, key)
        expect(each.button("Incognito")).to_have_attribute("aria-pressed", "false")
    other_tab.button("Sign out").click()
    expect(tab.page.locator("#door")).to_be_visible()


def test_the_admins_links_name_the_user_and_the_picker_tells_opening_from_making(open_tab, other_tab, served, user):
    user.add(said("Hello."))
    tab = open_tab(key="")
    tab.page.get_by_label("Keep it on this device").check()
    sign_in(tab, f" {served.url}/#key={ADMIN} ")
    tab.page.locator("#who button").click()
    tab.dialog.get_by_role("textbox").fill(f"{user.id}x")
    expect(tab.button("Create user")).to_be_visible()
    tab.dialog.get_by_role("textbox").fill(f" {user.id} ")
    tab.button("Open", tab.dialog).click()
    expect(tab.page.locator("#sessions")).to_contain_text("Hello.")
    address = tab.page.get_by_role("link", name="New chat").evaluate("link => link.href")
    other_tab.page.goto(address)
    other_tab.say("Mine.")
    assert everything_in(user)[0] == ["Mine.", "OK."]

    other_tab.page.goto(f"{served.url}/#key={served.key_of(f'not {user.id}')}")
    expect(other_tab.page.locator("#who")).to_contain_text(f"not {user.id}")
    other_tab.page.goto(address)
    expect(other_tab.page.locator("#toast")).to_contain_text(f'That link is for the user "{user.id}"')


def test_a_bad_link_does_not_cost_the_key_that_is_kept(open_tab, served, user):
    tab = open_tab()
    expect(tab.page.locator(".welcome")).to_be_visible()
    tab.draft.fill("Still here")
    for address in (f"?{user.id}#key=stale", "#key=", "?again#key=stale"):
        tab.page.goto(f"{served.url}/{address}")
        expect(tab.page.locator("#toast")).to_contain_text("the one kept in this browser is used")
        expect(tab.draft).to_have_value("Still here")
    tab.page.reload()
    expect(tab.page.locator("#who")).to_have_text(user.id)
