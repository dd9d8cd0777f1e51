import json
import re
import threading
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.loopback.model import Say, call, refusal
from tests.server.page.tab import sent
from tests.server.serving import everything_in, said

LONG_AGO = datetime(2021, 3, 4, 12, tzinfo=UTC)


def held(text, pieces):
    """A reply that halts after some pieces, and the event that lets it go on."""
    release = threading.Event()
    return Say(text, before_piece=lambda count: count == pieces and release.wait(30)), release


def test_an_answer_streams_in_and_what_was_learnt_appears_beside_it(open_tab, model):
    reply, release = held("Hello, Leeds is lovely.", 2)
    model.script.append(reply)
    tab = open_tab()
    tab.send("I live in Leeds.")
    expect(tab.page.locator(".answer")).to_have_text("Hello,")
    tab.go("Memory")  # It goes on while the reader looks elsewhere.
    expect(tab.page.locator(".entry")).to_contain_text("Leeds")
    tab.page.locator("#sessions").get_by_role("link", name="I live in Leeds.").click()
    release.set()
    expect(tab.page.locator(".learnt")).to_contain_text("Leeds")
    expect(tab.page.locator(".answer")).to_have_text(["Hello, Leeds is lovely."])


def test_memories_calls_and_warnings_outlast_a_reload_and_a_memory_leads_to_its_source(open_tab, model, user):
    user.add([{"role": "user", "content": "The spare key is under the heron statue.", "at": LONG_AGO}], "old")
    user.add(said(*(f"Filler number {number}." for number in range(130))), "old")
    model.script += [call("look_up", word="heron"), "Under the statue."]
    tab = open_tab()
    margin = tab.say("Where is the spare key? My password is hunter2x9.").locator(".margin")
    for _ in range(2):
        expect(margin.locator(".recalled")).to_contain_text("under the heron statue.Mar 4, 2021 · You said")
        expect(tab.page.locator(".warning")).to_contain_text("masked")
        margin.locator(".calls summary").click()
        expect(margin.get_by_text("heron is in the book")).to_be_visible()
        assert not tab.holds("hunter2x9")
        tab.page.reload()
    margin.get_by_role("link", name="heron statue").click()
    expect(tab.page.locator(".pointed")).to_have_text("The spare key is under the heron statue.")
    expect(tab.page.locator(".pointed")).to_be_in_viewport()


def test_a_long_session_opens_at_its_end_and_goes_back_on_request(open_tab, user):
    texts = [f"Line {number}." for number in range(70)]
    user.add(said(*texts), "long")
    tab = open_tab()
    tab.page.locator("#sessions a").click()
    expect(tab.page.get_by_text("Line 69.")).to_be_in_viewport()
    assert tab.rounds.count() < 70
    tab.button("Show earlier messages").click()
    expect(tab.page.locator(".question")).to_have_text(texts)


def test_a_call_runs_only_once_its_button_is_pressed(open_tab, model):
    model.script += [call("send_mail", to="lan"), call("send_mail", to="mei\u202e"), "It is sent."]
    tab = open_tab()
    tab.button("Cancel", tab.say("Mail Lan.")).click()
    expect(tab.rounds.last).to_contain_text("was not run")
    expect(tab.page.locator("#send")).to_be_visible()
    tab.say("Mail Mei.")
    tab.page.reload()
    expect(tab.page.locator(".consent")).to_contain_text("mei\\u{202e}")
    assert sent == []
    tab.button("Confirm").click()
    expect(tab.rounds.last).to_contain_text("It is sent.")
    expect(tab.page.locator(".consent")).to_have_count(0)
    assert sent == ["mei\u202e"]


def test_a_stopped_or_failed_turn_can_be_asked_again_and_is_stored_once(open_tab, model, user):
    reply, release = held("Once upon a time", 2)
    model.script += [reply, refusal(400, "The gateway is grumpy."), "The end."]
    tab = open_tab()
    tab.send("Tell a story.")
    expect(tab.page.locator(".answer")).to_have_text("Once u")
    tab.button("Stop").click()
    expect(tab.rounds).to_contain_text(["Stopped."])
    tab.button("Ask again").click()
    expect(tab.rounds.get_by_role("alert")).to_contain_text("grumpy")
    release.set()
    tab.button("Ask again").click()
    expect(tab.page.locator("[data-message].answer")).to_have_text("The end.")
    expect(tab.rounds).to_have_count(1)
    assert everything_in(user) == [["Tell a story.", "The end."]]


def test_an_incognito_turn_is_shown_and_not_stored(open_tab, user):
    tab = open_tab()
    tab.button("Incognito").click()
    expect(tab.say("I live in Leeds.")).to_contain_text("not saved")
    tab.page.reload()
    expect(tab.button("Incognito")).to_have_attribute("aria-pressed", "true")
    assert (user.sessions(), user.facts()) == ([], [])


def test_an_answer_is_formatted_as_it_streams_and_once_it_is_stored(open_tab, model):
    start = "## Title\n**Bold** *slant* `a*b` 2**3**4 带**伞。**吧\n\n> Quoted\n\n---\n7. seven\n   - inner\n\n"
    rest = "|a|b|\n|-|-|\n|1\\|2|3|\n```py\n  **x**\n```\n[Map](http://127.0.0.1:9/a) ![Cat](http://127.0.0.1:9/b.png)"
    reply, release = held(start + rest, len(start) // 3)
    model.script.append(reply)
    tab = open_tab()
    tab.send("Show me.")
    answer = tab.page.locator(".answer")
    expect(answer.locator("em")).to_have_text("slant")
    release.set()
    expect(answer).to_have_attribute("data-message", re.compile("m"))
    shown = {"h3": ["Title"], "strong": ["Bold", "伞。"], "code": ["a*b"], "blockquote": ["Quoted"], "hr": [""]}
    shown |= {"ol[start='7'] ul li": ["inner"], "td": ["1|2", "3"], "pre": ["**x**"], "a": ["Map", "Cat"], "img": []}
    for selector, texts in shown.items():
        expect(answer.locator(selector)).to_have_text(texts)
    expect(answer).to_contain_text("2**3**4")


def test_an_erasure_is_shown_confirmed_and_named_and_a_reload_leaves_no_word_of_it(open_tab, model, user):
    tab = open_tab()
    tab.say("I like quillons.")
    expect(tab.say("Forget quillons").locator(".consent")).to_contain_text("Likes quillons")
    tab.button("Confirm").click()
    expect(tab.rounds.last).to_contain_text("Likes quillons")
    expect(tab.rounds.last).to_contain_text("I have erased that")
    tab.page.reload()
    expect(tab.rounds).to_have_count(3)
    assert (user.facts(), tab.holds("quillons")) == ([], False)


@pytest.mark.parametrize("how", ["pressed", "typed"])
def test_a_yes_approves_only_the_call_on_screen(open_tab, model, user, how):
    model.script += [call("send_mail", to="lan"), call("send_mail", to="eve")]
    tab = open_tab()
    expect(tab.say("Mail Lan.").locator(".consent")).to_contain_text("lan")

    def after_another_tab(route):
        body = {"text": "Mail Eve.", "session": route.request.post_data_json["session"]}
        route.fetch(url=route.request.url.replace("/confirm", "/chat"), post_data=json.dumps(body))
        route.continue_()

    tab.page.route(re.compile("/api/(chat|confirm)"), after_another_tab, times=1)
    tab.button("Confirm").click() if how == "pressed" else tab.send("yes")
    expect(tab.page.locator("#main")).to_contain_text("not the calls" if how == "pressed" else "no longer waiting")
    assert sent == []
